//! How far back edges reach, when the blocks are laid out in a line.
//!
//! Put the blocks in an order in which only edges that close a cycle lead backwards, such as
//! reverse postorder or the dominator tree's preorder. A path between two points then stays between
//! them, unless it takes a back edge. This module says how much further such a path can stray.
//!
//! ```text
//! block   0   1   2   3   4   5   6
//!             ^-------'               3 -> 1
//!                 ^-----------'       5 -> 2
//! ```
//!
//! Which blocks can get back to block 1? Block 3 can, directly. Block 5 can get to block 2, and
//! perhaps from there to block 3. So the *reach* of block 1 is the end of block 5: a back edge's
//! span grows until no span that starts inside it sticks out. Grown spans nest, like brackets.

use alloc::vec::Vec;
use core::ops::{Range, RangeInclusive};

use phiweb_core::Block;

use crate::Cfg;

/// The reach of each block that a back edge enters, in points of the caller's numbering `P`.
///
/// It is shared among phiweb's crates, and is not part of the promised API.
#[derive(Clone, Debug, Default)]
pub struct BackEdges<P> {
    /// Where each block that a back edge enters starts, latest first.
    starts: Vec<P>,
    /// A segment tree: node `n` is the greater of nodes `2n` and `2n + 1`, and the second half
    /// holds the reach of each of `starts`.
    maxima: Vec<P>,
    /// While computing: the spans so far that lie in no other, the earliest on top.
    outermost: Vec<Range<P>>,
}

impl<P: Copy + Ord> BackEdges<P> {
    /// Measures the back edges among the reachable blocks, which `order` lists. `span` gives the
    /// points of a block: at least one, and later than those of the blocks before it.
    pub fn compute(
        &mut self,
        cfg: &Cfg,
        order: impl DoubleEndedIterator<Item = Block>,
        span: impl Fn(Block) -> Range<P>,
    ) {
        self.measure(order.rev().filter_map(|block| {
            let start = span(block).start;
            let sources = cfg.predecessors(block).iter().map(|edge| edge.from());
            let ends = sources.filter(|&from| cfg.is_reachable(from)).map(|from| span(from).end);
            ends.max().filter(|&end| end > start).map(|end| start..end)
        }));
    }

    /// Takes, latest first, the span from each block that a back edge enters to the end of its last
    /// predecessor.
    pub(crate) fn measure(&mut self, spans: impl Iterator<Item = Range<P>>) {
        self.starts.clear();
        self.maxima.clear();
        self.outermost.clear();
        for Range { start, mut end } in spans {
            while let Some(inner) = self.outermost.pop_if(|inner| inner.start < end) {
                end = end.max(inner.end);
            }
            debug_assert!(self.starts.last().is_none_or(|&later| start < later));
            self.outermost.push(start..end);
            self.starts.push(start);
            self.maxima.push(end);
        }
        self.maxima.extend_from_within(..);
        for node in (1..self.starts.len()).rev() {
            self.maxima[node] = self.maxima[2 * node].max(self.maxima[2 * node + 1]);
        }
    }

    /// The greatest reach of the blocks that start within `starts`, if a back edge enters any.
    ///
    /// A path that ends within `starts`, and never visits a block that starts earlier, stays before
    /// that point or the end of `starts`, whichever is later. Takes logarithmic time.
    #[inline]
    pub fn reach(&self, starts: RangeInclusive<P>) -> Option<P> {
        let leaves = self.starts.len();
        let mut low = leaves + self.starts.partition_point(|start| start > starts.end());
        let mut high = leaves + self.starts.partition_point(|start| start >= starts.start());
        let mut reach = None;
        while low < high {
            reach = reach.max(Some(self.maxima[low].max(self.maxima[high - 1])));
            (low, high) = (low.div_ceil(2), high / 2);
        }
        reach
    }
}
