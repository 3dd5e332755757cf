//! Turning accesses through a variable's pointers into accesses at computed offsets.
//!
//! A [`FlatMemory`] says where each part of the variable lies and how one scalar or vector is read and
//! written there. Aggregates are taken apart and put together here.

use crate::growth::Growth;
use crate::pointers::{PointerUses, base_and_indices, constant_index, pointee};
use hashbrown::HashMap;
use phiweb_ir::{
    Builder, Cursor, Function, Globals, Inst, Instruction, Op, Operand, Type, TypeDef, Value,
};

/// The most parts that a load or store of an aggregate is expanded into.
const MOST_PARTS: u64 = 1024;

/// `variable + constant`, in the unit of whoever lays the memory out.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Offset {
    pub variable: Option<Operand>,
    pub constant: u32,
}

impl Offset {
    pub fn plus(self, constant: u32) -> Self {
        Self { constant: self.constant.wrapping_add(constant), ..self }
    }

    /// `self + index * stride`
    pub fn plus_scaled(self, build: &mut Builder<'_>, index: Step, stride: u32) -> Self {
        let mut term = match index {
            Step::Constant(index) => return self.plus(index.wrapping_mul(stride)),
            Step::Dynamic(index) => index,
        };
        if build.function().type_of(term).bits() != 32 {
            term = build.op(Op::IToI, Type::U32, &[term]).into();
        }
        if stride != 1 {
            let stride = build.constant(stride).into();
            term = build.op(Op::IMul, Type::U32, &[term, stride]).into();
        }
        let sum = self
            .variable
            .map_or(term, |so_far| build.op(Op::IAdd, Type::U32, &[so_far, term]).into());
        Self { variable: Some(sum), ..self }
    }

    /// The offset as a 32-bit integer.
    pub fn operand(self, build: &mut Builder<'_>) -> Operand {
        match self.variable {
            Some(variable) if self.constant == 0 => variable,
            variable => {
                let constant = build.constant(self.constant).into();
                variable.map_or(constant, |variable| {
                    build.op(Op::IAdd, Type::U32, &[variable, constant]).into()
                })
            }
        }
    }
}

/// One index of an access chain.
#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    Constant(u32),
    Dynamic(Operand),
}

/// Where the parts of a variable lie.
pub(super) trait Layout {
    /// Where a part lies.
    type Place: Copy;

    /// The place of member, element or column `index` of the aggregate `ty` at `place`.
    fn step(
        &mut self,
        build: &mut Builder<'_>,
        place: Self::Place,
        ty: Type,
        index: Step,
    ) -> Self::Place;
}

/// How they are read and written there.
pub(super) trait FlatMemory: Layout {
    /// Reads something that is no aggregate.
    fn read(&mut self, build: &mut Builder<'_>, place: Self::Place, ty: Type) -> Operand;

    /// Writes something that is no aggregate, or one lane of the vector `ty`.
    fn write(
        &mut self,
        build: &mut Builder<'_>,
        place: Self::Place,
        ty: Type,
        lane: Option<usize>,
        value: Operand,
    );
}

pub(super) fn is_aggregate(globals: &Globals, ty: Type) -> bool {
    matches!(
        globals.type_def(ty),
        Some(
            TypeDef::Matrix(..)
                | TypeDef::Array(..)
                | TypeDef::RuntimeArray(_)
                | TypeDef::Struct(_)
        )
    )
}

pub(super) fn is_struct(globals: &Globals, ty: Type) -> bool {
    matches!(globals.type_def(ty), Some(TypeDef::Struct(_)))
}

/// How many parts `ty` has at all levels, if that is known and at most `limit`.
pub(super) fn count_parts(globals: &Globals, ty: Type, limit: u64) -> Option<u64> {
    globals.extent(ty).parts.filter(|&parts| parts <= limit)
}

/// How many parts a load or store of `ty` is expanded into, unless they are too many.
pub(super) fn expanded_parts(globals: &Globals, ty: Type) -> Option<u64> {
    count_parts(globals, ty, MOST_PARTS)
}

/// Whether [`flatten`] can rewrite all of `uses`.
pub(super) fn can_flatten(
    function: &Function,
    globals: &Globals,
    uses: &PointerUses,
    growth: &mut Growth,
) -> bool {
    let parts_at = |&(_, pointer): &(Inst, Value)| {
        expanded_parts(globals, pointee(function, globals, pointer)?)
    };
    let parts: Option<u64> = uses.accesses.iter().map(parts_at).sum();
    uses.escapes.is_empty() && parts.is_some_and(|parts| growth.grant(uses.accesses.len(), parts))
}

/// What a pointer points to.
#[derive(Clone, Copy)]
pub(super) struct Target<P> {
    pub place: P,
    /// With a lane, the type of the vector.
    pub ty: Type,
    pub lane: Option<Step>,
}

/// Computes the target of `address` and of each pointer derived from it, where that pointer stands.
pub(super) fn locate<M: Layout, E>(
    function: &mut Function,
    globals: &Globals,
    memory: &mut M,
    (address, place): (Value, M::Place),
    uses: &PointerUses,
    mut check_room: impl FnMut(&Function, &Globals) -> Result<(), E>,
) -> Result<HashMap<Value, Target<M::Place>>, E> {
    let ty = pointee(function, globals, address).unwrap_or(Type::VOID);
    let mut targets = HashMap::from([(address, Target { place, ty, lane: None })]);
    for &pointer in &uses.derived {
        let (base, indices) = base_and_indices(function, pointer);
        let (mut target, indices) = (targets[&base], indices.to_vec());
        let mut build = Builder::new(function, Cursor::Before(pointer));
        for index in indices {
            let (step, number) = match constant_index(build.function(), globals, target.ty, index) {
                Some(number) => (Step::Constant(number), number),
                // A register may change before the pointer is used.
                None if index.register().is_some() => (Step::Dynamic(build.mov(index).into()), 0),
                None => (Step::Dynamic(index), 0),
            };
            match globals.part_type(target.ty, number.into()) {
                Some(ty) if !target.ty.is_numeric() => {
                    target = Target {
                        place: memory.step(&mut build, target.place, target.ty, step),
                        ty,
                        lane: None,
                    };
                }
                _ => target.lane = Some(step),
            }
        }
        targets.insert(pointer.value(), target);
        check_room(function, globals)?;
    }
    Ok(targets)
}

/// Rewrites every access through `address`, which is at `place`, and removes it with its pointers. The
/// uses must have passed [`can_flatten`]. `check_room` may stop it after each access.
pub(super) fn flatten<M: FlatMemory, E>(
    function: &mut Function,
    globals: &Globals,
    memory: &mut M,
    address: Value,
    place: M::Place,
    mut check_room: impl FnMut(&Function, &Globals) -> Result<(), E>,
) -> Result<(), E> {
    let uses = PointerUses::without_copies(function, globals, address);
    let targets = locate(function, globals, memory, (address, place), &uses, &mut check_room)?;
    let definition = Inst::defining(address);
    if let Some(&initializer) = function.operands(definition).first() {
        store(
            &mut Builder::new(function, Cursor::Before(definition)),
            globals,
            memory,
            targets[&address],
            initializer,
        );
    }
    for &(access, pointer) in &uses.accesses {
        let stored = function.operands(access).get(1).copied();
        let mut build = Builder::new(function, Cursor::Before(access));
        if let Some(stored) = stored {
            store(&mut build, globals, memory, targets[&pointer], stored);
            function.remove(access);
        } else {
            let loaded = load(&mut build, globals, memory, targets[&pointer]);
            function.replace_with_copy(access, loaded);
        }
        check_room(function, globals)?;
    }
    uses.remove_pointers(function, address);
    check_room(function, globals)
}

/// The types of an aggregate's parts; none for anything else.
fn parts(globals: &Globals, ty: Type) -> impl Iterator<Item = (u32, Type)> {
    let count = globals.part_count(ty).filter(|_| is_aggregate(globals, ty)).unwrap_or(0);
    (0..count).filter_map(move |index| Some((index as u32, globals.part_type(ty, index)?)))
}

fn load<M: FlatMemory>(
    build: &mut Builder<'_>,
    globals: &Globals,
    memory: &mut M,
    target: Target<M::Place>,
) -> Operand {
    // Depth first: an aggregate waits on the stack until its parts are on top of `values`.
    let mut pending = vec![(target.place, target.ty, None)];
    let mut values: Vec<Operand> = Vec::new();
    while let Some((place, ty, first_part)) = pending.pop() {
        if let Some(first_part) = first_part {
            let aggregate = build.op(Op::Construct, ty, &values.split_off(first_part));
            values.push(aggregate.into());
        } else if is_aggregate(globals, ty) {
            pending.push((place, ty, Some(values.len())));
            let first = pending.len();
            pending.extend(parts(globals, ty).map(|(index, part)| {
                (memory.step(build, place, ty, Step::Constant(index)), part, None)
            }));
            pending[first..].reverse();
        } else {
            values.push(memory.read(build, place, ty));
        }
    }
    match target.lane {
        None => values[0],
        Some(Step::Constant(lane)) => build.function().lane(values[0], lane as usize),
        Some(Step::Dynamic(lane)) => {
            build.op(Op::ExtractDynamic, target.ty.lane_type(), &[values[0], lane]).into()
        }
    }
}

fn store<M: FlatMemory>(
    build: &mut Builder<'_>,
    globals: &Globals,
    memory: &mut M,
    target: Target<M::Place>,
    mut value: Operand,
) {
    let Target { place, ty, lane } = target;
    match lane {
        Some(Step::Constant(lane)) => {
            return memory.write(build, place, ty, Some(lane as usize), value);
        }
        Some(Step::Dynamic(lane)) => {
            let old = memory.read(build, place, ty);
            value = build.op(Op::InsertDynamic, ty, &[old, value, lane]).into();
        }
        None => {}
    }
    let mut pending = std::collections::VecDeque::from([(place, ty, value)]);
    while let Some((place, ty, value)) = pending.pop_front() {
        if !is_aggregate(globals, ty) {
            memory.write(build, place, ty, None, value);
        }
        for (index, part) in parts(globals, ty) {
            let extracted =
                build.insert(Instruction::new(Op::Extract, part, &[value]).words(&[index])).value();
            pending.push_back((
                memory.step(build, place, ty, Step::Constant(index)),
                part,
                extracted.into(),
            ));
        }
    }
}
