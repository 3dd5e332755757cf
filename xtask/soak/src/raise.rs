//! Turns back-end intrinsics into accesses to the variables that they came from, so that a lowered
//! program can be compared with its original. An offset that names no part reaches nothing.

use phiweb::ir::{
    Arg, Builder, Carried, Cursor, Decoration, Effects, Function, Global, GlobalDef, Globals, Inst,
    Instruction, Module, Op, Operand, StorageClass, Swizzle, Type, TypeDef,
};
use phiweb::passes::lower::{io_bases, vec4_slots};

/// A scalar or vector inside a variable.
struct Leaf {
    offset: u32,
    path: Vec<u32>,
    ty: Type,
}

#[derive(Clone, Copy)]
struct Variable {
    global: Global,
    pointer: Type,
    class: StorageClass,
    held: Type,
}

pub fn raise_intrinsics(module: &mut Module) {
    let (globals, functions) = module.parts_mut();
    for function in functions {
        let intrinsics = function.all_insts().filter(|&inst| function.op(inst).is_intrinsic());
        for inst in intrinsics.collect::<Vec<_>>() {
            let variable =
                variable_of(globals, function, inst).expect("an intrinsic has its variable");
            match function.op(inst) {
                Op::AtomicCounter => raise_atomic(function, globals, inst, variable),
                Op::StoreOutput => raise_store(function, globals, inst, variable),
                _ => raise_load(function, globals, inst, variable),
            }
        }
    }
}

fn variable_of(globals: &Globals, function: &Function, inst: Inst) -> Option<Variable> {
    let (word, bases) = (function.words(inst)[0], io_bases(globals, &vec4_slots));
    let mut variables = globals.iter().filter_map(|(global, def)| {
        let GlobalDef::Variable(pointer, _) = *def else { return None };
        let (class, held) = globals.pointer(pointer)?;
        Some(Variable { global, pointer, class, held })
    });
    variables.find(|&Variable { global, class, .. }| {
        let is_at_base = |wanted| class == wanted && bases.contains(&(global, word));
        match function.op(inst) {
            Op::AtomicCounter => class == StorageClass::ATOMIC_COUNTER,
            Op::SystemValue => {
                globals.decoration(global, Decoration::BUILT_IN).and_then(Decoration::word)
                    == Some(word)
            }
            Op::LoadInput => is_at_base(StorageClass::INPUT),
            Op::LoadUniform => is_at_base(StorageClass::UNIFORM),
            _ => is_at_base(StorageClass::OUTPUT),
        }
    })
}

/// In order, each at the start of a 16-byte slot.
fn leaves(globals: &Globals, ty: Type) -> Vec<Leaf> {
    let (mut pending, mut leaves, mut offset) = (vec![(ty, Vec::new())], Vec::new(), 0);
    while let Some((ty, path)) = pending.pop() {
        if ty.is_numeric() {
            leaves.push(Leaf { offset, path, ty });
            offset += if ty.bits() == 64 && ty.lanes() > 2 { 2 } else { 1 };
            continue;
        }
        for position in (0..globals.part_count(ty).unwrap_or(0)).rev() {
            let path = [&path[..], &[position as u32]].concat();
            pending.extend(globals.part_type(ty, position).map(|part| (part, path)));
        }
    }
    leaves
}

fn address(
    build: &mut Builder<'_>,
    globals: &mut Globals,
    variable: Variable,
    (indices, part): (&[Operand], Type),
) -> Operand {
    let base = [build.global(variable.global, variable.pointer).into()];
    let ty = globals.add_type(TypeDef::Pointer(variable.class, part));
    build.op(Op::AccessChain, ty, &[&base, indices].concat()).into()
}

/// A pointer to `leaf`, what it holds, and in each lane whether `inst` names it.
fn reach(
    build: &mut Builder<'_>,
    globals: &mut Globals,
    (inst, variable): (Inst, Variable),
    leaf: &Leaf,
) -> [Operand; 3] {
    let indices: Vec<_> = leaf.path.iter().map(|&index| build.constant(index).into()).collect();
    let pointer = address(build, globals, variable, (&indices, leaf.ty));
    let own = build.constant(leaf.offset).into();
    let offset = build.function().operands(inst).first().copied().unwrap_or(own);
    let is_named = Operand::from(build.op(Op::IEq, Type::BOOL, &[offset, own]));
    let spread = Swizzle::new(std::iter::repeat_n(0, leaf.ty.lanes()));
    [pointer, build.op(Op::Load, leaf.ty, &[pointer]).into(), is_named.with_swizzle(spread)]
}

fn raise_load(function: &mut Function, globals: &mut Globals, inst: Inst, variable: Variable) {
    let ty = function.result_type(inst);
    let mut build = Builder::new(function, Cursor::Before(inst));
    let mut result = build.undef(ty);
    for leaf in leaves(globals, variable.held).iter().filter(|leaf| leaf.ty == ty) {
        let [_, held, is_named] = reach(&mut build, globals, (inst, variable), leaf);
        result = build.op(Op::Select, ty, &[is_named, held, result.into()]);
    }
    function.replace_with_copy(inst, result);
}

fn raise_store(function: &mut Function, globals: &mut Globals, inst: Inst, variable: Variable) {
    let (stored, first) = (function.operands(inst)[1], function.words(inst)[1] as usize);
    let ty = function.type_of(stored);
    let written = first..first + ty.lanes();
    let fits =
        |leaf: &&Leaf| leaf.ty.lane_type() == ty.lane_type() && written.end <= leaf.ty.lanes();
    let mut build = Builder::new(function, Cursor::Before(inst));
    for leaf in leaves(globals, variable.held).iter().filter(fits) {
        let [pointer, held, is_named] = reach(&mut build, globals, (inst, variable), leaf);
        let lanes = (0..leaf.ty.lanes()).map(|lane| match written.contains(&lane) {
            true => build.function().lane(stored, lane - first),
            false => build.function().lane(held, lane),
        });
        let lanes: Vec<_> = lanes.collect();
        let merged = build.vec(&lanes).into();
        let chosen = build.op(Op::Select, leaf.ty, &[is_named, merged, held]);
        build.op(Op::Store, Type::VOID, &[pointer, chosen.into()]);
    }
    function.remove(inst);
}

/// A generated program has at most one counter, or one array of them.
fn raise_atomic(function: &mut Function, globals: &mut Globals, inst: Inst, variable: Variable) {
    let (ty, given) = (function.result_type(inst), function.operands(inst).to_vec());
    let mut build = Builder::new(function, Cursor::Before(inst));
    let (zero, bytes) = (build.constant(0).into(), build.constant(4).into());
    let index =
        (variable.held != ty).then(|| build.op(Op::UDiv, Type::U32, &[given[0], bytes]).into());
    let pointer = address(&mut build, globals, variable, (index.as_slice(), ty));
    let operands = [&[pointer, zero, zero], &given[1..]].concat();
    let opcode = function.words(inst)[0] as u16;
    let words = Carried::new(opcode, Effects::all(), vec![Arg::Operand; operands.len()]).to_words();
    let atomic = Instruction::new(Op::Carried, ty, &operands).words(&words);
    function.replace(inst, atomic.writing(function.destination(inst)));
}
