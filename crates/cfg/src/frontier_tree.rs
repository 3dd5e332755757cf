//! Frontiers without storing them, for graphs where their total size is quadratic.
//!
//! An edge puts its target in the frontier of its source, and of the source's dominators up to
//! some depth. With the edges sorted by their sources' preorder positions, the frontier of a block
//! is the edges in its subtree's range that reach up as far as the block. A segment tree finds
//! those in logarithmic time each.

use alloc::vec::Vec;

use phiweb_core::Block;

use crate::{Cfg, Dominators, refill};

#[derive(Clone, Debug, Default)]
pub(crate) struct FrontierTree {
    edges: Vec<JoinEdge>,
    /// Node `n` sums up nodes `2n` and `2n + 1`. Edge `e` is node `edges.len() + e`.
    summaries: Vec<Summary>,
    taken: Vec<usize>,
    stack: Vec<usize>,
    sources: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct JoinEdge {
    source_position: u32,
    target: Block,
    summary: Summary,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Summary {
    /// The depth of the highest block whose frontier one of these edges adds to.
    reach: u32,
    deepest_target: u32,
}

impl Summary {
    const EMPTY: Self = Self { reach: u32::MAX, deepest_target: 0 };

    fn join(self, other: Self) -> Self {
        let deepest_target = self.deepest_target.max(other.deepest_target);
        Self { reach: self.reach.min(other.reach), deepest_target }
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
        refill(&mut self.summaries, self.edges.len(), Summary::EMPTY);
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
        self.sources.extend(sources.map(|source| dominators.interval(source).start));
        self.sources.sort_unstable();
        let deepest_target = dominators.depth(target);
        let mut previous = None;
        for &source_position in &self.sources {
            let source = dominators.preorder()[source_position as usize];
            let shared = previous.and_then(|other| dominators.common_dominator(source, other));
            let reach = shared.map_or(0, |block| dominators.depth(block) + 1).max(deepest_target);
            if reach <= dominators.depth(source) {
                let summary = Summary { reach, deepest_target };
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
        let (leaves, interval) = (self.edges.len(), dominators.interval(block));
        let [mut low, mut high] = [interval.start, interval.end]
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
            if summary.reach > depth || summary.deepest_target < min_depth {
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
