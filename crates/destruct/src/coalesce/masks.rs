//! Interference in webs with few contested nodes, as bit masks, and a search that this affords.
//!
//! Merging in order of weight can keep one costly copy out at the price of several cheaper ones.
//! So each copy that is left gets a turn at going first, and the cheaper outcome is kept.

use alloc::vec::Vec;

use super::{Affinity, Interference, Range};
use crate::tables::{Sets, refill};

/// How many other orders a web may try, which keeps the search linear.
const ATTEMPTS: usize = 48;

/// Each contested node has a bit.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mask {
    members: u64,
    enemies: u64,
}

/// By root.
impl Interference for Vec<Mask> {
    #[inline]
    fn merge_roots(&mut self, a: u32, b: u32) -> Option<[u32; 2]> {
        let (child, root) = (self[b as usize], &mut self[a as usize]);
        (root.members & child.enemies == 0).then(|| {
            root.members |= child.members;
            root.enemies |= child.enemies;
            [a, b]
        })
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Search {
    /// The sets before any optional merge.
    initial: Vec<Mask>,
    /// The affinities between roots of those sets that do not interfere, costliest first.
    open: Vec<Affinity>,
    masks: Vec<Mask>,
    sets: Sets,
    /// Beside `open`: whether the best outcome so far merges it, and whether the latest does.
    best: Vec<bool>,
    latest: Vec<bool>,
}

impl Search {
    /// Takes ranges sorted by start. Returns the masks, unless there are too many contested nodes.
    pub fn load(&mut self, count: usize, ranges: &[Range]) -> Option<&mut Vec<Mask>> {
        let masks = &mut self.initial;
        refill(masks, count, Mask::default());
        let mut bits = 0..u64::BITS;
        for range in ranges {
            if masks[range.node as usize].members == 0 {
                masks[range.node as usize].members = 1 << bits.next()?;
            }
        }
        for (index, a) in ranges.iter().enumerate() {
            for b in ranges[index + 1..].iter().take_while(|b| b.start < a.end) {
                if a.content != b.content {
                    masks[a.node as usize].enemies |= masks[b.node as usize].members;
                    masks[b.node as usize].enemies |= masks[a.node as usize].members;
                }
            }
        }
        Some(masks)
    }

    /// Merges `sets` along the cheapest choice of `affinities` that it finds.
    pub fn run(&mut self, sets: &mut Sets, affinities: &[Affinity]) {
        self.open.clear();
        self.open.extend(affinities.iter().filter_map(|&Affinity { nodes, weight }| {
            let [a, b] = nodes.map(|node| sets.root(node));
            let is_open = self.initial[a as usize].members & self.initial[b as usize].enemies == 0;
            is_open.then_some(Affinity { nodes: [a, b], weight })
        }));
        let count = self.open.len();
        refill(&mut self.best, count, false);
        let mut cost = self.attempt(None);
        core::mem::swap(&mut self.best, &mut self.latest);
        let (mut attempts, mut since_gain) = (0, 0);
        for first in (0..count).cycle() {
            if attempts == ATTEMPTS || since_gain >= 2 * count {
                break;
            }
            since_gain += 1;
            if !self.best[first] {
                attempts += 1;
                let new_cost = self.attempt(Some(first));
                if new_cost < cost {
                    since_gain = 0;
                }
                // An equal outcome is taken too: the next gain may be a step away from it.
                if new_cost <= cost {
                    cost = new_cost;
                    core::mem::swap(&mut self.best, &mut self.latest);
                }
            }
        }
        for (affinity, _) in self.open.iter().zip(&self.best).filter(|pair| *pair.1) {
            self.initial.merge(sets, affinity.nodes);
        }
    }

    /// Merges `first`, then what the best outcome merges, then the rest. Returns the weight and the
    /// number of the affinities that are left.
    fn attempt(&mut self, first: Option<usize>) -> (u128, usize) {
        self.masks.clone_from(&self.initial);
        self.sets.reset(self.masks.len());
        refill(&mut self.latest, self.open.len(), false);
        if let Some(first) = first {
            self.masks.merge(&mut self.sets, self.open[first].nodes);
        }
        let mut cost = (0, 0);
        for was_merged in [true, false] {
            for (index, affinity) in self.open.iter().enumerate() {
                if self.best[index] == was_merged {
                    self.latest[index] = self.masks.merge(&mut self.sets, affinity.nodes);
                    if !self.latest[index] {
                        cost = (cost.0 + u128::from(affinity.weight), cost.1 + 1);
                    }
                }
            }
        }
        cost
    }
}
