//! Divides one web into sets that can each live in one register.
//!
//! A *web* is a group of values that phis and copies connect, and they are its *members*. Members
//! that are known to be equal have the same *content*. A *tie* is a pair that must share a register.
//!
//! Two members *interfere* if they are live at the same point with different contents. An
//! [`Affinity`] is what it costs to give two members different registers. The coalescer starts with
//! each member in a set of its own. It takes the affinities heaviest first, and merges the two sets
//! of each, unless a member of one interferes with a member of the other.
//!
//! ```text
//! point    0  1  2  3  4  5  6      affinities
//! a        [-----)                  a, b: 16    merged
//! b              [--------)         b, c: 4     left, as b and c overlap
//! c                    [-----)      a, c: 1     left, as a is now in b's set
//! ```
//!
//! Most webs have no interference at all, and [`contested`] shows that in one sweep. For the others,
//! [`bundles`] takes some members together, and [`search`] chooses the order of merging. It asks
//! [`masks`] or [`trees`] what interferes.

mod bundles;
mod contested;
mod masks;
mod search;
mod trees;

use alloc::vec::Vec;

use crate::ids::{Bundle, Member};
use crate::range::LiveRange;

/// A web with more contested ranges than this is large: it is quicker to bundle its families.
const LARGE: usize = 128;

/// Two bundles, and what it costs to give them different registers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Affinity {
    /// The lower one first.
    pub ends: [Bundle; 2],
    pub weight: u64,
}

impl Affinity {
    pub fn new([a, b]: [Bundle; 2], weight: u64) -> Self {
        Self { ends: [a.min(b), a.max(b)], weight }
    }
}

/// Knows where the sets of one web are live. A set is named by one of its bundles, its root.
trait Interference {
    /// How many more orders of merging the search can afford to try.
    const ATTEMPTS: usize;
    /// How many affinities must be left between two sets to be worth an attempt.
    const SMALLEST_GROUP: usize;

    /// Makes each bundle a set of its own.
    fn separate(&mut self);

    /// Whether the sets with these roots interfere.
    fn interfere(&mut self, a: Bundle, b: Bundle) -> bool;

    /// Joins two sets that do not interfere. Returns the root that stays, then the one that goes.
    fn join(&mut self, a: Bundle, b: Bundle) -> [Bundle; 2];
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Coalescer {
    contested: contested::Contested,
    pub bundles: bundles::Bundles,
    ties: Vec<[Bundle; 2]>,
    search: search::Search,
    masks: masks::Masks,
    trees: trees::Trees,
}

impl Coalescer {
    /// Starts on a web, and says whether it is free of interference. If not, it is to be bundled and
    /// divided.
    ///
    /// `barriers` are made-up ranges that overlap for each pair that must never share. They start
    /// after all of `ranges`, and both are in the order of their starts.
    #[inline]
    pub fn fits_one_register(
        &mut self,
        ranges: &[LiveRange<Member>],
        barriers: &[LiveRange<Member>],
    ) -> bool {
        self.contested.find(ranges);
        self.contested.ranges.extend_from_slice(barriers);
        self.contested.ranges.is_empty()
    }

    pub fn is_large(&self) -> bool {
        self.contested.ranges.len() > LARGE
    }

    /// Forms the bundles, once their hosts and families are known.
    pub fn bundle(&mut self, ties: impl Iterator<Item = [Member; 2]> + Clone) {
        // A tie must not fail for the sake of the rest of a family.
        ties.clone().flatten().for_each(|member| self.bundles.break_family(member));
        self.bundles.form(&self.contested.ranges);
        self.ties.clear();
        self.ties.extend(ties.map(|tie| tie.map(|member| self.bundles.of(member))));
    }

    /// Divides the bundles, given their affinities with the heaviest first. Fails with the index
    /// of the first tie that cannot be met.
    pub fn divide(&mut self, affinities: &[Affinity]) -> Result<(), usize> {
        let (count, ranges) = (self.bundles.count(), &self.bundles.ranges);
        let web = &search::Problem { count, ties: &self.ties };
        if self.masks.load(count, ranges) {
            return self.search.run(&mut self.masks, web, affinities);
        }
        self.trees.load(count, ranges);
        self.search.run(&mut self.trees, web, affinities)
    }

    /// The same bundle for all the members of one set. Its number is below the count of members.
    #[inline]
    pub fn leader(&mut self, member: Member) -> Bundle {
        match self.contested.ranges.is_empty() {
            true => Bundle::new(0),
            false => self.search.best.root(self.bundles.of(member)),
        }
    }
}
