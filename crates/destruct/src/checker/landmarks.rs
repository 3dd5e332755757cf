//! Lets the checker jump over the code in which a cell cannot change.
//!
//! A cell's landmarks are the entry, the blocks that write it, and their iterated frontier. At the
//! top of any other block, it holds what it held at the end of the nearest landmark that dominates.

use alloc::vec::Vec;

use hashbrown::HashMap;
use phiweb_cfg::{Cfg, Dominators, Frontiers};
use phiweb_core::Block;

use super::listing::{Cell, Listing};

pub(super) struct Landmarks {
    pub dominators: Dominators,
    frontiers: Frontiers,
    entry: Block,
    /// For each cell asked about: the nearest landmark from each dominator-preorder position on.
    runs: HashMap<Cell, Vec<(u32, Block)>>,
}

impl Landmarks {
    pub fn new(cfg: &Cfg) -> Self {
        let dominators = Dominators::new(cfg);
        let frontiers = Frontiers::new(cfg, &dominators);
        Self { dominators, frontiers, entry: cfg.entry(), runs: HashMap::new() }
    }

    /// The nearest landmark of `cell` that dominates `block`, which may be `block` itself.
    pub fn nearest(&mut self, listing: &Listing, cell: Cell, block: Block) -> Block {
        let interval = |block: Block| self.dominators.interval(block);
        let runs = self.runs.entry(cell).or_insert_with(|| {
            let mut blocks: Vec<_> = listing.writes(cell).iter().map(|write| write.block).collect();
            blocks.extend(self.frontiers.iterated(&self.dominators, blocks.clone()));
            blocks.sort_unstable_by_key(|&block| interval(block).start);
            let mut runs = Vec::from([(0, self.entry)]);
            let mut open = Vec::new();
            for next in blocks.into_iter().map(Some).chain([None]) {
                let start = next.map_or(u32::MAX, |block| interval(block).start);
                while let Some(closed) = open.pop_if(|block| interval(*block).end <= start) {
                    runs.push((interval(closed).end, *open.last().unwrap_or(&self.entry)));
                }
                open.extend(next);
                runs.extend(next.map(|block| (start, block)));
            }
            runs
        });
        runs[runs.partition_point(|run| run.0 <= interval(block).start) - 1].1
    }
}
