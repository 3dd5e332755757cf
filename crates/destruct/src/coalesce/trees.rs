//! Interference in webs of any size: each set keeps its ranges in a search tree.
//!
//! A merge looks up the smaller set's ranges in the larger and moves them there, so no range moves
//! more than a logarithmic number of times, and no merge walks the larger set.

use alloc::collections::BTreeMap;

use hashbrown::HashSet;
use phiweb_core::tables::{IndexVec, refill};

use super::Interference;
use crate::ids::{Content, Member, Point};
use crate::range::LiveRange;

/// Disjoint ranges: by start, the end and the content.
#[derive(Clone, Debug, Default)]
struct Occupancy(BTreeMap<Point, (Point, Content)>);

impl Occupancy {
    /// The ranges that overlap `start..end`, last first.
    fn overlapping(
        &self,
        start: Point,
        end: Point,
    ) -> impl Iterator<Item = (Point, Point, Content)> {
        let earlier =
            self.0.range(..end).rev().map(|(&start, &(end, content))| (start, end, content));
        earlier.take_while(move |range| range.1 > start)
    }

    /// Adds a range, and joins it with those that it overlaps.
    fn insert(&mut self, mut start: Point, mut end: Point, content: Content) {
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
    sets: IndexVec<Member, Occupancy>,
    /// Roots that are known to interfere. Sets only grow, so that never changes.
    refused: HashSet<[Member; 2]>,
}

impl Trees {
    /// The root with more ranges, then the other.
    fn by_size(&self, a: Member, b: Member) -> [Member; 2] {
        let size = |root: Member| self.sets[root].0.len();
        if size(a) >= size(b) { [a, b] } else { [b, a] }
    }
}

impl Interference for Trees {
    const ATTEMPTS: usize = 6;
    const SMALLEST_GROUP: usize = 3;

    fn separate(&mut self, count: usize, ranges: &[LiveRange<Member>]) {
        refill(&mut self.sets, count, Occupancy::default());
        self.refused = HashSet::new();
        for range in ranges {
            self.sets[range.owner].insert(range.start, range.end, range.content);
        }
    }

    fn interfere(&mut self, a: Member, b: Member) -> bool {
        let [large, small] = self.by_size(a, b).map(|root| &self.sets[root]);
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

    fn join(&mut self, a: Member, b: Member) -> [Member; 2] {
        let [large, small] = self.by_size(a, b);
        for (start, (end, content)) in core::mem::take(&mut self.sets[small].0) {
            self.sets[large].insert(start, end, content);
        }
        [large, small]
    }
}
