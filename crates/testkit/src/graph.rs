//! Bare control-flow graphs.

use phiweb_core::{Block, Graph, Program};
use proptest::collection::vec;
use proptest::prelude::{Strategy, any};
use proptest::sample::Index;

/// A control-flow graph whose entry is block 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestGraph {
    successors: Vec<Vec<Block>>,
}

impl TestGraph {
    /// The graph with these successors for each block.
    ///
    /// # Panics
    /// If there is no block, or a successor does not exist.
    pub fn new(successors: impl IntoIterator<Item = impl IntoIterator<Item = usize>>) -> Self {
        let lists = successors.into_iter().map(|list| list.into_iter().map(Block::new).collect());
        let successors: Vec<Vec<Block>> = lists.collect();
        let largest = successors.iter().flatten().max().map_or(0, |block| block.index());
        assert!(largest < successors.len(), "block {largest} does not exist");
        Self { successors }
    }
}

impl Graph for TestGraph {
    fn block_bound(&self) -> usize {
        self.successors.len()
    }

    fn entry(&self) -> Block {
        Block::new(0)
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.successors[block.index()].iter().copied()
    }
}

impl Program for TestGraph {
    fn blocks(&self) -> impl Iterator<Item = Block> {
        (0..self.successors.len()).map(Block::new)
    }
}

/// Graphs of up to `max_blocks` blocks, with irreducible loops, self loops, repeated edges,
/// unreachable blocks and edges to the entry. They shrink by losing blocks and edges.
pub fn graphs(max_blocks: usize) -> impl Strategy<Value = TestGraph> {
    // Most blocks also lead to the next, or little of a large graph would be reachable.
    let block = (proptest::bool::weighted(0.7), vec(any::<Index>(), 0..=2));
    vec(block, 1..=max_blocks.max(1)).prop_map(|blocks| {
        let count = blocks.len();
        TestGraph::new(blocks.iter().zip(1..).map(|((falls_through, others), next)| {
            let next = (*falls_through && next < count).then_some(next);
            others.iter().map(move |target| target.index(count)).chain(next)
        }))
    })
}
