//! Frontiers without storing them, for graphs where their total size is quadratic.
//!
//! An edge puts its target in the frontier of its source, and of the source's dominators up to
//! some depth. With the edges sorted by their sources' preorder positions, the frontier of a block
//! is the edges in its subtree's range that go up as far as the block. A segment tree finds
//! those in logarithmic time each.
//!
//! ```text
//! 0 -> 1 -> 2 -> 3      Loops nest, and each block is as deep as its number.
//!      ^    ^----'      3 -> 2 puts 2 in the frontiers of 3 and 2: it goes up to depth 2.
//!      '---------'      3 -> 1 puts 1 in the frontiers of 3, 2 and 1: it goes up to depth 1.
//! ```
//!
//! Both edges start in the subtree of block 1, but only the second goes up as far.

use alloc::vec::Vec;

use phiweb_core::Block;

use crate::{Cfg, Dominators, Position};

#[derive(Clone, Debug, Default)]
pub(crate) struct FrontierTree {
    edges: Vec<JoinEdge>,
    /// Node `n` sums up nodes `2n` and `2n + 1`. Edge `e` is node `edges.len() + e`.
    summaries: Vec<Summary>,
    /// The nodes of the edges that the current query has found.
    taken: Vec<usize>,
    stack: Vec<usize>,
    sources: Vec<Position>,
}

#[derive(Clone, Copy, Debug)]
struct JoinEdge {
    source_position: Position,
    target: Block,
    summary: Summary,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Summary {
    /// The depth of the highest block whose frontier one of these edges adds to.
    highest: u32,
    deepest_target: u32,
}

impl Summary {
    const EMPTY: Self = Self { highest: u32::MAX, deepest_target: 0 };

    fn join(self, other: Self) -> Self {
        let deepest_target = self.deepest_target.max(other.deepest_target);
        Self { highest: self.highest.min(other.highest), deepest_target }
    }
}

impl FrontierTree {
    pub(crate) fn compute(&mut self, cfg: &Cfg, dominators: &Dominators) {
        self.edges.clear();
        self.taken.clear();
        for &target in dominators.preorder() {
            self.add_edges_into(cfg, dominators, target);
        }
        self.edges.sort_unstable_by_key(|edge| (edge.source_position, edge.target));
        self.summaries.clear();
        self.summaries.resize(self.edges.len(), Summary::EMPTY);
        self.summaries.extend(self.edges.iter().map(|edge| edge.summary));
        for node in (1..self.edges.len()).rev() {
            self.summaries[node] = self.summaries[2 * node].join(self.summaries[2 * node + 1]);
        }
    }

    /// Each edge stops below where the one before it took over, so no frontier has a target twice.
    fn add_edges_into(&mut self, cfg: &Cfg, dominators: &Dominators, target: Block) {
        let sources = cfg.predecessors(target).iter().map(|edge| edge.from());
        let sources = sources.filter(|&source| dominators.is_reachable(source));
        self.sources.clear();
        self.sources.extend(sources.map(|source| dominators.position(source)));
        self.sources.sort_unstable();
        let deepest_target = dominators.depth(target);
        let mut previous = None;
        for &source_position in &self.sources {
            let source = dominators.block_at(source_position);
            let shared = previous.and_then(|other| dominators.common_dominator(source, other));
            let highest = shared.map_or(0, |block| dominators.depth(block) + 1).max(deepest_target);
            if highest <= dominators.depth(source) {
                let summary = Summary { highest, deepest_target };
                self.edges.push(JoinEdge { source_position, target, summary });
            }
            previous = Some(source);
        }
    }

    /// Gives `found` the frontier of `block` from `min_depth` down, until it returns false.
    ///
    /// The edges found are out of the tree until [`restore`](Self::restore), so that iterating
    /// over nested blocks does not meet them again.
    pub(crate) fn take_frontier(
        &mut self,
        dominators: &Dominators,
        block: Block,
        min_depth: u32,
        mut found: impl FnMut(Block) -> bool,
    ) {
        let (leaves, subtree) = (self.edges.len(), dominators.subtree(block));
        let [mut low, mut high] = [subtree.start, subtree.end]
            .map(|bound| leaves + self.edges.partition_point(|edge| edge.source_position < bound));
        self.stack.clear();
        while low < high {
            self.stack.extend((low % 2 == 1).then_some(low));
            self.stack.extend((high % 2 == 1).then_some(high - 1));
            (low, high) = (low.div_ceil(2), high / 2);
        }
        let depth = dominators.depth(block);
        while let Some(node) = self.stack.pop() {
            let summary = self.summaries[node];
            if summary.highest > depth || summary.deepest_target < min_depth {
                continue;
            }
            if node < leaves {
                self.stack.extend([2 * node, 2 * node + 1]);
                continue;
            }
            self.taken.push(node);
            self.set(node, Summary::EMPTY);
            if !found(self.edges[node - leaves].target) {
                return;
            }
        }
    }

    pub(crate) fn restore(&mut self) {
        while let Some(node) = self.taken.pop() {
            self.set(node, self.edges[node - self.edges.len()].summary);
        }
    }

    fn set(&mut self, mut node: usize, mut summary: Summary) {
        while core::mem::replace(&mut self.summaries[node], summary) != summary && node > 1 {
            summary = summary.join(self.summaries[node ^ 1]);
            node /= 2;
        }
    }
}
