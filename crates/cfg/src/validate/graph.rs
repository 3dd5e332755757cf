//! The rules of [`Graph`] and [`Program`], and a copy of the graph that is safe to analyse.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use phiweb_core::tables::{Groups, indices};
use phiweb_core::{Block, Graph, Program};

use super::error::{AdapterError, Mistake, checked_bound};
use crate::{Cfg, Dominators};

/// A graph that keeps the rules. Its methods take the caller's ids, and any id is safe to give.
pub(super) struct ValidGraph {
    /// In the order of [`Program::blocks`].
    pub blocks: Vec<Block>,
    pub entry: Block,
    bound: usize,
    /// The place of each block in `blocks`, which is its id in `cfg`.
    dense_ids: BTreeMap<Block, Block>,
    cfg: Cfg,
    dominators: Dominators,
    /// Every edge as its two ends, sorted.
    edges: Vec<(Block, Block)>,
}

/// The caller's graph under ids with no holes.
struct DenseGraph {
    count: usize,
    entry: Block,
    successors: Groups<Block, Block>,
}

impl Graph for DenseGraph {
    fn block_bound(&self) -> usize {
        self.count
    }

    fn entry(&self) -> Block {
        self.entry
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.successors.get(block).iter().copied()
    }
}

impl Program for DenseGraph {
    fn blocks(&self) -> impl Iterator<Item = Block> {
        indices(self.count)
    }
}

impl ValidGraph {
    pub fn new(program: &impl Program) -> Result<Self, AdapterError> {
        let mut graph = Self {
            blocks: Vec::new(),
            entry: program.entry(),
            bound: checked_bound(program.block_bound(), "Graph::block_bound")?,
            dense_ids: BTreeMap::new(),
            cfg: Cfg::default(),
            dominators: Dominators::default(),
            edges: Vec::new(),
        };
        for block in program.blocks() {
            graph.list(block).map_err(|mistake| mistake.at(block, "Program::blocks"))?;
        }
        let entry = graph.dense_id(graph.entry).map_err(|m| m.at(graph.entry, "Graph::entry"))?;
        let mut successors = Groups::default();
        for (from, &block) in indices(graph.blocks.len()).zip(&graph.blocks) {
            for target in program.successors(block) {
                let to = graph.dense_id(target).map_err(|m| m.at(block, "Graph::successors"))?;
                successors.push(from, to);
                graph.edges.push((block, target));
            }
        }
        successors.sort(graph.blocks.len());
        graph.edges.sort_unstable();
        graph.cfg.compute_program(&DenseGraph { count: graph.blocks.len(), entry, successors });
        graph.dominators.compute(&graph.cfg);
        Ok(graph)
    }

    fn list(&mut self, block: Block) -> Result<(), Mistake> {
        self.check_bound(block)?;
        if self.dense_ids.insert(block, Block::new(self.blocks.len())).is_some() {
            return Err(Mistake::ListedTwice(block));
        }
        self.blocks.push(block);
        Ok(())
    }

    pub fn check_bound(&self, block: Block) -> Result<(), Mistake> {
        if block < self.bound { Ok(()) } else { Err(Mistake::BlockBeyondBound(block, self.bound)) }
    }

    fn dense_id(&self, block: Block) -> Result<Block, Mistake> {
        self.check_bound(block)?;
        self.dense_ids.get(&block).copied().ok_or(Mistake::NotListed(block))
    }

    pub fn check_edge(&self, from: Block, to: Block) -> Result<(), Mistake> {
        self.check_bound(from)?;
        self.edges.binary_search(&(from, to)).map(drop).map_err(|_| Mistake::NotAPredecessor(from))
    }

    pub fn successor_count(&self, block: Block) -> usize {
        self.dense_id(block).map_or(0, |id| self.cfg.successors(id).len())
    }

    /// The block that the edge in `slot` of `block` enters.
    pub fn target(&self, block: Block, slot: usize) -> Result<Block, Mistake> {
        let targets = self.cfg.successors(self.dense_id(block)?);
        let target = targets.get(slot).ok_or(Mistake::NoSuchSlot { slot, count: targets.len() })?;
        Ok(self.blocks[target.index()])
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.dense_id(block).is_ok_and(|id| self.cfg.is_reachable(id))
    }

    pub fn dominates(&self, a: Block, b: Block) -> bool {
        matches!([a, b].map(|block| self.dense_id(block)), [Ok(a), Ok(b)] if self.dominators.dominates(a, b))
    }

    /// Whether every path to `later` passes `earlier` first. That is so if no path leads there.
    pub fn precedes(&self, earlier: Moment, later: Moment) -> bool {
        let precedes = match earlier.block == later.block {
            true => earlier.call < later.call,
            false => self.dominates(earlier.block, later.block),
        };
        precedes || !self.is_reachable(later.block)
    }
}

/// When something happens: in which block, and in which of the visitor's calls, counted from 1.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub block: Block,
    pub call: usize,
}

impl Moment {
    /// Before all that `block` holds.
    pub fn start_of(block: Block) -> Self {
        Self { block, call: 0 }
    }

    /// After all that `block` holds.
    pub fn end_of(block: Block) -> Self {
        Self { block, call: usize::MAX }
    }
}
