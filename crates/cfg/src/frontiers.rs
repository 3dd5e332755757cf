//! Dominance frontiers and their iteration.
//!
//! The *frontier* of a block is where its dominance ends: the blocks that it does not strictly
//! dominate, but a predecessor of which it dominates. There, what it wrote meets what other paths
//! bring. A phi is a write too, so phis may be needed in the *iterated* frontier: the frontier, the
//! frontiers of those blocks, and so on.
//!
//! Frontiers are stored as lists (Cooper, Harvey and Kennedy, 2001) while those stay within a
//! constant factor of the graph's size, as in nearly all real code. Otherwise they are searched
//! for in a [`FrontierTree`]. Either way a query costs about as much as its answer.

use alloc::vec::Vec;

use phiweb_core::Block;
use phiweb_core::tables::{IndexVec, List, Lists, refill};

use crate::frontier_tree::FrontierTree;
use crate::window::Cycles;
use crate::{Cfg, Dominators, Position, Window};

/// Stored lists may hold this many entries for each block and edge.
const LIST_ENTRIES_PER_ITEM: usize = 4;

/// Answers frontier queries about the reachable blocks, in linear space.
///
/// Each query takes the [`Dominators`] that this was computed from, and gives each block once, in
/// no particular order. The entry counts as having one more predecessor, for first arrival.
#[derive(Clone, Debug, Default)]
pub struct Frontiers {
    nodes: IndexVec<Block, Node>,
    lists: Lists<Block>,
    /// Whether the lists grew too long, and were given up for `tree`.
    uses_tree: bool,
    tree: FrontierTree,
    cycles: Cycles,
    /// Counts the queries, so that none has to clear what the one before it found.
    query: u32,
    found: Vec<Block>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    frontier: List,
    /// The last query that found this block.
    found_by: u32,
}

impl Frontiers {
    /// Prepares for queries about `cfg`.
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut frontiers = Self::default();
        frontiers.compute(cfg, dominators);
        frontiers
    }

    /// [`new`](Self::new), in place.
    pub fn compute(&mut self, cfg: &Cfg, dominators: &Dominators) {
        refill(&mut self.nodes, cfg.block_bound(), Node::default());
        self.query = 0;
        self.lists.clear();
        self.cycles.clear();
        self.uses_tree = false;
        let budget = LIST_ENTRIES_PER_ITEM * (cfg.blocks().len() + cfg.edge_count());
        for (_, target) in cfg.joins() {
            let mut last_source = Position::new(0);
            for edge in
                cfg.predecessors(target).iter().filter(|e| dominators.is_reachable(e.from()))
            {
                last_source = last_source.max(dominators.position(edge.from()));
                if !self.uses_tree {
                    self.list_edge(dominators, edge.from(), target);
                    self.uses_tree = self.lists.item_count() > budget;
                }
            }
            self.cycles.add_join(dominators.position(target), last_source);
        }
        if self.uses_tree {
            self.tree.compute(cfg, dominators);
        }
    }

    /// Puts `target` in the frontier of `source` and of its dominators, up to but not including
    /// the one that strictly dominates `target`.
    #[inline]
    fn list_edge(&mut self, dominators: &Dominators, source: Block, target: Block) {
        let mut block = source;
        for _ in dominators.depth(target)..dominators.depth(source) + 1 {
            let frontier = &mut self.nodes[block].frontier;
            // An earlier edge into `target` has been here, and so above here too.
            if self.lists.first(*frontier) == Some(target) {
                return;
            }
            self.lists.push(frontier, target);
            block = dominators.idom(block).unwrap_or(block);
        }
    }

    /// The blocks that `block` does not strictly dominate, but a predecessor of which it dominates.
    pub fn frontier(&mut self, dominators: &Dominators, block: Block) -> &[Block] {
        self.begin_query();
        self.add_frontier(dominators, block, Window::ALL, usize::MAX);
        &self.found
    }

    /// The iterated frontier: where a variable that is written in `blocks` may need a phi.
    pub fn iterated(
        &mut self,
        dominators: &Dominators,
        blocks: impl IntoIterator<Item = Block>,
    ) -> &[Block] {
        self.iterated_within(dominators, blocks, Window::ALL, usize::MAX);
        &self.found
    }

    /// A part of the iterated frontier that has all of it that lies in `window`.
    ///
    /// Gives up, with `None`, on finding more than `limit` blocks.
    #[inline]
    pub fn iterated_within(
        &mut self,
        dominators: &Dominators,
        blocks: impl IntoIterator<Item = Block>,
        mut window: Window,
        limit: usize,
    ) -> Option<&[Block]> {
        if window != Window::ALL {
            window = self.cycles.close(dominators, window);
        }
        self.begin_query();
        for block in blocks {
            self.add_frontier(dominators, block, window, limit);
        }
        let mut next = 0;
        while next < self.found.len() && self.found.len() <= limit {
            self.add_frontier(dominators, self.found[next], window, limit);
            next += 1;
        }
        (self.found.len() <= limit).then_some(&self.found)
    }

    #[inline]
    fn begin_query(&mut self) {
        self.found.clear();
        if self.query == u32::MAX {
            self.nodes.iter_mut().for_each(|node| node.found_by = 0);
            self.query = 0;
        }
        self.query += 1;
        if self.uses_tree {
            self.tree.restore();
        }
    }

    #[inline]
    fn add_frontier(
        &mut self,
        dominators: &Dominators,
        block: Block,
        window: Window,
        limit: usize,
    ) {
        let mut frontier = self.nodes[block].frontier;
        let Self { nodes, found, query, .. } = self;
        let mut add = |target: Block| {
            if core::mem::replace(&mut nodes[target].found_by, *query) != *query
                && dominators.depth(target) >= window.min_depth
                && dominators.position(target) <= window.last_position
            {
                found.push(target);
            }
            found.len() <= limit
        };
        if self.uses_tree {
            return self.tree.take_frontier(dominators, block, window.min_depth, add);
        }
        while self.lists.pop(&mut frontier).is_some_and(&mut add) {}
    }
}
