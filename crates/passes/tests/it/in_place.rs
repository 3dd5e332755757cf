//! `read-in-place` and `constant-tables`. Generated programs seldom make copies, so they are given some.

use phiweb_ir::{
    Builder, Constant, Cursor, Function, GlobalDef, Globals, Inst, Instruction, Module, Op,
    Operand, StorageClass, Type, TypeDef, Value,
};
use phiweb_passes::Context;
use phiweb_passes::opt::{constant_tables, read_in_place};
use phiweb_testkit::{Check, Features};
use std::collections::HashMap;

/// A local, and where to fill it from `original`.
struct Copy<'a> {
    build: Builder<'a>,
    globals: &'a mut Globals,
    original: Operand,
    local: Operand,
    ty: Type,
    /// Varies from copy to copy.
    number: usize,
}

/// Makes each load through an access chain read a local instead, which some share. `fill` writes that where the
/// chain's base is defined, so the program's own writes to the base come in between.
fn read_copies(module: &mut Module, fill: fn(Copy<'_>)) {
    let (globals, functions) = module.parts_mut();
    for function in functions {
        let mut latest: HashMap<Type, Operand> = HashMap::new();
        for load in function.all_insts().collect::<Vec<Inst>>() {
            let Some((chain, base)) = chain_and_base(function, load) else { continue };
            let (_, ty) = globals.pointer(function.type_of(base)).unwrap();
            let (whole, part) = (
                local_pointer(globals, ty),
                globals.pointer(function.result_type(chain)).unwrap().1,
            );
            let mut build = Builder::new(function, Cursor::Start(function.entry()));
            let local = match latest.get(&ty) {
                Some(&local) if load.index().is_multiple_of(3) => local,
                _ => build.op(Op::Variable, whole, &[]).into(),
            };
            latest.insert(ty, local);
            let mut operands = function.operands(chain).to_vec();
            operands[0] = local;
            let part = local_pointer(globals, part);
            let pointer =
                Builder::new(function, Cursor::Before(chain)).op(Op::AccessChain, part, &operands);
            function.set_operand(load, 0, pointer);
            let build = Builder::new(function, Cursor::After(Inst::defining(base)));
            fill(Copy { build, globals, original: base.into(), local, ty, number: load.index() });
        }
    }
}

fn chain_and_base(function: &Function, load: Inst) -> Option<(Inst, Value)> {
    let first = |inst: Inst, op: Op| {
        (function.op(inst) == op).then(|| function.operands(inst)[0].value())?
    };
    let chain = Inst::defining(first(load, Op::Load)?);
    let base = first(chain, Op::AccessChain)?;
    matches!(function.defining_op(base), Op::Variable | Op::Global | Op::AccessChain)
        .then_some((chain, base))
}

fn local_pointer(globals: &mut Globals, ty: Type) -> Type {
    let wanted = GlobalDef::Type(TypeDef::Pointer(StorageClass::FUNCTION, ty));
    let found = globals.iter().find(|&(_, def)| *def == wanted).map(|(global, _)| global);
    Type::declared_by(found.unwrap_or_else(|| globals.add(wanted)))
}

impl Copy<'_> {
    /// Stores to each part of the local what `value` gives for its index and type.
    fn store_parts(&mut self, value: impl Fn(&mut Self, u32, Type) -> Operand) {
        for index in 0..self.globals.part_count(self.ty).unwrap_or(0) as u32 {
            let ty = self.globals.part_type(self.ty, index.into()).unwrap();
            let operands = [self.local, self.build.constant(index).into()];
            let pointer =
                self.build.op(Op::AccessChain, local_pointer(self.globals, ty), &operands);
            let stored = value(self, index, ty);
            self.build.op(Op::Store, Type::VOID, &[pointer.into(), stored]);
        }
    }

    fn constant(&mut self, ty: Type, seed: u64) -> Operand {
        if ty.is_numeric() {
            return self
                .build
                .constant(Constant::splat(ty, if ty.is_bool() { seed & 1 } else { seed & 127 }))
                .into();
        }
        let parts: Vec<Operand> = (0..self.globals.part_count(ty).unwrap())
            .map(|index| {
                self.constant(self.globals.part_type(ty, index).unwrap(), 3 * seed + index)
            })
            .collect();
        self.build.op(Op::Construct, ty, &parts).into()
    }
}

fn copy_original(mut copy: Copy<'_>) {
    if copy.number.is_multiple_of(4) {
        copy.build.op(Op::CopyMemory, Type::VOID, &[copy.local, copy.original]);
        return;
    }
    let whole = [copy.build.op(Op::Load, copy.ty, &[copy.original]).into()];
    if copy.number % 4 == 1 || copy.ty.is_numeric() {
        copy.build.op(Op::Store, Type::VOID, &[copy.local, whole[0]]);
        return;
    }
    copy.store_parts(|copy, index, ty| {
        // Some are no true copies, as they repeat the first part.
        let repeats = copy.number % 8 == 2 && copy.globals.part_type(copy.ty, 0) == Some(ty);
        let path = [if repeats { 0 } else { index }];
        copy.build.insert(Instruction::new(Op::Extract, ty, &whole).words(&path)).value().into()
    });
}

fn store_constants(mut copy: Copy<'_>) {
    // One in three is written twice, and so holds two constants.
    if copy.number % 3 != 1 {
        let whole = copy.constant(copy.ty, copy.number as u64 % 2);
        copy.build.op(Op::Store, Type::VOID, &[copy.local, whole]);
    }
    if !copy.number.is_multiple_of(3) {
        copy.store_parts(|copy, index, ty| copy.constant(ty, u64::from(index) + 5));
    }
}

fn features() -> Features {
    Features::MEMORY_PROGRAMS
        | Features::GLOBALS
        | Features::ATOMICS
        | Features::REGISTERS
        | Features::DEBUG
}

#[test]
fn read_in_place_preserves_behaviour() {
    Check::new(features())
        .cases(200)
        .prepare(|module| read_copies(module, copy_original))
        .changes_at_least(0.15)
        .module_pass(|module| read_in_place(module, &mut Context::new()));
}

#[test]
fn constant_tables_preserves_behaviour() {
    Check::new(features())
        .cases(150)
        .prepare(|module| read_copies(module, store_constants))
        .changes_at_least(0.1)
        .module_pass(|module| constant_tables(module, &mut Context::new()));
}
