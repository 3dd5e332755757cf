//! Control flow, as the algorithms see it.

use crate::Block;
use crate::ids::narrow;

/// A control-flow graph: all that dominators and loops need.
///
/// Irreducible loops, unreachable blocks, self loops, repeated edges and edges to the entry are
/// all ordinary input.
pub trait Graph {
    /// One more than the largest block id.
    fn block_bound(&self) -> usize;

    /// The block where execution starts.
    fn entry(&self) -> Block;

    /// The targets of `block`'s edges, by successor slot. A target may repeat.
    fn successors(&self, block: Block) -> impl Iterator<Item = Block>;
}

/// A graph that can also list the blocks that nothing reaches.
pub trait Program: Graph {
    /// Every block once, in any order.
    fn blocks(&self) -> impl Iterator<Item = Block>;
}

/// An edge: a block and a position among its successors. Repeated edges stay distinct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge {
    from: Block,
    slot: u32,
}

impl Edge {
    /// The edge that leaves `from` as its successor number `slot`.
    ///
    /// # Panics
    /// If `slot` does not fit 32 bits.
    #[inline]
    pub fn new(from: Block, slot: usize) -> Self {
        Self { from, slot: narrow(slot, "Edge::new") }
    }

    /// The block that the edge leaves.
    #[inline]
    pub fn from(self) -> Block {
        self.from
    }

    /// The edge's position in [`Graph::successors`].
    #[inline]
    pub fn slot(self) -> usize {
        self.slot as usize
    }
}
