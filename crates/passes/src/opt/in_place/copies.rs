//! Reading the original in place of a local copy.
//!
//! A read may go to the original if the last filling of what it reads is a copy of that original, and
//! nothing can have changed either since. Only a variable that loses all its reads is touched, as `dce`
//! can then remove it.

use super::address::{Address, Path, Step};
use super::fillings::{self, Filling, Write};
use super::local::{Fuel, Local};
use super::origins::Origin;
use super::shapes::{Conversion, Sizes, check_alike};
use crate::Context;
use crate::opt::cse::Timeline;
use crate::opt::memory::{Root, innermost_element};
use crate::opt::safe_reads::FixedPlace;
use crate::pointers::{PointerTypes, type_at};
use phiweb_cfg::Dominators;
use phiweb_ir::{
    Builder, Cursor, Decoration, Form, Function, Globals, Inst, Instruction, Op, Operand,
    StorageClass, Type,
};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

/// How many instructions are looked at to show that an index is uniform.
const LARGEST_UNIFORM_INDEX: usize = 16;

/// A load or a copy that is to read `address`.
pub(super) struct Redirect {
    read: Inst,
    address: Address,
    conversion: Conversion,
}

pub(super) fn find(
    function: &Function,
    globals: &Globals,
    context: &mut Context,
    sizes: &mut Sizes,
) -> Vec<Redirect> {
    let mut fuel = Fuel::of(function);
    let with_writes = |local| Some((writes_by_part(function, globals, &local, &mut fuel)?, local));
    let copies: Vec<_> = Local::all(function, globals).filter_map(with_writes).collect();
    if copies.is_empty() {
        return Vec::new();
    }
    let (cfg, dominators) = context.analyses.dominators(function);
    let timeline = Timeline::new(function, globals, cfg, dominators);
    let mut judge = Judge { function, globals, dominators, timeline, sizes, fuel };
    copies
        .into_iter()
        .filter_map(|(writes, local)| judge.redirect_all(&local, writes))
        .flatten()
        .collect()
}

/// The writes to each part of `local` that is read, if each part is at some time a copy.
fn writes_by_part(
    function: &Function,
    globals: &Globals,
    local: &Local,
    fuel: &mut Fuel,
) -> Option<BTreeMap<Path, Vec<Write>>> {
    let mut by_part = BTreeMap::new();
    for (_, address) in &local.reads {
        let Entry::Vacant(entry) = by_part.entry(address.fixed_path()) else { continue };
        let part = entry.key();
        let writes = local.writes_over(part).map(|&(ref path, inst)| {
            fuel.spend(1)?;
            let shared = path.len().min(part.len());
            let origin =
                Origin::of(function, globals, inst, (&part[shared..], &path[shared..]), fuel);
            let origin = origin.filter(|it| it.address.root != Root::Local(local.variable));
            Some(Write { inst, path: path[shared..].into(), origin })
        });
        let writes: Vec<Write> = writes.collect::<Option<_>>()?;
        writes.iter().any(|write| write.origin.is_some()).then_some(())?;
        entry.insert(writes);
    }
    Some(by_part)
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
    sizes: &'a mut Sizes,
    fuel: Fuel,
}

impl Judge<'_> {
    fn redirect_all(
        &mut self,
        local: &Local,
        writes: BTreeMap<Path, Vec<Write>>,
    ) -> Option<Vec<Redirect>> {
        let (function, globals) = (self.function, self.globals);
        let mut by_part = BTreeMap::new();
        for (part, writes) in writes {
            let ty = type_at(globals, local.ty, &part)?;
            let mut fillings =
                fillings::group(function, globals, &self.timeline, self.sizes, ty, writes);
            for filling in &mut fillings {
                filling.original.take_if(|(address, _)| !self.can_stand_for(address, ty));
            }
            by_part.insert(part, fillings);
        }
        let redirect = |(read, in_copy): &(Inst, Address)| {
            let part = in_copy.fixed_path();
            self.redirect(*read, in_copy, &in_copy.steps[part.len()..], &by_part[&part])
        };
        local.reads.iter().map(redirect).collect()
    }

    /// Whether `original` takes the indices that a `ty` does.
    fn can_stand_for(&mut self, original: &Address, ty: Type) -> bool {
        original.pointee(self.globals).is_some_and(|held| {
            check_alike(self.globals, held, ty, &mut self.fuel).is_some()
                && !holds_descriptors(self.globals, original.class, held)
        })
    }

    /// For a `read` that goes `further` into a part with these `fillings`.
    fn redirect(
        &mut self,
        read: Inst,
        in_copy: &Address,
        further: &[Step],
        fillings: &[Filling],
    ) -> Option<Redirect> {
        let (function, globals) = (self.function, self.globals);
        let (mut address, first_read) = self.last_filling(fillings, read)?.original.clone()?;
        address.steps.extend_from_slice(further);
        address.flags |= in_copy.flags;
        let conversion =
            Conversion::new(globals, address.pointee(globals)?, in_copy.pointee(globals)?)?;
        // Vulkan wants all invocations to use the same index into push constants.
        let is_allowed = address.class != StorageClass::PUSH_CONSTANT
            || further.iter().all(|&step| is_uniform(function, globals, step));
        let is_same = self.timeline.is_unwritten(globals, &address.place(), first_read, read);
        let fits = conversion.from == conversion.to || function.result(read).is_some();
        (is_allowed && is_same && fits).then_some(Redirect { read, address, conversion })
    }

    /// The filling that is the last on every path to `read`.
    fn last_filling<'f>(&self, fillings: &'f [Filling], read: Inst) -> Option<&'f Filling> {
        let start = |filling: &Filling| self.timeline.time(filling.first_write);
        let (earlier, later) =
            fillings.split_at(fillings.partition_point(|it| start(it) < self.timeline.time(read)));
        let last = earlier.last().filter(|it| self.dominates(it.last_write, read))?;
        let cycle_end = self.timeline.cycle_end(last.last_write, read);
        later.first().zip(cycle_end).is_none_or(|(next, end)| start(next) > end).then_some(last)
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
