//! Divides one web into sets that can each live in one register.
//!
//! Two nodes interfere if their live ranges overlap with different contents. Most webs have no such
//! overlap and are done after one sweep. In the others, only the ranges that take part in one are
//! kept, and sets are merged along the copies, costliest first, wherever they do not interfere.

mod masks;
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

/// Merges sets, named by their roots, unless they interfere.
trait Interference {
    /// Returns the root that stays and the one that goes, or `None` if the sets interfere.
    fn merge_roots(&mut self, a: u32, b: u32) -> Option<[u32; 2]>;

    /// Returns whether the two nodes are now in one set.
    #[inline]
    fn merge(&mut self, sets: &mut Sets, nodes: [u32; 2]) -> bool {
        let (a, b) = (sets.root(nodes[0]), sets.root(nodes[1]));
        a == b || self.merge_roots(a, b).map(|[root, child]| sets.link(root, child)).is_some()
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Coalescer {
    /// The web's live ranges, for the caller to fill.
    pub ranges: Vec<Range>,
    /// The web's affinities, likewise.
    pub affinities: Vec<Affinity>,
    contested: Vec<bool>,
    sets: Sets,
    masks: masks::Search,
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
        self.sets.reset(count);
        if let Some(masks) = self.masks.load(count, &self.ranges) {
            merge_ties(masks, &mut self.sets, ties)?;
            self.masks.run(&mut self.sets, &self.affinities);
        } else {
            self.trees.load(count, &self.ranges);
            merge_ties(&mut self.trees, &mut self.sets, ties)?;
            for affinity in &self.affinities {
                self.trees.merge(&mut self.sets, affinity.nodes);
            }
        }
        Ok(())
    }

    /// After [`run`](Self::run): the same node for all the members of a set.
    pub fn leader(&mut self, node: u32) -> u32 {
        self.sets.root(node)
    }
}

fn merge_ties(
    interference: &mut impl Interference,
    sets: &mut Sets,
    mut ties: impl Iterator<Item = [u32; 2]>,
) -> Result<(), usize> {
    ties.position(|tie| !interference.merge(sets, tie)).map_or(Ok(()), Err)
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
