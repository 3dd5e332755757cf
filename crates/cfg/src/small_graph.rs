//! Dominance and iterated frontiers of a graph so small that any set of its blocks is one word.
//!
//! Each reachable block has the bit of its position in the dominator tree's preorder. The
//! definitions then become arithmetic. A join is in the frontier of the blocks that dominate one of
//! its predecessors, less those that strictly dominate the join itself:
//!
//! ```text
//!     0         dominators of 1           {0, 1}
//!    / \        dominators of 2           {0,    2}
//!   1   2       strict dominators of 3    {0}
//!    \ /
//!     3         so 3 is in the frontiers of  {1, 2}
//! ```
//!
//! Most functions are this small. [`Frontiers`](crate::Frontiers) serves graphs of any size.

use alloc::vec::Vec;
use core::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use phiweb_core::Block;
use phiweb_core::tables::{IndexVec, refill};

use crate::{Cfg, Dominators, Position};

/// Some of the reachable blocks of a [`SmallGraph`], by their positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlockSet(u64);

impl BlockSet {
    /// No blocks.
    pub const EMPTY: Self = Self(0);

    /// Every position is below this.
    pub const CAPACITY: usize = u64::BITS as usize;

    /// Only the block at `position`.
    #[inline]
    pub fn of(position: Position) -> Self {
        Self(1 << position.index())
    }

    /// Whether it shares a block with `other`.
    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self & other != Self::EMPTY
    }

    /// Itself if `condition` holds, and otherwise empty. That takes no branch.
    #[inline]
    pub fn only_if(self, condition: bool) -> Self {
        Self(self.0 & u64::from(condition).wrapping_neg())
    }

    /// The greatest position. Among the dominators of one block, that is the nearest.
    #[inline]
    pub fn last(self) -> Option<Position> {
        self.0.checked_ilog2().map(Position::from_raw)
    }

    /// The positions, in order.
    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = Position> {
        core::iter::from_fn(move || {
            let first = (self != Self::EMPTY).then(|| self.0.trailing_zeros())?;
            self.0 &= self.0 - 1;
            Some(Position::from_raw(first))
        })
    }
}

impl BitAnd for BlockSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for BlockSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for BlockSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Sub for BlockSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// Answers queries about a graph that [`fits`](Self::fits).
#[derive(Clone, Debug, Default)]
pub struct SmallGraph {
    /// Those of each block, itself included. An unreachable block has none.
    dominators: IndexVec<Block, BlockSet>,
    joins: Vec<Join>,
}

#[derive(Clone, Copy, Debug)]
struct Join {
    itself: BlockSet,
    /// The blocks that have it in their iterated frontier.
    causes: BlockSet,
}

impl SmallGraph {
    /// Whether `cfg` has few enough blocks. Unreachable ones count, as they can make a join wide.
    #[inline]
    pub fn fits(cfg: &Cfg) -> bool {
        cfg.blocks().len() <= BlockSet::CAPACITY
    }

    /// Prepares for queries about `cfg`.
    pub fn compute(&mut self, cfg: &Cfg, tree: &Dominators) {
        debug_assert!(Self::fits(cfg));
        let Self { dominators, joins } = self;
        refill(dominators, cfg.block_bound(), BlockSet::EMPTY);
        for &block in tree.preorder() {
            let above = tree.idom(block).map_or(BlockSet::EMPTY, |idom| dominators[idom]);
            dominators[block] = above | BlockSet::of(tree.position(block));
        }
        joins.clear();
        joins.extend(cfg.joins().map(|(_, join)| {
            let itself = BlockSet::of(tree.position(join));
            let edges = cfg.predecessors(join).iter();
            let before = edges.fold(BlockSet::EMPTY, |all, edge| all | dominators[edge.from()]);
            Join { itself, causes: before - (dominators[join] - itself) }
        }));
        // So far these are plain frontiers. To iterate them is to close them transitively: what
        // causes a phi at one join causes all that this phi does (Warshall, 1962).
        for index in 0..joins.len() {
            let via = joins[index];
            for join in joins.iter_mut() {
                join.causes |= via.causes.only_if(join.causes.meets(via.itself));
            }
        }
    }

    /// The blocks that dominate `block`, itself included.
    #[inline]
    pub fn dominators(&self, block: Block) -> BlockSet {
        self.dominators[block]
    }

    /// Where a variable that is written in `blocks` may need a phi.
    #[inline]
    pub fn iterated_frontier(&self, blocks: BlockSet) -> BlockSet {
        let caused = self.joins.iter().map(|join| join.itself.only_if(join.causes.meets(blocks)));
        caused.fold(BlockSet::EMPTY, BitOr::bitor)
    }
}
