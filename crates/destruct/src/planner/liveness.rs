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
use super::scan::{Code, Rank, Span, Spot};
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
    for copy in isolation.early_into(phi) {
        if let Some(content) = nodes.argument_content(phi, copy.argument) {
            let from = code.span(copy.from);
            ranges.push(LiveRange { start: from.exit_copy(), end: from.end, owner, content });
        }
    }
    ranges.push(LiveRange { start: home.start, end: home.entry_copy(), owner, content });
}

/// The last value that was found live at the start of a block. Old marks need no clearing, as they
/// name other values.
#[derive(Clone, Copy, Debug, Default)]
struct Mark {
    value: Packed<Value>,
    /// It is live from the block's `start` up to `until`.
    start: Point,
    until: Point,
}

impl Mark {
    /// Notes that `value` is live from `start` to `until`. Returns whether it is new to the block.
    #[inline(always)]
    fn extend(&mut self, value: Value, start: Point, until: Point) -> bool {
        let is_new = self.value != value.into();
        if is_new {
            *self = Self { value: value.into(), start, until };
        } else {
            self.until = self.until.max(until);
        }
        is_new
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Liveness {
    marks: IndexVec<Rank, Mark>,
    /// The blocks at whose start the value in hand is live. Also the walk's queue.
    live_in: Vec<(Block, Rank)>,
    /// The starts and ends of the rows of neighbours among those.
    rows: Vec<(Point, Point)>,
    /// How many more edges the function may walk.
    budget: usize,
    back_edges: BackEdges<Point>,
    has_back_edges: bool,
}

impl Liveness {
    pub fn reset(&mut self, code: &Code) {
        refill(&mut self.marks, code.cfg.postorder().len() + 1, Mark::default());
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
        let mut start = definition.point;
        let mut end = code.last_near_read(value).max(start + 1);
        if code.far_reads(value).next().is_some() {
            end = end.max(self.follow_far_reads(value, must_be_exact, code)?);
            for &row in &self.rows {
                if row.0 > end {
                    add(start, end);
                    start = row.0;
                }
                end = end.max(row.1);
            }
        }
        if definition.is_reachable() {
            add(start, end);
        }
        Ok(())
    }

    /// Fills `rows`. Returns a point up to which `value` counts as live from its definition on.
    fn follow_far_reads(
        &mut self,
        value: Value,
        must_be_exact: bool,
        code: &Code,
    ) -> Result<Point, Error> {
        let mut allowance = if must_be_exact { usize::MAX } else { self.budget };
        self.live_in.clear();
        for read in code.far_reads(value) {
            if read.point <= code.definition(value).point {
                let block =
                    if read.block == code.arrival() { code.cfg.entry() } else { read.block };
                return Err(Error::NotDominated { value, block });
            }
            let span = code.span(read.block);
            if self.marks[span.rank].extend(value, span.start, read.point) {
                self.live_in.push((read.block, span.rank));
            }
            allowance = allowance.saturating_add(ALLOWANCE_PER_READ);
        }
        let end = self.walk(value, allowance, code)?;
        self.find_rows(value);
        Ok(end)
    }

    /// Adds to `live_in` the blocks that lead to those in it, following at most `allowance` edges.
    #[inline(never)]
    fn walk(&mut self, value: Value, allowance: usize, code: &Code) -> Result<Point, Error> {
        let (definition, cfg) = (code.definition(value), code.cfg);
        let (marks, spans) = (self.marks.as_mut_slice(), code.spans());
        let (home, mut walked, mut steps_left) = (spans[definition.block], 0, allowance);
        // A mark keeps the walk out of the definition's block, and out of unreachable ones.
        let stops = [home.rank, Span::default().rank];
        stops.iter().for_each(|&rank| marks[rank].value = value.into());
        while let Some(&(block, rank)) = self.live_in.get(walked) {
            // A dominator comes first in the layout. So if the definition does not dominate a read,
            // the walk gets past it, at the latest when it reaches the entry.
            if rank < home.rank {
                return Err(Error::NotDominated { value, block });
            }
            // Only a parameter gets as far as the entry, and it is defined just in front.
            debug_assert!(block != cfg.entry() || definition.block == code.arrival());
            let edges = cfg.predecessors(block);
            let Some(left) = steps_left.checked_sub(edges.len()) else { break };
            for from in edges.iter().map(|edge| edge.from()) {
                let span = spans[from];
                let whole = Mark { value: value.into(), start: span.start, until: span.end };
                if core::mem::replace(&mut marks[span.rank], whole).value != whole.value {
                    self.live_in.push((from, span.rank));
                }
            }
            (walked, steps_left) = (walked + 1, left);
        }
        stops.iter().for_each(|&rank| marks[rank].value = Packed::NONE);
        self.budget = self.budget.saturating_sub(allowance - steps_left);
        let is_done = walked == self.live_in.len();
        Ok(if is_done { home.end } else { self.estimate_rest(walked, definition, code) })
    }

    /// Joins the blocks of `live_in` that are neighbours, so that only the rows have to be sorted.
    #[inline(never)]
    fn find_rows(&mut self, value: Value) {
        let marks = self.marks.as_slice();
        let is_marked = |rank: Rank| marks[rank].value == value.into();
        self.rows.clear();
        for &(_, first) in &self.live_in {
            let Mark { start, mut until, .. } = marks[first];
            if is_marked(first - 1) && marks[first - 1].until == start {
                continue;
            }
            for next in &marks.raw[first.index() + 1..] {
                if next.value != value.into() || next.start != until {
                    break;
                }
                until = next.until;
            }
            self.rows.push((start, until));
        }
        self.rows.sort_unstable_by_key(|&(start, _)| start);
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
        let queued = self.live_in[walked..].iter().map(|&(_, rank)| self.marks[rank].start);
        let last = queued.fold(definition.point, Point::max);
        self.back_edges.reach(definition.point + 1..=last).map_or(last, |reach| reach.max(last))
    }
}
