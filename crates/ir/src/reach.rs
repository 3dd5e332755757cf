//! The globals that an entry point reaches, in its own body or through calls. For phiweb's own
//! crates: not part of the promised API.
//!
//! Walking the calls anew for each entry point would be quadratic where many share their callees. So
//! each function gets a *summary*: all the wanted globals that it reaches. One that adds nothing to a
//! callee shares that callee's summary, and so do functions that call each other. A walk goes through
//! the calls only of functions without one.

use crate::Global;
use index_vec::{IndexVec, index_vec};
use std::ops::Range;

/// What summaries may cost at first, for each mention. Each walk then adds what it cost itself.
const BUDGET_PER_MENTION: usize = 16;

/// The globals that each function, or other global, names.
#[derive(Debug, Default)]
pub struct Mentions {
    named: Vec<Global>,
    ranges: IndexVec<Global, Range<usize>>,
}

impl Mentions {
    /// For globals below `bound`.
    pub fn new(bound: usize) -> Self {
        Self { named: Vec::new(), ranges: index_vec![0..0; bound] }
    }

    /// All that one `owner` names must come together.
    #[inline]
    pub fn note(&mut self, owner: Global, named: Global) {
        let range = &mut self.ranges[owner];
        if range.end == 0 {
            range.start = self.named.len();
        }
        self.named.push(named);
        range.end = self.named.len();
    }

    fn of(&self, owner: Global) -> &[Global] {
        self.ranges.get(owner).map_or(&[], |range| &self.named[range.clone()])
    }

    /// Those that name others in their turn.
    fn callees(&self, owner: Global) -> impl Iterator<Item = Global> {
        self.of(owner).iter().copied().filter(|&it| !self.of(it).is_empty())
    }
}

#[derive(Clone, Debug, Default)]
struct Node {
    /// Where the pool holds it, sorted.
    summary: Option<Range<usize>>,
    /// The last walk that came here, from 1.
    walk: usize,
    /// Its place among the functions whose cycle of calls is not complete yet.
    open_at: Option<usize>,
}

enum Step {
    Enter(Global),
    Leave(Global),
}

/// Answers for one entry point after another.
pub struct Reach<W> {
    mentions: Mentions,
    is_wanted: W,
    nodes: IndexVec<Global, Node>,
    pool: Vec<Global>,
    /// How many more globals summaries may compare, and how many they may store.
    steps: usize,
    room: usize,
    walks: usize,
}

impl<W: Fn(Global) -> bool> Reach<W> {
    /// Only the globals that `is_wanted` accepts are reported.
    pub fn new(mentions: Mentions, is_wanted: W) -> Self {
        let budget = BUDGET_PER_MENTION * mentions.named.len();
        let nodes = index_vec![Node::default(); mentions.ranges.len()];
        Self { mentions, is_wanted, nodes, pool: Vec::new(), steps: budget, room: budget, walks: 0 }
    }

    /// What `entry` reaches, in order of declaration.
    pub fn of(&mut self, entry: Global) -> Vec<Global> {
        self.walks += 1;
        let (mut found, mut summaries, mut cost) = (Vec::new(), Vec::new(), 0);
        // Cycles are found as in Gabow's path-based search: each starts at one of these places in `open`.
        let (mut open, mut starts) = (Vec::new(), Vec::new());
        let mut stack = vec![Step::Enter(entry)];
        while let Some(step) = stack.pop() {
            match step {
                Step::Enter(function) => {
                    let node = &mut self.nodes[function];
                    if std::mem::replace(&mut node.walk, self.walks) == self.walks {
                        let is_later =
                            |start: &mut usize| node.open_at.is_some_and(|it| *start > it);
                        while starts.pop_if(is_later).is_some() {}
                    } else if let Some(summary) = node.summary.clone() {
                        summaries.push(summary);
                    } else {
                        node.open_at = Some(open.len());
                        starts.push(open.len());
                        open.push(function);
                        stack.push(Step::Leave(function));
                        stack.extend(self.mentions.callees(function).map(Step::Enter));
                        found.extend(self.wanted_by(function));
                        cost += self.mentions.of(function).len();
                    }
                }
                Step::Leave(function) => {
                    let own = self.nodes[function].open_at;
                    let Some(start) = starts.pop_if(|start| Some(*start) == own) else { continue };
                    let summary = self.summarise(&open[start..]);
                    for member in open.drain(start..) {
                        let node = &mut self.nodes[member];
                        (node.summary, node.open_at) = (summary.clone(), None);
                    }
                }
            }
        }
        summaries.sort_unstable_by_key(|summary| (summary.start, summary.end));
        summaries.dedup();
        found.extend(summaries.into_iter().flat_map(|summary| &self.pool[summary]));
        self.steps += cost + found.len();
        found.sort_unstable();
        found.dedup();
        self.room += found.len();
        found
    }

    /// None if a callee outside the cycle has no summary, or if a budget has run out.
    fn summarise(&mut self, cycle: &[Global]) -> Option<Range<usize>> {
        let callees = cycle.iter().flat_map(|&it| self.mentions.callees(it));
        let outside = callees.map(|it| &self.nodes[it]).filter(|node| node.open_at.is_none());
        let mut parts = outside.map(|node| node.summary.clone()).collect::<Option<Vec<_>>>()?;
        parts.sort_unstable_by_key(|part| (part.len(), part.start));
        parts.dedup();
        let longest = parts.pop().unwrap_or_default();
        self.steps = self.steps.checked_sub(parts.iter().map(Range::len).sum())?;
        let own = cycle.iter().flat_map(|&it| self.wanted_by(it));
        let others = parts.into_iter().flat_map(|part| self.pool[part].iter().copied());
        let is_new = |it: &Global| self.pool[longest.clone()].binary_search(it).is_err();
        let mut summary: Vec<Global> = own.chain(others).filter(is_new).collect();
        if summary.is_empty() {
            return Some(longest);
        }
        summary.sort_unstable();
        summary.dedup();
        self.room = self.room.checked_sub(longest.len() + summary.len())?;
        summary.extend(&self.pool[longest]);
        summary.sort();
        self.pool.extend(&summary);
        Some(self.pool.len() - summary.len()..self.pool.len())
    }

    fn wanted_by(&self, owner: Global) -> impl Iterator<Item = Global> {
        self.mentions.of(owner).iter().copied().filter(|&it| (self.is_wanted)(it))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    /// Graphs with and without cycles, and budgets that do and do not run out.
    #[test]
    fn summaries_give_what_a_plain_walk_does() {
        let mut seed = 1u64;
        let mut below = |bound: usize| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (seed >> 33) as usize % bound
        };
        for case in 0..400 {
            let (bound, is_wanted) = (1 + case / 10, |it: Global| !it.index().is_multiple_of(3));
            let mut mentions = Mentions::new(bound);
            for owner in 0..bound {
                for _ in 0..below(4) {
                    let callable = if below(8) == 0 { bound } else { owner + 1 };
                    let named = below(callable);
                    mentions.note(Global::new(owner), Global::new(named));
                }
            }
            let mut reach = Reach::new(mentions, is_wanted);
            if case % 2 == 0 {
                (reach.steps, reach.room) = (below(8), below(8));
            }
            for entry in (0..2 * bound).map(|_| Global::new(below(bound))) {
                let (mut seen, mut pending) = (BTreeSet::new(), vec![entry]);
                while let Some(next) = pending.pop() {
                    pending.extend(reach.mentions.of(next).iter().filter(|&&it| seen.insert(it)));
                }
                assert_eq!(
                    reach.of(entry),
                    Vec::from_iter(seen.into_iter().filter(|&it| is_wanted(it)))
                );
            }
        }
    }

    #[test]
    fn a_chain_of_calls_that_adds_nothing_shares_one_summary() {
        let (variables, bound) = (100, 1100);
        let mut mentions = Mentions::new(bound);
        let mut note = |owner, named| mentions.note(Global::new(owner), Global::new(named));
        (0..variables).for_each(|variable| note(variables, variable));
        // The first function also calls the one in the middle.
        note(variables, bound / 2);
        for caller in variables + 1..bound {
            note(caller, caller - 1);
            note(caller, 0);
        }
        let mut reach = Reach::new(mentions, |it: Global| it.index() < variables);
        for entry in (variables..bound).rev() {
            assert_eq!(reach.of(Global::new(entry)).len(), variables);
        }
        assert_eq!(reach.pool.len(), variables);
        assert!(reach.nodes.iter().skip(variables).all(|node| node.summary.is_some()));
    }
}
