//! The part of an iterated frontier that a caller needs, and how much must be searched to find it.
//!
//! A block's frontier is never deeper in the dominator tree than the block. So a search can drop
//! what is above the window: that never leads back in. What is later in the preorder can lead back
//! in, but only along a back edge.
//!
//! ```text
//! position   0   1   2   3   4        1 heads a loop, 2 writes, 3 is a join inside the loop
//!                ^-------'
//! ```
//!
//! A window that ends at position 2 holds the header. But the frontier of the write is the join,
//! and only the frontier of the join is the header. So the search must go on to position 3.

use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ops::Range;

use crate::{BackEdges, Dominators, Position};

/// The part of an iterated frontier that a caller needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub(crate) min_depth: u32,
    pub(crate) last_position: Position,
}

impl Window {
    /// Every block.
    pub const ALL: Self = Self::new(0, u32::MAX);

    /// The blocks with at least this [`Dominators::depth`], up to and including this position of
    /// [`Dominators::preorder`].
    #[inline]
    pub const fn new(min_depth: u32, last_position: u32) -> Self {
        Self { min_depth, last_position: Position::from_raw_unchecked(last_position) }
    }
}

/// The back edges of one graph. They are measured on first use, which most functions never make.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cycles {
    /// For each block that a back edge enters: from there to just past its last predecessor.
    unmeasured: Vec<Range<Position>>,
    is_measured: bool,
    back_edges: BackEdges<Position>,
}

impl Cycles {
    #[inline]
    pub fn clear(&mut self) {
        self.unmeasured.clear();
        self.is_measured = false;
    }

    #[inline]
    pub fn add_join(&mut self, join: Position, last_predecessor: Position) {
        if last_predecessor >= join {
            self.unmeasured.push(join..last_predecessor + 1);
        }
    }

    /// `window`, extended until no edge leads back into it from a later block.
    #[cold]
    pub fn close(&mut self, dominators: &Dominators, window: Window) -> Window {
        let Window { min_depth, last_position } = window;
        let Some(&last) = dominators.preorder().get(last_position.index()) else { return window };
        if !core::mem::replace(&mut self.is_measured, true) {
            self.unmeasured.sort_unstable_by_key(|span| Reverse(span.start));
            self.back_edges.measure(self.unmeasured.drain(..));
        }
        // If an edge leads back past `last`, the immediate dominator of its target dominates
        // `last`. So the target is deep enough just if it comes after this dominator of `last`.
        let top = dominators.climb_while(last, |above| dominators.depth(above) + 1 >= min_depth);
        let first = dominators.position(top) + usize::from(min_depth > 0);
        let reach = self.back_edges.reach(first..=last_position);
        Window {
            min_depth,
            last_position: reach.map_or(last_position, |end| last_position.max(end - 1)),
        }
    }
}
