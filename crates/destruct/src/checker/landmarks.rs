//! Lets the checker jump over the code in which a cell cannot change.
//!
//! A cell's landmarks are the entry, the blocks that write it, and their iterated frontier. At the
//! top of any other block, it holds what it held at the end of the nearest landmark that dominates.

use alloc::vec::Vec;

use hashbrown::HashMap;
use phiweb_cfg::{Cfg, Dominators, Frontiers, Window};
use phiweb_core::Block;

use super::listing::{Cell, Listing};

pub(super) struct Landmarks {
    pub dominators: Dominators,
    frontiers: Frontiers,
    entry: Block,
    /// For each cell asked about.
    known: HashMap<Cell, Known>,
}

/// A cell's landmarks from some depth down. In a deep nest, all of them would take quadratic room.
struct Known {
    min_depth: u32,
    /// The depth first asked for. The stretch above it doubles as it grows.
    first_depth: u32,
    /// The nearest landmark from each dominator-preorder position on.
    runs: Vec<(u32, Block)>,
}

impl Landmarks {
    pub fn new(cfg: &Cfg) -> Self {
        let dominators = Dominators::new(cfg);
        let frontiers = Frontiers::new(cfg, &dominators);
        Self { dominators, frontiers, entry: cfg.entry(), known: HashMap::new() }
    }

    /// The nearest landmark of `cell` that dominates `block`, which may be `block` itself. One that
    /// is less deep than `min_depth` in the dominator tree may be passed over.
    pub fn nearest(
        &mut self,
        listing: &Listing,
        cell: Cell,
        block: Block,
        min_depth: u32,
    ) -> Block {
        let known = self.known.get(&cell);
        if known.is_none_or(|known| known.min_depth > min_depth) {
            let first_depth = known.map_or(min_depth, |known| known.first_depth);
            let min_depth = min_depth.saturating_sub(first_depth - min_depth);
            let runs = self.runs(listing, cell, min_depth);
            self.known.insert(cell, Known { min_depth, first_depth, runs });
        }
        let (runs, position) = (&self.known[&cell].runs, self.dominators.interval(block).start);
        runs[runs.partition_point(|run| run.0 <= position) - 1].1
    }

    fn runs(&mut self, listing: &Listing, cell: Cell, min_depth: u32) -> Vec<(u32, Block)> {
        let interval = |block: Block| self.dominators.interval(block);
        let mut blocks: Vec<_> = listing.writes(cell).iter().map(|write| write.block).collect();
        let window = Window::new(min_depth, u32::MAX);
        let frontier =
            self.frontiers.iterated_within(&self.dominators, blocks.clone(), window, usize::MAX);
        blocks.extend(frontier.unwrap_or_default());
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
    }
}
