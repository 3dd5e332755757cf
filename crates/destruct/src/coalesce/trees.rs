//! Interference in webs of any size. A set has the ranges of its root, in a sorted list that serves
//! every attempt, and those that it has taken in, in a search tree.
//!
//! A merge looks up the smaller set's ranges in the larger and moves them there, so no range moves
//! more than a logarithmic number of times, and no merge walks the larger set.

use alloc::collections::BTreeMap;

use hashbrown::HashSet;
use phiweb_core::tables::{Groups, IndexVec};

use super::Interference;
use crate::ids::{Bundle, Point};
use crate::range::LiveRange;

type Range = LiveRange<()>;

/// Disjoint ranges, by start.
type Tree = BTreeMap<Point, Range>;

/// A pair of sets is remembered as refused only if the smaller has more ranges than this.
const CHEAP_TO_ASK_AGAIN: usize = 4;

#[derive(Clone, Debug, Default)]
pub(super) struct Trees {
    own: Groups<Bundle, Range>,
    /// By root.
    taken_in: IndexVec<Bundle, Tree>,
    /// Roots that are known to interfere. Sets only grow, so that never changes.
    refused: HashSet<[Bundle; 2]>,
}

impl Trees {
    /// Takes ranges in the order of their starts.
    pub fn load(&mut self, count: usize, ranges: &[LiveRange<Bundle>]) {
        self.own.clear();
        self.own.extend(ranges.iter().map(|range| (range.owner, range.owned_by(()))));
        self.own.sort(count);
        self.taken_in.resize(count, Tree::new());
    }

    fn size(&self, root: Bundle) -> usize {
        self.own.get(root).len() + self.taken_in[root].len()
    }

    /// The root with more ranges, then the other.
    fn by_size(&self, a: Bundle, b: Bundle) -> [Bundle; 2] {
        if self.size(a) >= self.size(b) { [a, b] } else { [b, a] }
    }

    /// Whether the set holds another content somewhere in `range`.
    fn clashes(&self, root: Bundle, range: &Range) -> bool {
        let own = self.own.get(root);
        let own = &own[..own.partition_point(|other| other.start < range.end)];
        let taken_in = self.taken_in[root].range(..range.end).map(|(_, other)| other);
        let differs = |other: &Range| other.content != range.content;
        overlapping(own.iter(), range).any(differs) || overlapping(taken_in, range).any(differs)
    }
}

/// Of the disjoint and sorted ranges that start before the end of `range`, those that overlap it.
fn overlapping<'a>(
    earlier: impl DoubleEndedIterator<Item = &'a Range>,
    range: &Range,
) -> impl Iterator<Item = &'a Range> {
    earlier.rev().take_while(|other| other.end > range.start)
}

/// Adds `range`, and joins it with those that it overlaps.
fn insert(tree: &mut Tree, mut range: Range) {
    while let Some((_, &other)) = tree.range(..range.end).next_back()
        && other.end > range.start
    {
        tree.remove(&other.start);
        (range.start, range.end) = (range.start.min(other.start), range.end.max(other.end));
    }
    tree.insert(range.start, range);
}

impl Interference for Trees {
    const ATTEMPTS: usize = 6;
    const SMALLEST_GROUP: usize = 3;

    fn separate(&mut self) {
        self.taken_in.iter_mut().for_each(Tree::clear);
        self.refused = HashSet::new();
    }

    fn interfere(&mut self, a: Bundle, b: Bundle) -> bool {
        let [large, small] = self.by_size(a, b);
        let (pair, is_costly) = ([a.min(b), a.max(b)], self.size(small) > CHEAP_TO_ASK_AGAIN);
        if is_costly && self.refused.contains(&pair) {
            return true;
        }
        let mut ranges = self.own.get(small).iter().chain(self.taken_in[small].values());
        let interferes = ranges.any(|range| self.clashes(large, range));
        if interferes && is_costly {
            self.refused.insert(pair);
        }
        interferes
    }

    fn join(&mut self, a: Bundle, b: Bundle) -> [Bundle; 2] {
        let [large, small] = self.by_size(a, b);
        let taken_in = core::mem::take(&mut self.taken_in[small]);
        for &range in self.own.get(small).iter().chain(taken_in.values()) {
            insert(&mut self.taken_in[large], range);
        }
        [large, small]
    }
}
