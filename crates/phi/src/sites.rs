//! For each variable, the blocks where it may get a new value, and the nearest one above any block.
//!
//! A site covers its subtree's interval of the dominator preorder. Those intervals nest, so they
//! cut the order into stretches that each have one innermost site, found by binary search.

use alloc::vec::Vec;
use core::ops::Range;

use phiweb_cfg::Dominators;
use phiweb_core::Block;

use crate::{Definition, NONE};

/// A block that writes a variable, or where its values may merge, or both.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub block: Block,
    position: u32,
    end: u32,
    /// The nearest site above, or `NONE`.
    pub parent: u32,
    pub merges: bool,
    /// The phi at its top, once that is made, or `NONE`.
    pub phi: u32,
    /// The latest write recorded in it.
    pub written: Option<Definition>,
}

impl Site {
    #[inline]
    pub fn new(
        dominators: &Dominators,
        block: Block,
        merges: bool,
        written: Option<Definition>,
    ) -> Self {
        let Range { start: position, end } = dominators.interval(block);
        Self { block, position, end, parent: NONE, merges, phi: NONE, written }
    }
}

#[derive(Clone, Copy, Debug)]
struct Stretch {
    start: u32,
    site: u32,
}

/// One variable's part of the [`Sites`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Table {
    first_site: u32,
    site_count: u32,
    first_stretch: u32,
    stretch_count: u32,
}

impl Table {
    pub fn sites(self) -> Range<usize> {
        self.first_site as usize..(self.first_site + self.site_count) as usize
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Sites {
    pub all: Vec<Site>,
    stretches: Vec<Stretch>,
}

impl Sites {
    pub fn clear(&mut self) {
        self.all.clear();
        self.stretches.clear();
    }

    /// Makes a table of the sites from `first` on, which may be in any order and repeat a block.
    pub fn index_from(&mut self, first: usize) -> Table {
        self.all[first..].sort_unstable_by_key(|site| site.position);
        let first_stretch = self.stretches.len();
        let (mut open, mut kept) = (NONE, first);
        for index in first..self.all.len() {
            let site = self.all[index];
            if let Some(same) = self.all.get_mut(open as usize).filter(|s| s.block == site.block) {
                same.merges |= site.merges;
                same.phi = same.phi.min(site.phi);
                same.written = same.written.or(site.written);
                continue;
            }
            let parent = self.close_before(open, site.position);
            self.all[kept] = Site { parent, ..site };
            open = kept as u32;
            kept += 1;
            self.stretches.push(Stretch { start: site.position, site: open });
        }
        self.close_before(open, NONE);
        self.all.truncate(kept);
        Table {
            first_site: first as u32,
            site_count: (kept - first) as u32,
            first_stretch: first_stretch as u32,
            stretch_count: (self.stretches.len() - first_stretch) as u32,
        }
    }

    /// Ends the open sites that do not reach `position`, and gives the innermost one that does.
    #[inline]
    fn close_before(&mut self, mut open: u32, position: u32) -> u32 {
        while let Some(site) = self.all.get(open as usize).filter(|site| site.end <= position) {
            open = site.parent;
            if site.end < position {
                self.stretches.push(Stretch { start: site.end, site: open });
            }
        }
        open
    }

    /// The innermost site that dominates the block at `position`, or `NONE`.
    #[inline]
    pub fn innermost(&self, table: Table, position: u32) -> u32 {
        let first = table.first_stretch as usize;
        let stretches = &self.stretches[first..first + table.stretch_count as usize];
        let begun = stretches.partition_point(|stretch| stretch.start <= position);
        stretches[..begun].last().map_or(NONE, |stretch| stretch.site)
    }
}
