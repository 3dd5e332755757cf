//! What may be written between two instructions, the first of which dominates the second.
//!
//! Instructions are timed in the dominator tree's preorder. A path from the first to the second stays
//! between their times, unless it goes round a cycle that starts between them: then it stays before
//! that cycle's end. So a query is a search in a sorted list of writes, and errs on the safe side.

use crate::opt::memory::{Place, Root, Sharing, escaping_locals, innermost_element};
use hashbrown::HashMap;
use phiweb_cfg::{BackEdges, Cfg, Dominators};
use phiweb_ir::{Effects, Function, GlobalDef, Globals, Inst, Op};

/// Past this many writes to other parts of a variable, a part counts as written.
const MOST_WRITES_EXAMINED: usize = 64;

#[derive(Default)]
pub(in crate::opt) struct Timeline {
    times: Vec<u32>,
    back_edges: BackEdges<u32>,
    /// By variable; under `None` for all that may alias.
    writes: HashMap<Option<Root>, Vec<(u32, Place)>>,
    /// Calls, barriers, atomics, and stores to who knows where.
    blind_writes: Vec<u32>,
    all_writes: Vec<u32>,
    sharing: HashMap<Root, Sharing>,
    /// Empty unless it matters. It is taken with the writes, before the sweep folds any pointer.
    escapes: Vec<bool>,
}

impl Timeline {
    pub fn new(function: &Function, globals: &Globals, cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut timeline = Self { times: vec![0; function.inst_bound()], ..Self::default() };
        let mut spans = vec![0..0; function.block_bound()];
        let mut now = 0;
        for &block in dominators.preorder() {
            let start = now + 1;
            for inst in function.insts(block) {
                now += 1;
                timeline.times[inst.index()] = now;
                if matches!(
                    function.op(inst),
                    Op::Load | Op::Store | Op::CopyMemory | Op::Call | Op::Carried
                ) {
                    timeline.note_write(function, globals, inst, now);
                }
            }
            spans[block.index()] = start..now + 1;
        }
        let is_variable = |inst: Inst| function.op(inst) == Op::Variable;
        if !timeline.blind_writes.is_empty() && function.insts(function.entry()).any(is_variable) {
            timeline.escapes = escaping_locals(function, globals);
        }
        let order = dominators.preorder().iter().copied();
        timeline.back_edges.compute(cfg, order, |block| spans[block.index()].clone());
        timeline
    }

    #[inline(never)]
    fn note_write(&mut self, function: &Function, globals: &Globals, inst: Inst, now: u32) {
        let op = function.op(inst);
        let effects = globals.effects(function, inst);
        if !effects.contains(Effects::WRITES) {
            return;
        }
        self.all_writes.push(now);
        let stores = matches!(op, Op::Store | Op::CopyMemory);
        let place = stores.then(|| Place::of(function, function.operands(inst)[0])).flatten();
        if place.is_none() || effects == Effects::all() {
            self.blind_writes.push(now);
        }
        if let Some(place) = place {
            let key = self.key(globals, place.root);
            self.writes.entry(key).or_default().push((now, place));
        }
    }

    pub(super) fn sharing(&mut self, globals: &Globals, root: Root) -> Sharing {
        match root {
            Root::Local(_) => Sharing::Invocation,
            Root::Global(_) => *self.sharing.entry(root).or_insert_with(|| root.sharing(globals)),
        }
    }

    fn key(&mut self, globals: &Globals, root: Root) -> Option<Root> {
        (!matches!(self.sharing(globals, root), Sharing::Aliased | Sharing::Coherent))
            .then_some(root)
    }

    /// Whether `place`, or with `None` any memory, holds at `now` what it held just after `then`.
    pub(super) fn is_unchanged(
        &mut self,
        globals: &Globals,
        place: Option<&Place>,
        then: Inst,
        now: Inst,
    ) -> bool {
        self.holds(globals, place, (then, now), true)
    }

    /// As [`Self::is_unchanged`], where `now` does not read `place` yet, and so cannot be waiting for
    /// another invocation to write it.
    pub fn is_unwritten(
        &mut self,
        globals: &Globals,
        place: &Place,
        then: Inst,
        now: Inst,
    ) -> bool {
        self.holds(globals, Some(place), (then, now), false)
    }

    /// Zero for what is unreachable.
    pub fn time(&self, inst: Inst) -> u32 {
        self.times[inst.index()]
    }

    /// The time of the last instruction of the outermost cycle around `now` that starts after `then`.
    pub fn cycle_end(&self, then: Inst, now: Inst) -> Option<u32> {
        let reach = self.back_edges.reach(self.time(then) + 1..=self.time(now));
        reach.map(|end| end - 1).filter(|&last| last >= self.time(now))
    }

    fn holds(
        &mut self,
        globals: &Globals,
        place: Option<&Place>,
        (then, now): (Inst, Inst),
        may_wait: bool,
    ) -> bool {
        let cycle_end = self.cycle_end(then, now);
        let (start, end) = (self.time(then), cycle_end.unwrap_or(self.time(now)));
        let any_within = |times: &[u32]| {
            times.get(times.partition_point(|&time| time <= start)).is_some_and(|&time| time < end)
        };
        let Some(place) = place else { return !any_within(&self.all_writes) };
        let sharing = self.sharing(globals, place.root);
        let is_exposed = match (sharing, place.root) {
            (Sharing::Coherent, _) => return false,
            // A loop that waits for another invocation must keep looking.
            (Sharing::Group | Sharing::Aliased, _) if may_wait && cycle_end.is_some() => {
                return false;
            }
            (Sharing::ReadOnly, _) => false,
            _ if !any_within(&self.blind_writes) => false,
            (_, Root::Local(variable)) => self.escapes[variable.index()],
            _ => true,
        };
        // Two elements of an array of buffers may be the same buffer.
        let parts_differ = sharing != Sharing::Aliased || !is_array(globals, place.root);
        let key = self.key(globals, place.root);
        let writes = self.writes.get(&key).map_or(&[][..], Vec::as_slice);
        let writes = &writes[writes.partition_point(|write| write.0 <= start)..];
        let mut writes = writes.iter().take_while(|write| write.0 < end).enumerate();
        !is_exposed
            && writes.all(|(count, (_, written))| {
                count < MOST_WRITES_EXAMINED && parts_differ && written.is_beside(place)
            })
    }
}

fn is_array(globals: &Globals, root: Root) -> bool {
    let Root::Global(global) = root else { return false };
    let pointer =
        globals.get(global).and_then(GlobalDef::value_type).and_then(|ty| globals.pointer(ty));
    pointer.is_none_or(|(_, pointee)| innermost_element(globals, pointee) != pointee)
}
