//! Lets the walk back from a claim skip the blocks in which nothing happens to its variable.
//!
//! A *stop* is a block that writes the variable, or is in the iterated frontier of those that do.
//! At the top of any other block, the variable holds what it held at the end of the immediate
//! dominator (Cytron et al., 1991). So the walk goes from a predecessor straight to the nearest stop
//! that dominates it, and predecessors with the same nearest stop are walked as one.
//!
//! ```text
//! A: x = 1; switch B, C, D        The stops are A, C and E.
//! B: jump E                       From the top of E, the walk goes to the end of C,
//! C: x = 2; jump E                and for B and D to the end of A.
//! D: jump E
//! ```
//!
//! In deep nests the frontier is long, so it is found only as far up and as far on as the claims
//! lead. Nothing rests on that guess: each step tests that it stayed inside, and widens it if not.

use alloc::vec::Vec;

use phiweb_cfg::{Cfg, Dominators, Frontiers, Position, Window};
use phiweb_core::Block;
use phiweb_core::tables::Groups;

/// The stops of one variable at a time.
pub(super) struct Stops<'a> {
    dominators: &'a Dominators,
    frontiers: Frontiers,
    /// The positions of each block's reachable predecessors, sorted.
    predecessors: Groups<Block, Position>,
    writers: Vec<Block>,
    /// All stops are known that are at least this deep, up to and including `last_position`.
    min_depth: u32,
    last_position: Position,
    /// The position of the last claim, from which `last_position` grows.
    last_claim: Position,
    /// Each position at which the nearest stop changes, and the stop from there on.
    changes: Vec<(Position, Option<Block>)>,
}

impl<'a> Stops<'a> {
    pub fn new(cfg: &Cfg, dominators: &'a Dominators) -> Self {
        let mut predecessors = Groups::default();
        for &from in dominators.preorder() {
            let position = dominators.position(from);
            predecessors.extend(cfg.successors(from).iter().map(|&to| (to, position)));
        }
        predecessors.sort(cfg.block_bound());
        Self {
            dominators,
            frontiers: Frontiers::new(cfg, dominators),
            predecessors,
            writers: Vec::new(),
            min_depth: 0,
            last_position: Position::new(0),
            last_claim: Position::new(0),
            changes: Vec::new(),
        }
    }

    /// Turns to the variable that `writers` write. Walks will start at the top of the reachable
    /// blocks of `claims`, each with the home of what is claimed.
    pub fn start(
        &mut self,
        writers: &[Block],
        claims: impl Iterator<Item = (Block, Option<Block>)>,
    ) {
        let dominators = self.dominators;
        self.writers.clear();
        self.writers.extend(writers.iter().filter(|&&block| dominators.is_reachable(block)));
        self.note_changes(self.writers.clone());
        (self.min_depth, self.last_claim) = (u32::MAX, Position::new(0));
        for (block, home) in claims {
            // A walk does not pass a write, and seldom passes the home.
            let limit = match dominators.idom(block) {
                _ if home == Some(block) => home,
                Some(idom) => self.nearest(dominators.position(idom), home).0,
                None => None,
            };
            self.min_depth = self.min_depth.min(self.depth_below(limit));
            self.last_claim = self.last_claim.max(dominators.position(block));
        }
        self.last_position = self.last_claim;
        self.find_stops();
    }

    /// Where the walk gets to from the ends of the predecessors of `block`: to the end of a stop or
    /// of `home`, or with `None` to the start of the function.
    pub fn before(&mut self, block: Block, home: Option<Block>) -> Vec<Option<Block>> {
        let Some(&last) = self.predecessors.get(block).last() else { return Vec::new() };
        if last > self.last_position {
            // Twice as far as is needed, so that this happens a logarithmic number of times.
            self.last_position =
                Position::from_raw(last.raw().saturating_add(last.raw() - self.last_claim.raw()));
            self.find_stops();
        }
        // A home that dominates one predecessor may be taken for all only if it dominates all.
        debug_assert!(home.is_none_or(|home| self.dominators.strictly_dominates(home, block)));
        let (mut found, mut rest) = (Vec::new(), self.predecessors.get(block));
        while let Some(&position) = rest.first() {
            let (stop, until) = self.nearest(position, home);
            found.push(stop);
            rest = &rest[rest.partition_point(|&other| until.is_none_or(|end| other < end))..];
        }
        if found.iter().all(|&stop| self.depth_below(stop) >= self.min_depth) {
            return found;
        }
        self.min_depth = 0;
        self.find_stops();
        self.before(block, home)
    }

    /// The depth of the last block that a walk to the end of `stop` skips.
    fn depth_below(&self, stop: Option<Block>) -> u32 {
        stop.map_or(0, |stop| self.dominators.depth(stop) + 1)
    }

    /// Of `home` and the known stops, the nearest that dominates the block at `position`. Also the
    /// next position at which the nearest stop changes.
    fn nearest(
        &self,
        position: Position,
        home: Option<Block>,
    ) -> (Option<Block>, Option<Position>) {
        let (earlier, later) =
            self.changes.split_at(self.changes.partition_point(|it| it.0 <= position));
        let stop = earlier.last().and_then(|change| change.1);
        let home = home.filter(|&home| self.dominators.subtree(home).contains(position));
        let nearest = if self.depth_below(home) > self.depth_below(stop) { home } else { stop };
        (nearest, later.first().map(|change| change.0))
    }

    fn find_stops(&mut self) {
        let (dominators, min_depth) = (self.dominators, self.min_depth);
        // A block's frontier is no deeper than the block.
        let deep =
            self.writers.iter().copied().filter(|&block| dominators.depth(block) >= min_depth);
        let window = Window::new(min_depth, self.last_position.raw());
        let joins = self.frontiers.iterated_within(dominators, deep, window, usize::MAX);
        let stops = [&self.writers, joins.expect("there is no limit")].concat();
        self.note_changes(stops);
    }

    fn note_changes(&mut self, mut stops: Vec<Block>) {
        let dominators = self.dominators;
        stops.sort_unstable_by_key(|&stop| dominators.position(stop));
        self.changes.clear();
        // The stops that dominate the current one.
        let mut open = Vec::new();
        for next in stops.into_iter().map(Some).chain([None]) {
            let ends = |above: &mut Block| !next.is_some_and(|it| dominators.dominates(*above, it));
            while let Some(ended) = open.pop_if(ends) {
                self.changes.push((dominators.subtree(ended).end, open.last().copied()));
            }
            self.changes.extend(next.map(|stop| (dominators.position(stop), next)));
            open.extend(next);
        }
    }
}
