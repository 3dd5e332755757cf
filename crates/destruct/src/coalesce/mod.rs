//! Divides one web into sets that can each live in one register.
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
//! [`search`] chooses the order of merging, and asks [`masks`] or [`trees`] what interferes.

mod contested;
mod masks;
mod search;
mod trees;

use alloc::vec::Vec;

use crate::ids::Member;
use crate::range::LiveRange;

/// Two members, and what it costs to give them different registers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Affinity {
    /// The lower one first.
    pub members: [Member; 2],
    pub weight: u64,
}

impl Affinity {
    pub fn new([a, b]: [Member; 2], weight: u64) -> Self {
        Self { members: [a.min(b), a.max(b)], weight }
    }
}

/// Knows where the sets of one web are live. A set is named by one of its members, its root.
trait Interference {
    /// How many more orders of merging the search can afford to try.
    const ATTEMPTS: usize;
    /// How many affinities must be left between two sets to be worth an attempt.
    const SMALLEST_GROUP: usize;

    /// Makes each of `count` members a set of its own.
    fn separate(&mut self, count: usize, ranges: &[LiveRange<Member>]);

    /// Whether the sets with these roots interfere.
    fn interfere(&mut self, a: Member, b: Member) -> bool;

    /// Joins two sets that do not interfere. Returns the root that stays, then the one that goes.
    fn join(&mut self, a: Member, b: Member) -> [Member; 2];
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Coalescer {
    contested: contested::Contested,
    ties: Vec<[Member; 2]>,
    search: search::Search,
    masks: masks::Masks,
    trees: trees::Trees,
}

impl Coalescer {
    /// Starts on a web, and says whether it is free of interference. If not, [`divide`] comes next.
    /// `ranges` and then `barriers` are in the order of their starts.
    ///
    /// [`divide`]: Self::divide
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

    /// Divides the web's `count` members, given its affinities with the heaviest first. Fails with
    /// the position of the first pair in `ties` that cannot share.
    pub fn divide(
        &mut self,
        count: usize,
        ties: impl Iterator<Item = [Member; 2]>,
        affinities: &[Affinity],
    ) -> Result<(), usize> {
        self.ties.clear();
        self.ties.extend(ties);
        let web = &search::Problem { count, ranges: &self.contested.ranges, ties: &self.ties };
        match self.masks.load(count, web.ranges) {
            true => self.search.run(&mut self.masks, web, affinities),
            false => self.search.run(&mut self.trees, web, affinities),
        }
    }

    /// The same member for all those of one set.
    #[inline]
    pub fn leader(&mut self, member: Member) -> Member {
        match self.contested.ranges.is_empty() {
            true => Member::new(0),
            false => self.search.best.root(member),
        }
    }
}
