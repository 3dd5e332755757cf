//! `lower-system-values`: built-in input variables become `system_value` intrinsics.
//!
//! The global invocation id and the local invocation index are computed from the workgroup id, the
//! local invocation id and the workgroup size. Volatile built-ins stay variables, and those that an
//! earlier stage writes are left to `lower-io`. The result has no SPIR-V form.

use super::flat_memory::{FlatMemory, Layout, Offset, Step, can_flatten, flatten};
use super::global_addresses::{lowerable_addresses, variable};
use crate::{Context, PassError};
use phiweb_ir::numbers::{built_in, capability, execution_mode, op};
use phiweb_ir::{
    Arg, Builder, Constant, Decoration, Function, Global, GlobalDef, Globals, Instruction, Module,
    Op, Operand, StorageClass, Type, TypeDef,
};

/// Replaces each load of a built-in input.
pub fn lower_system_values(module: &mut Module, context: &mut Context) -> Result<bool, PassError> {
    let globals = module.globals();
    let addresses = lowerable_addresses(
        module,
        |global| system_value(globals, global).is_some(),
        |function: &Function, _, uses, growth| {
            can_flatten(function, globals, uses, growth) && uses.only_reads(function)
        },
    );
    let (globals, functions) = module.parts_mut();
    // A kernel's ids also depend on a global offset and on uneven workgroups.
    let workgroup_size =
        (!globals.has_capability(capability::KERNEL)).then(|| WorkgroupSize::of(globals));
    for address in &addresses {
        let Some(built_in) = system_value(globals, address.variable) else { continue };
        let mut memory = SystemValue { built_in, workgroup_size };
        flatten(
            &mut functions[address.function],
            globals,
            &mut memory,
            address.value,
            None,
            |function, globals| context.check_room(function, globals),
        )?;
    }
    Ok(!addresses.is_empty())
}

/// The built-in that an input variable is, if it is a scalar, a vector or a list of them.
pub(super) fn system_value(globals: &Globals, global: Global) -> Option<u32> {
    let (class, ty) = variable(globals, global)?;
    let element = match globals.type_def(ty) {
        Some(TypeDef::Array(element, _) | TypeDef::Matrix(element, _)) => *element,
        _ => ty,
    };
    let built_in = globals.decoration(global, Decoration::BUILT_IN)?.word()?;
    (class == StorageClass::INPUT && element.is_numeric() && built_in > built_in::CULL_DISTANCE)
        .then_some(built_in)
}

#[derive(Clone, Copy)]
enum WorkgroupSize {
    Known(Constant),
    Specialized(Global, Type),
    Unknown,
}

impl WorkgroupSize {
    fn of(globals: &Globals) -> Self {
        // A constant that is decorated as the size overrides the execution modes.
        let is_size = |global: Global| {
            globals.decoration(global, Decoration::BUILT_IN).and_then(Decoration::word)
                == Some(built_in::WORKGROUP_SIZE)
        };
        let is_triple = |ty: Type| ty.is_int() && ty.bits() == 32 && ty.lanes() == 3;
        match globals.iter().find(|&(global, _)| is_size(global)) {
            Some((_, GlobalDef::Constant(size))) if is_triple(size.ty()) => Self::Known(*size),
            Some((global, GlobalDef::Carried(Some(ty), _))) if is_triple(*ty) => {
                Self::Specialized(global, *ty)
            }
            Some(_) => Self::Unknown,
            None => Self::of_entry_points(globals).map_or(Self::Unknown, Self::Known),
        }
    }

    /// The size that all the entry points agree on.
    fn of_entry_points(globals: &Globals) -> Option<Constant> {
        let modes = globals
            .directives()
            .iter()
            .filter(|directive| directive.opcode() == op::EXECUTION_MODE);
        let sizes: hashbrown::HashMap<Global, [u32; 3]> = modes
            .filter_map(|mode| match *mode.args() {
                [
                    Arg::Global(entry),
                    Arg::Word(execution_mode::LOCAL_SIZE),
                    Arg::Word(x),
                    Arg::Word(y),
                    Arg::Word(z),
                ] => Some((entry, [x, y, z])),
                _ => None,
            })
            .collect();
        let size = sizes.get(&globals.entry_points().next()?)?;
        let is_shared = globals.entry_points().all(|entry| sizes.get(&entry) == Some(size));
        is_shared.then(|| Constant::new(Type::U32.with_lanes(3), size.map(u64::from)))
    }

    fn operand(self, build: &mut Builder<'_>, ty: Type) -> Operand {
        match self {
            Self::Known(size) => build.constant(size).into(),
            Self::Specialized(global, ty) => build.global(global, ty).into(),
            Self::Unknown => intrinsic(build, built_in::WORKGROUP_SIZE, ty, None),
        }
    }
}

fn intrinsic(
    build: &mut Builder<'_>,
    built_in: u32,
    ty: Type,
    element: Option<Operand>,
) -> Operand {
    build
        .insert(Instruction::new(Op::SystemValue, ty, element.as_slice()).words(&[built_in]))
        .value()
        .into()
}

struct SystemValue {
    built_in: u32,
    /// None if derived values are not to be computed.
    workgroup_size: Option<WorkgroupSize>,
}

impl Layout for SystemValue {
    /// The element, for a built-in that is an array or a matrix.
    type Place = Option<Offset>;

    fn step(
        &mut self,
        build: &mut Builder<'_>,
        _: Self::Place,
        _: Type,
        index: Step,
    ) -> Self::Place {
        Some(Offset::default().plus_scaled(build, index, 1))
    }
}

impl FlatMemory for SystemValue {
    fn read(&mut self, build: &mut Builder<'_>, element: Self::Place, ty: Type) -> Operand {
        let triple = ty.with_lanes(3);
        let size =
            self.workgroup_size.filter(|_| element.is_none() && ty.is_int() && ty.bits() == 32);
        match (self.built_in, ty.lanes(), size) {
            (built_in::GLOBAL_INVOCATION_ID, 3, Some(size)) => {
                let (group, size) = (
                    intrinsic(build, built_in::WORKGROUP_ID, triple, None),
                    size.operand(build, triple),
                );
                let local = intrinsic(build, built_in::LOCAL_INVOCATION_ID, triple, None);
                multiply_add(build, ty, [group, size, local])
            }
            (built_in::LOCAL_INVOCATION_INDEX, 1, Some(size)) => {
                let (local, size) = (
                    intrinsic(build, built_in::LOCAL_INVOCATION_ID, triple, None),
                    size.operand(build, triple),
                );
                let [x, y, z] = [0, 1, 2].map(|lane| build.function().lane(local, lane));
                let [width, height] = [0, 1].map(|lane| build.function().lane(size, lane));
                let row = multiply_add(build, ty, [z, height, y]);
                multiply_add(build, ty, [row, width, x])
            }
            _ => {
                let element = element.map(|element| element.operand(build));
                intrinsic(build, self.built_in, ty, element)
            }
        }
    }

    fn write(
        &mut self,
        _: &mut Builder<'_>,
        _: Self::Place,
        _: Type,
        _: Option<usize>,
        _: Operand,
    ) {
        unreachable!("a built-in that is written is not lowered")
    }
}

fn multiply_add(build: &mut Builder<'_>, ty: Type, [a, b, c]: [Operand; 3]) -> Operand {
    let product = build.op(Op::IMul, ty, &[a, b]).into();
    build.op(Op::IAdd, ty, &[product, c]).into()
}
