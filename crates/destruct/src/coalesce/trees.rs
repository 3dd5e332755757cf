//! Interference in webs of any size: each set keeps its ranges in a search tree.
//!
//! A merge looks up the smaller set's ranges in the larger and moves them there, so no range moves
//! more than a logarithmic number of times, and no merge walks the larger set.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use hashbrown::HashSet;

use super::{Interference, Range};
use crate::tables::refill;

/// Disjoint ranges: by start, the end and the content.
#[derive(Clone, Debug, Default)]
struct Occupancy(BTreeMap<u32, (u32, u32)>);

impl Occupancy {
    /// The ranges that overlap `start..end`, last first.
    fn overlapping(&self, start: u32, end: u32) -> impl Iterator<Item = (u32, u32, u32)> {
        let earlier =
            self.0.range(..end).rev().map(|(&start, &(end, content))| (start, end, content));
        earlier.take_while(move |range| range.1 > start)
    }

    /// Adds a range, and joins it with those that it overlaps.
    fn insert(&mut self, mut start: u32, mut end: u32, content: u32) {
        loop {
            let Some(other) = self.overlapping(start, end).next() else { break };
            self.0.remove(&other.0);
            (start, end) = (start.min(other.0), end.max(other.1));
        }
        self.0.insert(start, (end, content));
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Trees {
    /// By root.
    sets: Vec<Occupancy>,
    /// Roots that are known to interfere. Sets only grow, so that never changes.
    refused: HashSet<[u32; 2]>,
}

impl Trees {
    /// The root with more ranges, then the other.
    fn by_size(&self, a: u32, b: u32) -> [u32; 2] {
        let size = |root: u32| self.sets[root as usize].0.len();
        if size(a) >= size(b) { [a, b] } else { [b, a] }
    }
}

impl Interference for Trees {
    const ATTEMPTS: usize = 6;
    const SMALLEST_GROUP: usize = 3;

    fn separate(&mut self, count: usize, ranges: &[Range]) {
        refill(&mut self.sets, count, Occupancy::default());
        self.refused = HashSet::new();
        for range in ranges {
            self.sets[range.node as usize].insert(range.start, range.end, range.content);
        }
    }

    fn interfere(&mut self, a: u32, b: u32) -> bool {
        let [large, small] = self.by_size(a, b).map(|root| &self.sets[root as usize]);
        let (pair, is_costly) = ([a.min(b), a.max(b)], small.0.len() > 4);
        if is_costly && self.refused.contains(&pair) {
            return true;
        }
        let interferes = small.0.iter().any(|(&start, &(end, content))| {
            large.overlapping(start, end).any(|other| other.2 != content)
        });
        if interferes && is_costly {
            self.refused.insert(pair);
        }
        interferes
    }

    fn join(&mut self, a: u32, b: u32) -> [u32; 2] {
        let [large, small] = self.by_size(a, b);
        for (start, (end, content)) in core::mem::take(&mut self.sets[small as usize].0) {
            self.sets[large as usize].insert(start, end, content);
        }
        [large, small]
    }
}
