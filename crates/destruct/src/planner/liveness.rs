//! Where a value is live, found by walking back from its reads to its definition.
//!
//! ```text
//! A: x = f()      A -> B, C       x is live from its definition to the end of A
//! B: return 0                     not live: no path leads from here to a read
//! C: ...          C -> D          live throughout, as it precedes D
//! D: g(x)                         live from the start to the read
//! ```
//!
//! The walk starts in D, steps to C, and stops at A, which holds the definition. Blocks that are
//! neighbours in the layout are then joined, so `x` gets two ranges, with a hole for B.
//!
//! Many values that each cross many blocks would make the walks quadratic, so a function has a
//! budget in proportion to its size. Once that is spent, a value is followed only near its reads,
//! and is taken to be live in one solid stretch before that. The estimate covers the true ranges,
//! so it can cost a copy but never a result.

use alloc::vec::Vec;

use phiweb_cfg::BackEdges;
use phiweb_core::tables::{IndexVec, Packed, refill};
use phiweb_core::{Block, Value};

use super::isolate::Isolation;
use super::nodes::Nodes;
use super::scan::{Code, Spot};
use crate::Error;
use crate::ids::{Member, Phi, Point};
use crate::range::LiveRange;

/// How many edges any function may walk, and how many more for each of its points.
const BASE_BUDGET: usize = 1 << 17;
const BUDGET_PER_POINT: usize = 16;
/// Packing asks about every value, and an estimate can cost it a register.
const PACKING_BUDGET_PER_POINT: usize = 48;
/// How many edges a value may still walk for each of its reads when the budget is spent.
const ALLOWANCE_PER_READ: usize = 16;

/// Appends the ranges of the inbox of a needed phi, which take no walk.
///
/// It is live from each early copy to the end of that block, and on arrival in the phi's block. The
/// latter covers the late copies too: whatever is live along an edge is live where the edge ends.
#[inline]
pub(super) fn add_inbox_ranges(
    phi: Phi,
    owner: Member,
    code: &Code,
    nodes: &Nodes,
    isolation: &Isolation,
    ranges: &mut Vec<LiveRange<Member>>,
) {
    let (home, content) = (code.span(code.home(phi)), nodes.content(nodes.result(phi)));
    ranges.push(LiveRange { start: home.start, end: home.entry_copy(), owner, content });
    for copy in isolation.early_into(phi) {
        if let Some(content) = nodes.argument_content(phi, copy.argument) {
            let from = code.span(copy.from);
            ranges.push(LiveRange { start: from.exit_copy(), end: from.end, owner, content });
        }
    }
}

/// The last value that was found live at the start of a block. Old marks need no clearing, as they
/// name other values.
#[derive(Clone, Copy, Debug, Default)]
struct Mark {
    value: Packed<Value>,
    /// How far into the block it is live.
    until: Point,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Liveness {
    marks: IndexVec<Block, Mark>,
    /// The blocks at whose start the value in hand is live, with those starts. Also the walk's queue.
    live_in: Vec<Spot>,
    /// How many more edges the function may walk.
    budget: usize,
    back_edges: BackEdges<Point>,
    has_back_edges: bool,
}

impl Liveness {
    pub fn reset(&mut self, code: &Code) {
        refill(&mut self.marks, code.arrival().index() + 1, Mark::default());
        self.budget = BASE_BUDGET + BUDGET_PER_POINT * code.point_bound.index();
        self.has_back_edges = false;
    }

    /// Makes room for the values that only packing asks about. The webs come before this, so they
    /// are coalesced alike in every scope.
    pub fn raise_budget(&mut self, code: &Code) {
        self.budget += BASE_BUDGET + PACKING_BUDGET_PER_POINT * code.point_bound.index();
    }

    /// Calls `add` with the start and end of each range of `value`, in order. A value that nothing
    /// reads still takes a register for one point. Ask once for each value.
    #[inline]
    pub fn find(
        &mut self,
        value: Value,
        must_be_exact: bool,
        code: &Code,
        mut add: impl FnMut(Point, Point),
    ) -> Result<(), Error> {
        let definition = code.definition(value);
        // The first range, which starts at the definition, grows as more is learnt.
        let (mut start, mut end) = (definition.point, definition.point + 1);
        let mut read_count = 0;
        self.live_in.clear();
        for read in code.reads(value) {
            read_count += 1;
            if read.point <= definition.point {
                let block =
                    if read.block == code.arrival() { code.cfg.entry() } else { read.block };
                return Err(Error::NotDominated { value, block });
            } else if read.block == definition.block {
                end = end.max(read.point);
            } else {
                self.mark(value, read.block, read.point, code);
            }
        }
        if !self.live_in.is_empty() {
            let allowance = match must_be_exact {
                true => usize::MAX,
                false => self.budget + ALLOWANCE_PER_READ * read_count,
            };
            end = end.max(self.walk(value, allowance, code)?);
            self.live_in.sort_unstable_by_key(|block| block.point);
        }
        for &Spot { block, point } in &self.live_in {
            if point > end {
                add(start, end);
                start = point;
            }
            end = end.max(self.marks[block].until);
        }
        if definition.is_reachable() {
            add(start, end);
        }
        Ok(())
    }

    /// Adds to `live_in` the blocks that lead to those in it, following at most `allowance` edges.
    /// Returns a point up to which the value counts as live from its definition on.
    fn walk(&mut self, value: Value, mut allowance: usize, code: &Code) -> Result<Point, Error> {
        let (definition, entry) = (code.definition(value), code.cfg.entry());
        let mut walked = 0;
        while let Some(&Spot { block, point: start }) = self.live_in.get(walked) {
            // A dominator comes first in the layout. So if the definition does not dominate a read,
            // the walk gets past it, at the latest when it reaches the entry.
            if start < definition.point {
                return Err(Error::NotDominated { value, block });
            }
            // Only a parameter gets as far as the entry, and it is defined just in front.
            debug_assert!(block != entry || definition.block == code.arrival());
            let edges = code.predecessors(block);
            if edges.len() > allowance {
                return Ok(self.estimate_rest(walked, definition, code));
            }
            allowance -= edges.len();
            self.budget = self.budget.saturating_sub(edges.len());
            for from in edges.iter().map(|edge| edge.from()) {
                if from != definition.block {
                    self.mark(value, from, code.span(from).end, code);
                }
            }
            walked += 1;
        }
        Ok(code.span(definition.block).end)
    }

    /// Notes that `value` is live from the start of `block` to `until`.
    #[inline]
    fn mark(&mut self, value: Value, block: Block, until: Point, code: &Code) {
        let mark = &mut self.marks[block];
        if mark.value == value.into() {
            mark.until = mark.until.max(until);
        } else {
            *mark = Mark { value: value.into(), until };
            self.live_in.push(Spot { block, point: code.span(block).start });
        }
    }

    /// A point past every block that the rest of the walk could find.
    ///
    /// The walk stays after the definition. It can get later than the last block in its queue only
    /// along a back edge into the blocks in between, and those have a known reach.
    #[cold]
    fn estimate_rest(&mut self, walked: usize, definition: Spot, code: &Code) -> Point {
        if !core::mem::replace(&mut self.has_back_edges, true) {
            let span = |block: Block| code.span(block).start..code.span(block).end;
            self.back_edges.compute(code.cfg, code.cfg.reverse_postorder(), span);
        }
        let queued = self.live_in[walked..].iter().map(|block| block.point);
        let last = queued.fold(definition.point, Point::max);
        self.back_edges.reach(definition.point + 1..=last).map_or(last, |reach| reach.max(last))
    }
}
