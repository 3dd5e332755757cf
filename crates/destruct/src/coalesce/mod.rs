//! Divides one web into sets that can each live in one register.
//!
//! Two nodes interfere if their live ranges overlap with different contents. Most webs have no such
//! overlap and are done after one sweep. In the others, only the ranges that take part in one are
//! kept, and sets are merged along the copies, costliest first, wherever they do not interfere.

mod masks;
mod search;
mod trees;

use alloc::vec::Vec;
use core::cmp::Reverse;

use crate::tables::{Sets, refill};

/// Half-open points at which a node holds `content`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Range {
    pub start: u32,
    pub end: u32,
    pub node: u32,
    pub content: u32,
}

/// Two nodes, and what it costs to give them different registers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Affinity {
    nodes: [u32; 2],
    weight: u64,
}

impl Affinity {
    pub fn new([a, b]: [u32; 2], weight: u64) -> Self {
        Self { nodes: [a.min(b), a.max(b)], weight }
    }
}

/// What the sets of one web occupy. Sets are named by their roots.
trait Interference {
    /// How many more orders the search can afford to try.
    const ATTEMPTS: usize;
    /// How many copies must be left between two sets to be worth an attempt.
    const SMALLEST_GROUP: usize;

    /// Makes each of `count` nodes a set of its own.
    fn separate(&mut self, count: usize, ranges: &[Range]);

    fn interfere(&mut self, a: u32, b: u32) -> bool;

    /// Returns the root that stays and the one that goes.
    fn join(&mut self, a: u32, b: u32) -> [u32; 2];

    /// Joins the sets of two nodes unless they interfere. Returns whether they are now one.
    #[inline]
    fn merge(&mut self, sets: &mut Sets, nodes: [u32; 2]) -> bool {
        let (a, b) = (sets.root(nodes[0]), sets.root(nodes[1]));
        if a != b {
            if self.interfere(a, b) {
                return false;
            }
            let [root, child] = self.join(a, b);
            sets.link(root, child);
        }
        true
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Coalescer {
    /// The web's live ranges, for the caller to fill.
    pub ranges: Vec<Range>,
    /// The web's affinities, likewise.
    pub affinities: Vec<Affinity>,
    contested: Vec<bool>,
    ties: Vec<[u32; 2]>,
    search: search::Search,
    masks: masks::Masks,
    trees: trees::Trees,
}

impl Coalescer {
    /// Sorts the ranges and drops those that overlap no other content. Returns whether any is left.
    pub fn keep_contested_ranges(&mut self) -> bool {
        self.ranges.sort_unstable_by_key(|range| range.start);
        let mut reach = Furthest::default();
        let mut overlaps_earlier = |range: &Range| {
            let overlaps = reach.without(range.content) > range.start;
            reach.add(range.end, range.content);
            overlaps
        };
        let Some(first) = self.ranges.iter().position(&mut overlaps_earlier) else { return false };
        refill(&mut self.contested, first, false);
        self.contested.push(true);
        self.contested.extend(self.ranges[first + 1..].iter().map(overlaps_earlier));
        // The same from the other side, with the points inverted.
        let mut reach = Furthest::default();
        for (range, contested) in self.ranges.iter().zip(&mut self.contested).rev() {
            *contested |= reach.without(range.content) > !range.end;
            reach.add(!range.start, range.content);
        }
        let mut contested = self.contested.iter();
        self.ranges.retain(|_| contested.next() == Some(&true));
        true
    }

    /// Divides nodes `0..count`. Fails with the index of a pair in `ties` that cannot share.
    pub fn run(&mut self, count: usize, ties: impl Iterator<Item = [u32; 2]>) -> Result<(), usize> {
        self.affinities.sort_unstable_by_key(|affinity| affinity.nodes);
        self.affinities.dedup_by(|later, earlier| {
            let same = later.nodes == earlier.nodes;
            if same {
                earlier.weight = earlier.weight.saturating_add(later.weight);
            }
            same
        });
        self.affinities.sort_unstable_by_key(|affinity| (Reverse(affinity.weight), affinity.nodes));
        self.ties.clear();
        self.ties.extend(ties);
        let Self { ranges, ties, affinities, .. } = self;
        let web = &mut search::Web { count, ranges, ties, affinities };
        match self.masks.load(count, web.ranges) {
            true => self.search.run(&mut self.masks, web),
            false => self.search.run(&mut self.trees, web),
        }
    }

    /// After [`run`](Self::run): the same node for all the members of a set.
    pub fn leader(&mut self, node: u32) -> u32 {
        self.search.best.root(node)
    }
}

/// The furthest point seen so far, and the furthest with any other content than that one's.
#[derive(Default)]
struct Furthest {
    point: u32,
    content: u32,
    runner_up: u32,
}

impl Furthest {
    fn without(&self, content: u32) -> u32 {
        if content == self.content { self.runner_up } else { self.point }
    }

    fn add(&mut self, point: u32, content: u32) {
        if point > self.point {
            *self = Self { point, content, runner_up: self.without(content) };
        } else if content != self.content {
            self.runner_up = self.runner_up.max(point);
        }
    }
}
