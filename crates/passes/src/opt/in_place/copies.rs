//! Reading the original in place of a local copy.
//!
//! A read may go to the original if every write to what it reads is a copy of that original and
//! dominates it, and nothing can have changed the original since. Only a variable that loses all its
//! reads is touched, as `dce` can then remove it.

use super::address::{Address, Path, Step};
use super::local::{Fuel, Local};
use super::origins::Origin;
use super::shapes::{Conversion, check_alike};
use crate::Context;
use crate::opt::cse::Timeline;
use crate::opt::memory::innermost_element;
use crate::opt::safe_reads::FixedPlace;
use crate::pointers::{PointerTypes, type_at};
use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use phiweb_cfg::Dominators;
use phiweb_ir::{
    Builder, Cursor, Decoration, Form, Function, Globals, Inst, Instruction, Op, Operand,
    StorageClass, Type,
};

/// How many instructions are looked at to show that an index is uniform.
const LARGEST_UNIFORM_INDEX: usize = 16;

/// A load or a copy that is to read `address`.
pub(super) struct Redirect {
    read: Inst,
    address: Address,
    conversion: Conversion,
}

pub(super) fn find(function: &Function, globals: &Globals, context: &mut Context) -> Vec<Redirect> {
    let mut fuel = Fuel::of(function);
    let with_origins = |local| Some((origins(function, globals, &local, &mut fuel)?, local));
    let copies: Vec<_> = Local::all(function, globals).filter_map(with_origins).collect();
    if copies.is_empty() {
        return Vec::new();
    }
    let (cfg, dominators) = context.analyses.dominators(function);
    let timeline = Timeline::new(function, globals, cfg, dominators);
    let mut judge = Judge { function, globals, dominators, timeline };
    copies.iter().filter_map(|(origins, local)| judge.redirect(local, origins)).flatten().collect()
}

/// The origin of each part of `local` that is read, if all have one.
fn origins(
    function: &Function,
    globals: &Globals,
    local: &Local,
    fuel: &mut Fuel,
) -> Option<HashMap<Path, Origin>> {
    let mut origins = HashMap::new();
    for (_, address) in &local.reads {
        if let Entry::Vacant(entry) = origins.entry(address.fixed_path()) {
            let origin = Origin::of(function, globals, local, entry.key(), fuel)?;
            let original = origin.address.pointee(globals)?;
            check_alike(globals, original, type_at(globals, local.ty, entry.key())?, fuel)?;
            (!holds_descriptors(globals, origin.address.class, original)).then_some(())?;
            entry.insert(origin);
        }
    }
    Some(origins)
}

/// An index into an array of buffers would need a capability, and perhaps `NonUniform`.
fn holds_descriptors(globals: &Globals, class: StorageClass, ty: Type) -> bool {
    let element = innermost_element(globals, ty);
    let is_block = |element| {
        let kinds = [Decoration::BLOCK, Decoration::BUFFER_BLOCK];
        kinds.iter().any(|&kind| globals.decoration(element, kind).is_some())
    };
    matches!(class, StorageClass::UNIFORM | StorageClass::STORAGE_BUFFER)
        && element != ty
        && element.declaration().is_some_and(is_block)
}

struct Judge<'a> {
    function: &'a Function,
    globals: &'a Globals,
    dominators: &'a Dominators,
    timeline: Timeline,
}

impl Judge<'_> {
    fn redirect(
        &mut self,
        local: &Local,
        origins: &HashMap<Path, Origin>,
    ) -> Option<Vec<Redirect>> {
        let (function, globals) = (self.function, self.globals);
        let spans = origins.iter().map(|(part, origin)| Some((part, self.span(origin)?)));
        let spans: HashMap<&Path, (Inst, Inst)> = spans.collect::<Option<_>>()?;
        let redirect = |&(read, ref in_copy): &(Inst, Address)| {
            let part = in_copy.fixed_path();
            let (mut address, (start, end)) = (origins[&part].address.clone(), spans[&part]);
            let further = &in_copy.steps[part.len()..];
            address.steps.extend_from_slice(further);
            address.flags |= in_copy.flags;
            let conversion =
                Conversion::new(globals, address.pointee(globals)?, in_copy.pointee(globals)?)?;
            // Vulkan wants all invocations to use the same index into push constants.
            let is_allowed = address.class != StorageClass::PUSH_CONSTANT
                || further.iter().all(|&step| is_uniform(function, globals, step));
            let is_same = self.dominates(end, read)
                && self.timeline.is_unwritten(globals, &address.place(), start, read);
            let fits = conversion.from == conversion.to || function.result(read).is_some();
            (is_allowed && is_same && fits).then_some(Redirect { read, address, conversion })
        };
        local.reads.iter().map(redirect).collect()
    }

    /// The first read of the original, and the last write of the copy, which all the others dominate.
    fn span(&self, origin: &Origin) -> Option<(Inst, Inst)> {
        let time = |inst: &Inst| self.timeline.time(*inst);
        let last = origin.writes.iter().copied().max_by_key(time)?;
        let first = origin.reads.iter().copied().min_by_key(time)?;
        origin
            .writes
            .iter()
            .all(|&write| write == last || self.dominates(write, last))
            .then_some((first, last))
    }

    /// False unless both are reachable.
    fn dominates(&self, first: Inst, second: Inst) -> bool {
        let blocks = self.function.block_of(first).zip(self.function.block_of(second));
        (1..self.timeline.time(second)).contains(&self.timeline.time(first))
            && blocks.is_some_and(|(first, second)| self.dominators.dominates(first, second))
    }
}

/// Whether `step` is a small expression of constants, push constants and uniforms.
fn is_uniform(function: &Function, globals: &Globals, step: Step) -> bool {
    let Step::Chosen(index) = step else { return true };
    let mut pending: Vec<Operand> = vec![index];
    for _ in 0..LARGEST_UNIFORM_INDEX {
        let Some(operand) = pending.pop() else { return true };
        let Some(inst) = operand.value().map(Inst::defining) else { return false };
        let class = || Some(globals.pointer(function.type_of(function.operands(inst)[0]))?.0);
        match function.op(inst) {
            op if matches!(op.form(), Form::LaneWise(..)) => {
                pending.extend(function.operands(inst))
            }
            Op::Const => {}
            _ if FixedPlace::read_by(function, globals, inst).is_some()
                && matches!(class(), Some(StorageClass::UNIFORM | StorageClass::PUSH_CONSTANT)) => {
            }
            _ => return false,
        }
    }
    false
}

impl Redirect {
    pub fn apply(
        &self,
        function: &mut Function,
        globals: &mut Globals,
        pointers: &mut PointerTypes,
    ) {
        let Self { read, ref address, ref conversion } = *self;
        let is_load = function.op(read) == Op::Load;
        let mut build = Builder::new(function, Cursor::Before(read));
        let pointer = address.build(&mut build, globals, pointers, conversion.from);
        if conversion.from == conversion.to {
            function.set_operand(read, usize::from(!is_load), pointer);
            if is_load {
                function.set_flags(read, function.flags(read) | address.flags);
            }
        } else {
            let loaded = build.insert(
                Instruction::new(Op::Load, conversion.from, &[pointer]).flags(address.flags),
            );
            let converted = conversion.build(&mut build, loaded.value().into());
            function.replace_with_copy(read, converted);
        }
    }
}
