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
//! budget in proportion to its size. Once that is spent, a value is followed only near its last reads,
//! and is taken to be live in one solid stretch before that. The estimate covers the true ranges,
//! so it can cost a copy but never a result.

use alloc::vec::Vec;

use phiweb_cfg::BackEdges;
use phiweb_core::{Block, Value};

use super::isolate::Isolation;
use super::nodes::Nodes;
use super::rows::{Rows, Stop};
use super::scan::{Code, Rank, Spot};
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

#[derive(Clone, Debug, Default)]
pub(super) struct Liveness {
    rows: Rows,
    /// How many more edges the function may walk.
    budget: usize,
    back_edges: BackEdges<Point>,
    has_back_edges: bool,
}

impl Liveness {
    pub fn reset(&mut self, code: &Code) {
        self.rows.reset(code);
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
            self.rows.drain(code, |row_start, row_end| {
                if row_start > end {
                    add(start, end);
                    start = row_start;
                }
                end = end.max(row_end);
            });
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
        let definition = code.definition(value);
        let mut allowance = if must_be_exact { usize::MAX } else { self.budget };
        for read in code.far_reads(value) {
            if read.point <= definition.point {
                let block =
                    if read.block == code.arrival() { code.cfg.entry() } else { read.block };
                return Err(Error::NotDominated { value, block });
            }
            self.rows.reach(code.span(read.block).rank, read.point);
            allowance = allowance.saturating_add(ALLOWANCE_PER_READ);
        }
        let (home, mut steps_left) = (code.span(definition.block), allowance);
        let stop = self.rows.walk(home.rank, &mut steps_left);
        self.budget = self.budget.saturating_sub(allowance - steps_left);
        match stop {
            Stop::Done => Ok(home.end),
            Stop::Spent(latest) => Ok(self.estimate_rest(latest, definition, code)),
            // A dominator comes first in the layout. So if the definition does not dominate a read,
            // the walk gets past it, at the latest when it reaches the entry.
            Stop::TooEarly(rank) => {
                let postorder = code.cfg.postorder();
                Err(Error::NotDominated { value, block: postorder[postorder.len() - rank.index()] })
            }
        }
    }

    /// A point past every block that the rest of the walk could find.
    ///
    /// The walk stays after the definition. It can get later than the `latest` waiting block only
    /// along a back edge into the blocks in between, and those have a known reach.
    #[cold]
    fn estimate_rest(&mut self, latest: Rank, definition: Spot, code: &Code) -> Point {
        if !core::mem::replace(&mut self.has_back_edges, true) {
            let span = |block: Block| code.span(block).start..code.span(block).end;
            self.back_edges.compute(code.cfg, code.cfg.reverse_postorder(), span);
        }
        let last = code.start_of(latest).max(definition.point);
        self.back_edges.reach(definition.point + 1..=last).map_or(last, |reach| reach.max(last))
    }
}
