//! The fewest copies that any choice of registers leaves, by branch and bound.
//!
//! Every way to divide each web into sets that do not interfere is covered, and the cost is the true
//! number of moves, those that break cycles included. Edges stay unsplit.

use std::collections::{BTreeMap, BTreeSet};

use super::baselines;
use super::problem::{Node, Problem};

/// How many choices the search of one web may try before it gives up.
const STEP_LIMIT: usize = 2_000_000;

/// By node, the node whose register it takes, or `None` if a web is too large to search.
pub fn optimum(problem: &Problem) -> Option<Vec<Node>> {
    let mut webs: BTreeMap<Node, Vec<Vec<(Node, Node)>>> = BTreeMap::new();
    for parallel in &problem.parallels {
        let mut parts: BTreeMap<Node, Vec<_>> = BTreeMap::new();
        for &copy in &parallel.copies {
            parts.entry(problem.webs[copy.0]).or_default().push(copy);
        }
        parts.into_iter().for_each(|(web, part)| webs.entry(web).or_default().push(part));
    }
    let mut homes = baselines::naive(problem);
    for parallels in webs.values() {
        let mut search = Search::new(problem, parallels);
        // Raising the bound one at a time keeps a poor first answer from widening the search.
        while !search.place(0, 0)? {
            search.bound += 1;
        }
        for (&node, &home) in search.nodes.iter().zip(&search.homes) {
            homes[node] = search.nodes[home];
        }
    }
    Some(homes)
}

/// Destinations and sources, as indices into [`Search::nodes`].
type Copies = Vec<(usize, usize)>;

struct Search {
    /// In an order that settles copies early.
    nodes: Vec<Node>,
    /// For each node, the earlier ones that it cannot share with.
    enemies: Vec<Vec<usize>>,
    parallels: Vec<Copies>,
    /// For each node, the groups of simultaneous copies of one content that it is the last of.
    settles: Vec<Vec<Copies>>,
    homes: Vec<usize>,
    bound: usize,
    steps: usize,
}

impl Search {
    fn new(problem: &Problem, parallels: &[Vec<(Node, Node)>]) -> Self {
        let links: Vec<_> =
            parallels.iter().flatten().flat_map(|&(a, b)| [(a, b), (b, a)]).collect();
        let mut left: BTreeSet<Node> = links.iter().map(|link| link.0).collect();
        let mut nodes: Vec<Node> = Vec::new();
        while let Some(&next) = left.iter().max_by_key(|&&node| {
            let placed =
                links.iter().filter(|link| link.0 == node && !left.contains(&link.1)).count();
            (placed, nodes.iter().filter(|&&other| problem.interfere(node, other)).count())
        }) {
            left.remove(&next);
            nodes.push(next);
        }
        let index: BTreeMap<Node, usize> = nodes.iter().copied().zip(0..).collect();
        let local = |&(to, from): &(Node, Node)| (index[&to], index[&from]);
        let mut settles = vec![Vec::new(); nodes.len()];
        for parallel in parallels {
            let mut by_content: BTreeMap<Node, Copies> = BTreeMap::new();
            for copy in parallel {
                // Of the two ends, the one that is not a slot names the content.
                by_content
                    .entry(problem.original(copy.0.min(copy.1)))
                    .or_default()
                    .push(local(copy));
            }
            for group in by_content.into_values() {
                settles[group.iter().map(|&(a, b)| a.max(b)).max().unwrap_or(0)].push(group);
            }
        }
        let clash =
            |a: Node, b: Node| problem.interfere(a, b) || problem.classes[a] != problem.classes[b];
        Self {
            enemies: (0..nodes.len())
                .map(|a| (0..a).filter(|&b| clash(nodes[a], nodes[b])).collect())
                .collect(),
            parallels: parallels.iter().map(|copies| copies.iter().map(local).collect()).collect(),
            settles,
            homes: vec![0; nodes.len()],
            nodes,
            bound: 0,
            steps: 0,
        }
    }

    /// Whether the nodes from `next` on can be placed within the bound, when `cost` is spent. The
    /// recursion is as deep as a web of a small program is large.
    fn place(&mut self, next: usize, cost: usize) -> Option<bool> {
        if next == self.nodes.len() {
            let cycles: usize =
                self.parallels.iter().map(|copies| self.closed_cycles(copies)).sum();
            return Some(cost + cycles <= self.bound);
        }
        for home in 0..=next {
            self.homes[next] = home;
            if self.homes[home] != home
                || self.enemies[next].iter().any(|&enemy| self.homes[enemy] == home)
            {
                continue;
            }
            self.steps += 1;
            if self.steps > STEP_LIMIT {
                return None;
            }
            let settled: usize =
                self.settles[next].iter().map(|group| self.moves(group).count()).sum();
            if cost + settled <= self.bound && self.place(next + 1, cost + settled)? {
                return Some(true);
            }
        }
        Some(false)
    }

    /// One move for each register that `copies` write, unless it holds the right content already.
    fn moves<'a>(
        &'a self,
        copies: &'a [(usize, usize)],
    ) -> impl Iterator<Item = (usize, usize)> + Clone + 'a {
        let homed = copies.iter().map(|&(to, from)| (self.homes[to], self.homes[from]));
        homed.clone().enumerate().filter_map(move |(index, copy)| {
            let is_first = homed.clone().take(index).all(|earlier| earlier.0 != copy.0);
            (is_first && homed.clone().all(|other| other != (copy.0, copy.0))).then_some(copy)
        })
    }

    /// The cycles that no move leads out of, each of which takes one more.
    fn closed_cycles(&self, copies: &[(usize, usize)]) -> usize {
        let moves: Copies = self.moves(copies).collect();
        let only_reader = |&home: &usize| {
            let mut readers = moves.iter().filter(|copy| copy.1 == home);
            readers.next().filter(|_| readers.next().is_none()).map(|copy| copy.0)
        };
        let leads_cycle = |&&(first, _): &&(usize, usize)| {
            let walk = std::iter::successors(only_reader(&first), only_reader);
            walk.take(moves.len()).find(|&home| home <= first) == Some(first)
        };
        moves.iter().filter(leads_cycle).count()
    }
}
