//! Dominance frontiers and their iteration.
//!
//! Frontiers are stored as lists (Cooper, Harvey and Kennedy, 2001) while those stay within a
//! constant factor of the graph's size, as in nearly all real code. Otherwise they are searched
//! for in a [`FrontierTree`]. Either way a query costs about as much as its answer.

use alloc::vec::Vec;

use phiweb_core::Block;

use crate::cuts::Cuts;
use crate::frontier_tree::FrontierTree;
use crate::{Cfg, Dominators, NONE, refill};

/// Stored lists may hold this many entries for each block and edge.
const LIST_ENTRIES_PER_ITEM: usize = 4;

/// Answers frontier queries about the reachable blocks, in linear space.
///
/// Each query takes the [`Dominators`] that this was computed from, and gives each block once, in
/// no particular order. The entry counts as having one more predecessor, for first arrival.
#[derive(Clone, Debug, Default)]
pub struct Frontiers {
    nodes: Vec<Node>,
    links: Vec<Link>,
    uses_tree: bool,
    tree: FrontierTree,
    cuts: Cuts,
    query: u32,
    found: Vec<Block>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    first_link: u32,
    /// The last query that found this block.
    found_by: u32,
}

#[derive(Clone, Copy, Debug)]
struct Link {
    target: Block,
    next: u32,
}

/// The part of an iterated frontier that a caller needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    min_depth: u32,
    last_position: u32,
}

impl Window {
    /// Every block.
    pub const ALL: Self = Self::new(0, u32::MAX);

    /// The blocks with at least this [`Dominators::depth`], up to and including this position of
    /// [`Dominators::preorder`].
    #[inline]
    pub const fn new(min_depth: u32, last_position: u32) -> Self {
        Self { min_depth, last_position }
    }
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
        refill(&mut self.nodes, cfg.block_bound(), Node { first_link: NONE, found_by: 0 });
        self.query = 0;
        self.links.clear();
        self.cuts.clear();
        self.uses_tree = false;
        let budget = LIST_ENTRIES_PER_ITEM * (cfg.blocks().len() + cfg.edge_count());
        for (_, target) in cfg.joins() {
            let mut last_source = 0;
            for edge in
                cfg.predecessors(target).iter().filter(|e| dominators.is_reachable(e.from()))
            {
                last_source = last_source.max(dominators.interval(edge.from()).start);
                if !self.uses_tree {
                    self.list_edge(dominators, edge.from(), target);
                    self.uses_tree = self.links.len() > budget;
                }
            }
            self.cuts.add_join(dominators.interval(target).start, last_source);
        }
        if self.uses_tree {
            self.tree.compute(cfg, dominators);
        }
    }

    #[inline]
    fn list_edge(&mut self, dominators: &Dominators, source: Block, target: Block) {
        let stop = dominators.idom(target);
        let mut runner = Some(source);
        while let Some(block) = runner.filter(|_| runner != stop) {
            let first = &mut self.nodes[block.index()].first_link;
            if self.links.get(*first as usize).is_some_and(|link| link.target == target) {
                return;
            }
            let next = core::mem::replace(first, self.links.len() as u32);
            self.links.push(Link { target, next });
            runner = dominators.idom(block);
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
        // Iteration never goes deeper in the tree, and goes back in the order only along cycles.
        if window.last_position != u32::MAX {
            window.last_position =
                self.cuts.first(dominators, window.last_position, window.min_depth);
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
        let mut link = self.nodes[block.index()].first_link;
        let Self { nodes, found, query, .. } = self;
        let mut add = |target: Block| {
            if core::mem::replace(&mut nodes[target.index()].found_by, *query) != *query
                && dominators.depth(target) >= window.min_depth
                && dominators.interval(target).start <= window.last_position
            {
                found.push(target);
            }
            found.len() <= limit
        };
        if self.uses_tree {
            return self.tree.take_frontier(dominators, block, window.min_depth, add);
        }
        while let Some(&Link { target, next }) = self.links.get(link as usize) {
            link = if add(target) { next } else { NONE };
        }
    }
}
