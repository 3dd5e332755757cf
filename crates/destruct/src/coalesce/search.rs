//! Chooses which affinities to merge.
//!
//! Merging in order of weight can keep one copy out at the price of many others. So the copies that
//! are left between two sets, or around one, get a turn at going first, the costliest group first,
//! and the cheaper outcome is kept. A fixed number of attempts keeps this linear.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::{Affinity, Interference, Range};
use crate::tables::{Sets, refill};

/// The weight of the affinities that are left, then their number.
type Cost = (u128, usize);

/// How often an affinity may go first before something has been gained.
const TURNS: u8 = 3;

/// One web's problem.
pub(super) struct Web<'a> {
    pub count: usize,
    pub ranges: &'a [Range],
    pub ties: &'a [[u32; 2]],
    /// Costliest first.
    pub affinities: &'a mut Vec<Affinity>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Search {
    /// The best outcome so far.
    pub best: Sets,
    latest: Sets,
    /// The affinities that the best outcome leaves: under the two roots that they lie between,
    /// and under each of those doubled.
    left: Vec<([u32; 2], usize)>,
    /// Runs of `left`, each with its weight.
    groups: Vec<(Reverse<u128>, usize, usize)>,
    /// By affinity.
    turns: Vec<u8>,
    /// By affinity: whether the best outcome merges it.
    merged: Vec<bool>,
    /// By node: whether it is in an affinity that goes first.
    is_near: Vec<bool>,
}

impl Search {
    /// Fails with the index of a tie that cannot be met.
    pub fn run<I: Interference>(
        &mut self,
        interference: &mut I,
        web: &mut Web,
    ) -> Result<(), usize> {
        self.start(interference, web)?;
        web.affinities.retain(|affinity| {
            let [a, b] = affinity.nodes.map(|node| self.latest.root(node));
            a != b && !interference.interfere(a, b)
        });
        web.affinities
            .iter()
            .for_each(|affinity| _ = interference.merge(&mut self.latest, affinity.nodes));
        let mut cost = self.cost(web);
        refill(&mut self.turns, web.affinities.len(), 0);
        self.accept::<I>(web);
        for _ in 0..I::ATTEMPTS {
            let Some(group) = self.next_group() else { break };
            self.start(interference, web)?;
            self.attempt(interference, web, group);
            let new_cost = self.cost(web);
            if new_cost < cost {
                self.turns.fill(0);
            }
            // An equal outcome is taken too: the next gain may be a step away from it.
            if new_cost <= cost {
                cost = new_cost;
                self.accept::<I>(web);
            }
        }
        Ok(())
    }

    fn start(&mut self, interference: &mut impl Interference, web: &Web) -> Result<(), usize> {
        interference.separate(web.count, web.ranges);
        self.latest.reset(web.count);
        let refused = web.ties.iter().position(|&tie| !interference.merge(&mut self.latest, tie));
        refused.map_or(Ok(()), Err)
    }

    fn cost(&mut self, web: &Web) -> Cost {
        let is_left =
            |it: &&Affinity| self.latest.root(it.nodes[0]) != self.latest.root(it.nodes[1]);
        let left = web.affinities.iter().filter(is_left);
        left.fold((0, 0), |cost, affinity| (cost.0 + u128::from(affinity.weight), cost.1 + 1))
    }

    /// Makes the latest outcome the best, and groups what it leaves.
    fn accept<I: Interference>(&mut self, web: &Web) {
        core::mem::swap(&mut self.best, &mut self.latest);
        self.left.clear();
        self.merged.clear();
        for (index, affinity) in web.affinities.iter().enumerate() {
            let [a, b] = affinity.nodes.map(|node| self.best.root(node));
            self.merged.push(a == b);
            if a != b {
                self.left.extend([[a.min(b), a.max(b)], [a, a], [b, b]].map(|key| (key, index)));
            }
        }
        self.left.sort_unstable();
        self.groups.clear();
        let mut start = 0;
        for group in self.left.chunk_by(|a, b| a.0 == b.0) {
            let weight = group.iter().map(|left| u128::from(web.affinities[left.1].weight)).sum();
            // Around one set, a group is new only if it has to do with several others.
            let mut roots = group
                .iter()
                .map(|left| web.affinities[left.1].nodes.map(|node| self.best.root(node)));
            let [a, b] = roots.next().unwrap_or_default();
            let is_new = group[0].0[0] != group[0].0[1]
                || roots.any(|pair| pair != [a, b] && pair != [b, a]);
            if is_new && group.len() >= I::SMALLEST_GROUP {
                self.groups.push((Reverse(weight), start, start + group.len()));
            }
            start += group.len();
        }
        self.groups.sort_unstable_by(|a, b| b.cmp(a));
    }

    fn next_group(&mut self) -> Option<core::ops::Range<usize>> {
        loop {
            let (_, start, end) = self.groups.pop()?;
            let turns = &mut self.turns[self.left[start].1];
            if *turns < TURNS {
                *turns += 1;
                return Some(start..end);
            }
        }
    }

    /// Merges the group, then what the best outcome merges, from the group outwards, then the rest.
    fn attempt(
        &mut self,
        interference: &mut impl Interference,
        web: &Web,
        group: core::ops::Range<usize>,
    ) {
        refill(&mut self.is_near, web.count, false);
        for &(_, index) in &self.left[group] {
            let nodes = web.affinities[index].nodes;
            interference.merge(&mut self.latest, nodes);
            nodes.iter().for_each(|&node| self.is_near[node as usize] = true);
        }
        for round in [0, 1, 2] {
            for (affinity, &merged) in web.affinities.iter().zip(&self.merged) {
                let is_near = affinity.nodes.iter().any(|&node| self.is_near[node as usize]);
                if round == if merged { u8::from(!is_near) } else { 2 } {
                    interference.merge(&mut self.latest, affinity.nodes);
                }
            }
        }
    }
}
