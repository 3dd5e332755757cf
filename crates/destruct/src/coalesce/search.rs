//! Chooses the order in which affinities are merged.
//!
//! Heaviest first is a good start, but one early merge can keep many copies in:
//!
//! ```text
//! affinities    a, p: 5     b, p: 4     c, p: 4       a interferes with b and with c
//! ```
//!
//! Merging `a` with `p` leaves the other two, at a cost of 8. Had those gone first, only the 5 would
//! be left. So the search groups the affinities that are left, lets the heaviest group go first in
//! a fresh attempt, and keeps the cheaper outcome. A fixed number of attempts keeps this linear.
//!
//! A group is all that is left between two sets, or all that is left around one set.

use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ops::Range;

use phiweb_core::tables::{IndexVec, UnionFind, refill};

use super::{Affinity, Interference};
use crate::ids::Bundle;

/// How often the same affinity may *lead* an attempt, as the heaviest of the group that goes first.
/// The count starts again whenever the cost falls.
const TURNS: u8 = 3;

phiweb_core::index_types! {
    /// An affinity that the ties neither merge nor rule out. They are numbered heaviest first.
    struct Choice;
}

/// What stays the same in every attempt on a web.
pub(super) struct Problem<'a> {
    /// How many bundles it has.
    pub count: usize,
    pub ties: &'a [[Bundle; 2]],
}

/// What the affinities that an outcome leaves cost. Weight counts first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    weight: u128,
    count: usize,
}

#[derive(Clone, Copy, Debug)]
struct ChoiceData {
    affinity: Affinity,
    /// Whether the best outcome merges it.
    is_merged: bool,
    /// How often it has led a group since the last gain.
    turns: u8,
}

/// An affinity that is left, as an entry of one group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    /// The roots of the two sets that the group lies between, or twice the one that it is around.
    roots: [Bundle; 2],
    choice: Choice,
}

#[derive(Clone, Debug)]
struct Group {
    weight: u128,
    /// Its part of `Search::entries`.
    entries: Range<usize>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Search {
    /// The sets of the best outcome so far.
    pub best: UnionFind<Bundle>,
    /// Those of the attempt in hand.
    latest: UnionFind<Bundle>,
    choices: IndexVec<Choice, ChoiceData>,
    /// Sorted, so that each group stands together.
    entries: Vec<Entry>,
    /// The groups of the best outcome that have not been tried, the heaviest last.
    groups: Vec<Group>,
    /// Whether an affinity of the group that goes first names the bundle.
    is_near: IndexVec<Bundle, bool>,
}

impl Search {
    /// Leaves the outcome in `best`, or fails with the index of a tie that cannot be met.
    pub fn run<I: Interference>(
        &mut self,
        sets: &mut I,
        web: &Problem,
        affinities: &[Affinity],
    ) -> Result<(), usize> {
        self.start_attempt(sets, web)?;
        // What the ties have merged or ruled out is the same in every attempt.
        self.choices.clear();
        for &affinity in affinities {
            let [a, b] = affinity.ends.map(|bundle| self.latest.root(bundle));
            if a != b && !sets.interfere(a, b) {
                self.choices.push(ChoiceData { affinity, is_merged: false, turns: 0 });
            }
        }
        let mut best_cost = Cost::default();
        merge_each(sets, &mut self.latest, self.choices.iter(), &mut best_cost);
        // If all could be merged, any order would have done so. So nothing beats leaving the lightest.
        let lightest = self.choices.last().map_or(0, |choice| choice.affinity.weight);
        if best_cost <= (Cost { weight: lightest.into(), count: 1 }) {
            core::mem::swap(&mut self.best, &mut self.latest);
            return Ok(());
        }
        self.accept_latest(I::SMALLEST_GROUP);

        for _ in 0..I::ATTEMPTS {
            let Some(group) = self.next_group() else { break };
            self.start_attempt(sets, web)?;
            let cost = self.merge_starting_with(group, sets, web);
            if cost < best_cost {
                self.choices.iter_mut().for_each(|choice| choice.turns = 0);
            }
            // An equal outcome is taken too: the next gain may be a step away from it.
            if cost <= best_cost {
                best_cost = cost;
                self.accept_latest(I::SMALLEST_GROUP);
            }
        }
        Ok(())
    }

    /// Separates all bundles, and merges those that are tied.
    fn start_attempt(&mut self, sets: &mut impl Interference, web: &Problem) -> Result<(), usize> {
        sets.separate();
        self.latest.reset(web.count);
        let refused = web.ties.iter().position(|&tie| !merge(sets, &mut self.latest, tie));
        refused.map_or(Ok(()), Err)
    }

    /// Merges the group, and then rebuilds as much of the best outcome as still fits.
    fn merge_starting_with(
        &mut self,
        group: Group,
        sets: &mut impl Interference,
        web: &Problem,
    ) -> Cost {
        refill(&mut self.is_near, web.count, false);
        for entry in &self.entries[group.entries] {
            let ends = self.choices[entry.choice].affinity.ends;
            merge(sets, &mut self.latest, ends);
            ends.iter().for_each(|&bundle| self.is_near[bundle] = true);
        }
        let is_near = |it: &ChoiceData| it.affinity.ends.iter().any(|&end| self.is_near[end]);
        let (kept, mut cost) = (self.choices.iter().filter(|it| it.is_merged), Cost::default());
        // From the group outwards, so that what it displaces gives way further off.
        merge_each(sets, &mut self.latest, kept.clone().filter(|it| is_near(it)), &mut cost);
        merge_each(sets, &mut self.latest, kept.filter(|it| !is_near(it)), &mut cost);
        merge_each(
            sets,
            &mut self.latest,
            self.choices.iter().filter(|it| !it.is_merged),
            &mut cost,
        );
        cost
    }

    /// Makes the latest outcome the best, and groups the affinities that it leaves.
    fn accept_latest(&mut self, smallest_group: usize) {
        core::mem::swap(&mut self.best, &mut self.latest);
        self.entries.clear();
        for (choice, data) in self.choices.iter_mut_enumerated() {
            let [a, b] = data.affinity.ends.map(|bundle| self.best.root(bundle));
            data.is_merged = a == b;
            if a != b {
                let groups = [[a.min(b), a.max(b)], [a, a], [b, b]];
                self.entries.extend(groups.map(|roots| Entry { roots, choice }));
            }
        }
        self.entries.sort_unstable();

        self.groups.clear();
        let mut end = 0;
        for group in self.entries.chunk_by(|a, b| a.roots == b.roots) {
            let start = end;
            end += group.len();
            let affinities = group.iter().map(|entry| self.choices[entry.choice].affinity);
            // If all that is around a set leads to one other, that is the group between the two.
            let mut ends = affinities.clone().map(|it| it.ends.map(|end| self.best.root(end)));
            let [a, b] = ends.next().unwrap_or_default();
            let is_around = group[0].roots[0] == group[0].roots[1];
            let is_duplicate = is_around && ends.all(|pair| pair == [a, b] || pair == [b, a]);
            if !is_duplicate && group.len() >= smallest_group {
                let weight = affinities.map(|affinity| u128::from(affinity.weight)).sum();
                self.groups.push(Group { weight, entries: start..end });
            }
        }
        self.groups.sort_unstable_by_key(|group| (group.weight, Reverse(group.entries.start)));
    }

    /// The heaviest untried group whose leading affinity has a turn left. Without the turns, two
    /// equal outcomes could take over from each other until the attempts ran out.
    fn next_group(&mut self) -> Option<Group> {
        loop {
            let group = self.groups.pop()?;
            let turns = &mut self.choices[self.entries[group.entries.start].choice].turns;
            if *turns < TURNS {
                *turns += 1;
                return Some(group);
            }
        }
    }
}

/// Merges `choices` in turn, and adds to `cost` those that are refused. Sets only grow, so no later
/// merge can bring their ends together.
#[inline]
fn merge_each<'a>(
    sets: &mut impl Interference,
    roots: &mut UnionFind<Bundle>,
    choices: impl Iterator<Item = &'a ChoiceData>,
    cost: &mut Cost,
) {
    for ChoiceData { affinity, .. } in choices {
        if !merge(sets, roots, affinity.ends) {
            cost.weight += u128::from(affinity.weight);
            cost.count += 1;
        }
    }
}

/// Joins the sets of two bundles unless they interfere. Returns whether they are now one.
#[inline(always)]
fn merge(sets: &mut impl Interference, roots: &mut UnionFind<Bundle>, pair: [Bundle; 2]) -> bool {
    let (a, b) = (roots.root(pair[0]), roots.root(pair[1]));
    if a != b {
        if sets.interfere(a, b) {
            return false;
        }
        let [root, child] = sets.join(a, b);
        roots.link(root, child);
    }
    true
}
