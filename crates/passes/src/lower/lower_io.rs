//! `lower-io`: inputs, outputs and uniforms become loads and stores at a base plus an offset.
//!
//! The variables stay declared, for the back end to read their decorations. Those whose address
//! escapes, that have an initializer or whose size is not known yet keep their loads and stores, and
//! system values are left to `lower-system-values`. The result has no SPIR-V form.

use super::flat_memory::{FlatMemory, Layout, Offset, Step, can_flatten, count_parts, flatten};
use super::global_addresses::{lowerable_addresses, variable};
use super::lower_system_values::system_value;
use crate::{Context, PassError};
use hashbrown::HashMap;
use phiweb_ir::{
    Builder, Decoration, Function, Global, Globals, Instruction, Module, Op, Operand, StorageClass,
    Type, TypeDef,
};
use std::convert::Infallible;

const MOST_PARTS: u64 = 1 << 20;

/// The size of a type, in a unit of the back end's choosing.
pub type SizeOf<'a> = &'a dyn Fn(&Globals, Type) -> u32;

/// [`lower_io_with`], in [`vec4_slots`].
pub fn lower_io(module: &mut Module, context: &mut Context) -> Result<bool, PassError> {
    lower(module, &vec4_slots, |function, globals| context.check_room(function, globals))
}

/// Replaces accesses with `load_input`, `load_output`, `store_output` and `load_uniform`, and returns
/// whether there were any. Members follow one another, and an array's stride is its element's size.
pub fn lower_io_with(module: &mut Module, size_of: SizeOf<'_>) -> bool {
    let Ok(changed) = lower::<Infallible>(module, size_of, |_, _| Ok(()));
    changed
}

fn lower<E>(
    module: &mut Module,
    size_of: SizeOf<'_>,
    mut check_room: impl FnMut(&Function, &Globals) -> Result<(), E>,
) -> Result<bool, E> {
    let globals = module.globals();
    let bases: HashMap<Global, u32> = io_bases(globals, size_of).into_iter().collect();
    let addresses = lowerable_addresses(
        module,
        |global| bases.contains_key(&global),
        |function: &Function, global, uses, growth| {
            let is_output = load_op(globals, global) == Some(Op::LoadOutput);
            can_flatten(function, globals, uses, growth) && (is_output || uses.only_reads(function))
        },
    );
    let (globals, functions) = module.parts_mut();
    let mut memory =
        Io { globals, size_of, load: Op::LoadInput, base: 0, member_offsets: HashMap::new() };
    for address in &addresses {
        memory.load = load_op(memory.globals, address.variable).unwrap_or(Op::LoadInput);
        memory.base = bases[&address.variable];
        flatten(
            &mut functions[address.function],
            memory.globals,
            &mut memory,
            address.value,
            Offset::default(),
            &mut check_room,
        )?;
    }
    Ok(!addresses.is_empty())
}

/// The base that [`lower_io_with`] gives each variable. Inputs, outputs and uniforms are each packed
/// from zero, in order of declaration; push constants count as uniforms.
pub fn io_bases(globals: &Globals, size_of: SizeOf<'_>) -> Vec<(Global, u32)> {
    let mut ends: HashMap<Op, u32> = HashMap::new();
    let mut sizes: HashMap<Type, u32> = HashMap::new();
    let place = |global: Global| {
        let end = ends.entry(load_op(globals, global)?).or_default();
        let (_, ty) = variable(globals, global)?;
        count_parts(globals, ty, MOST_PARTS).filter(|_| globals.extent(ty).is_numeric)?;
        let size = *sizes.entry(ty).or_insert_with(|| size_of(globals, ty));
        Some((global, std::mem::replace(end, end.checked_add(size)?)))
    };
    globals.iter().map(|(global, _)| global).filter_map(place).collect()
}

/// The number of 16-byte slots that a type takes when each scalar and vector starts one.
pub fn vec4_slots(globals: &Globals, ty: Type) -> u32 {
    globals.extent(ty).vec4_slots
}

/// The intrinsic that reads a variable, if it is an input, an output or a uniform.
fn load_op(globals: &Globals, global: Global) -> Option<Op> {
    let (class, mut ty) = variable(globals, global)?;
    match class {
        StorageClass::INPUT => system_value(globals, global).is_none().then_some(Op::LoadInput),
        StorageClass::OUTPUT => Some(Op::LoadOutput),
        StorageClass::UNIFORM | StorageClass::UNIFORM_CONSTANT | StorageClass::PUSH_CONSTANT => {
            while let Some(TypeDef::Array(element, _)) = globals.type_def(ty) {
                ty = *element;
            }
            let is_storage_buffer = ty
                .declaration()
                .is_some_and(|block| globals.decoration(block, Decoration::BUFFER_BLOCK).is_some());
            (!is_storage_buffer).then_some(Op::LoadUniform)
        }
        _ => None,
    }
}

struct Io<'a> {
    globals: &'a Globals,
    size_of: SizeOf<'a>,
    load: Op,
    base: u32,
    /// For a struct, where each member starts. For an array or matrix, its stride alone.
    member_offsets: HashMap<Type, Vec<u32>>,
}

impl Layout for Io<'_> {
    type Place = Offset;

    fn step(&mut self, build: &mut Builder<'_>, place: Offset, ty: Type, index: Step) -> Offset {
        let (globals, size_of) = (self.globals, self.size_of);
        let members = match globals.type_def(ty) {
            Some(TypeDef::Struct(members)) => Some(members),
            _ => None,
        };
        let offsets = self.member_offsets.entry(ty).or_insert_with(|| match members {
            Some(members) => {
                let advance = |end: &mut u32, &member: &Type| {
                    Some(std::mem::replace(end, end.wrapping_add(size_of(globals, member))))
                };
                members.iter().scan(0, advance).collect()
            }
            None => {
                globals.part_type(ty, 0).map(|part| size_of(globals, part)).into_iter().collect()
            }
        });
        match (members, index) {
            (Some(_), Step::Constant(member)) => place.plus(offsets[member as usize]),
            _ => place.plus_scaled(build, index, offsets[0]),
        }
    }
}

impl FlatMemory for Io<'_> {
    fn read(&mut self, build: &mut Builder<'_>, place: Offset, ty: Type) -> Operand {
        let offset = place.operand(build);
        build.insert(Instruction::new(self.load, ty, &[offset]).words(&[self.base])).value().into()
    }

    fn write(
        &mut self,
        build: &mut Builder<'_>,
        place: Offset,
        _: Type,
        lane: Option<usize>,
        value: Operand,
    ) {
        let (operands, words) =
            ([place.operand(build), value], [self.base, lane.unwrap_or(0) as u32]);
        build.insert(Instruction::new(Op::StoreOutput, Type::VOID, &operands).words(&words));
    }
}
