//! The order of a function's blocks: each after its dominators, and each use after its definition.

use index_vec::IndexVec;
use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::Graph;
use phiweb_ir::{Block, Function, Inst, Op};

const UNPLACED: u32 = u32::MAX;

#[derive(Default)]
pub struct Order {
    pub blocks: Vec<Block>,
    positions: IndexVec<Block, u32>,
    reached: IndexVec<Block, bool>,
    cfg: Cfg,
    dominators: Dominators,
}

/// A function's graph in which a header leads first to its merge block and continue target. Reverse
/// postorder then puts them after the construct's body.
struct Structured<'a>(&'a Function);

impl Graph for Structured<'_> {
    fn block_bound(&self) -> usize {
        self.0.block_bound()
    }

    fn entry(&self) -> Block {
        self.0.entry()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let merge = self.0.merge(block).into_iter();
        let marked = merge.flat_map(|merge| [Some(merge.block()), merge.continue_target()]);
        marked.flatten().chain(self.0.successors(block).rev())
    }
}

impl Order {
    /// Keeps the function's own order if that is valid.
    pub fn compute(&mut self, function: &Function) {
        self.blocks.clear();
        self.blocks.extend(function.blocks());
        if self.blocks.len() == 1 {
            return;
        }
        if !self.is_valid(function) {
            self.cfg.compute(&Structured(function));
            self.follow_cfg(function);
            if !self.is_valid(function) {
                self.cfg.compute(function);
                self.follow_cfg(function);
                self.is_valid(function);
            }
        }
        if self.reached.iter().any(|&reached| !reached) {
            self.defer_early_readers(function);
        }
    }

    fn follow_cfg(&mut self, function: &Function) {
        self.blocks.clear();
        self.blocks.extend(self.cfg.postorder().iter().rev());
        self.blocks.extend(function.blocks().filter(|&block| !self.cfg.is_reachable(block)));
    }

    /// Also fills in the positions, and which blocks are reached.
    fn is_valid(&mut self, function: &Function) -> bool {
        self.positions.clear();
        self.positions.resize(function.block_bound(), UNPLACED);
        self.reached.clear();
        self.reached.resize(function.block_bound(), false);
        self.reached[function.entry()] = true;
        // If each block is reached through earlier ones alone, its dominators are among them.
        let mut is_evident = true;
        for (position, &block) in (0..).zip(&self.blocks) {
            self.positions[block] = position;
            if self.reached[block] {
                for target in function.successors(block) {
                    is_evident &= self.reached[target] | (self.positions[target] == UNPLACED);
                    self.reached[target] = true;
                }
            }
        }
        if is_evident {
            return true;
        }
        self.cfg.compute(function);
        self.dominators.compute(&self.cfg);
        self.cfg.blocks().iter().for_each(|&block| self.reached[block] = true);
        self.cfg.blocks().iter().all(|&block| {
            self.dominators.idom(block).is_none_or(|it| self.positions[it] < self.positions[block])
        })
    }

    /// Nothing dominates an unreachable block, so one may stand before a value that it reads. Those
    /// go last. What they still read too early is written as undefined.
    fn defer_early_readers(&mut self, function: &Function) {
        let mut deferred = Vec::new();
        self.blocks.retain(|&block| {
            let comes_later = |home: Block| self.positions[home] > self.positions[block];
            let is_early = !self.reached[block]
                && function
                    .insts(block)
                    .filter(|&inst| function.op(inst) != Op::Phi)
                    .flat_map(|inst| function.reads(inst))
                    .filter_map(|(_, read)| function.block_of(Inst::defining(read.value()?)))
                    .any(comes_later);
            if is_early {
                self.positions[block] = UNPLACED;
                deferred.push(block);
            }
            !is_early
        });
        self.blocks.extend(deferred);
    }
}
