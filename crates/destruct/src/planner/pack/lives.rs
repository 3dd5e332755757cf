//! When each set is in use, once the parallel copies have become sequences of moves.
//!
//! A parallel copy is one point, at which all sources die and all destinations are born. If packing
//! saw it so, it could turn `b = a; d = c` into a swap, by giving `b` the colour of `c` and `d` that
//! of `a`. That would take a third move. So each move gets a [`Time`] of its own:
//!
//! ```text
//! time    4       5       6       7
//!         ...     b = a   d = c   ...
//! a       --------)
//! b               [------------------       b overlaps c
//! c       ----------------)
//! d                       [----------       d may still have the colour of a
//! ```
//!
//! A split edge has no points, so its moves count as the first of its target's entry copy. All that
//! is live along the edge is live there too, or is a source of those moves.

use alloc::vec::Vec;
use core::cmp::Reverse;

use phiweb_core::tables::IndexVec;

use super::{Set, Stretch, joined};
use crate::ids::Point;
use crate::planner::scan::Code;
use crate::range::LiveRange;
use crate::{Place, Plan, Source};

phiweb_core::index_types! {
    /// Like a point, except that each move has one of its own.
    pub(super) struct Time;
}

#[derive(Clone, Debug, Default)]
pub(super) struct Lives {
    /// Those of one set stand together, in order, with gaps between them.
    stretches: Vec<Stretch<Time>>,
    /// Where each set's part of `stretches` starts, and last where they all end.
    starts: IndexVec<Set, u32>,
    /// The first time of each point, and last one past the end. A point without moves has one time,
    /// and a point with moves one for each.
    first_times: IndexVec<Point, Time>,
    /// The places that have moves, in the order of their points.
    sequences: Vec<(Point, Place)>,
    /// How long each move needs its source, and from when its destination. Latest set first.
    for_moves: Vec<(Set, Stretch<Time>)>,
    unjoined: Vec<Stretch<Time>>,
}

impl Lives {
    /// `ranges` are sorted by set and start.
    pub fn compute(&mut self, code: &Code, ranges: &[LiveRange<Set>], plan: &Plan) {
        self.number_times(code, plan);
        self.time_moves(plan);
        self.stretches.clear();
        self.starts.clear();
        let mut rest = ranges;
        for set in plan.registers() {
            let first = self.stretches.len();
            self.starts.push(first as u32);
            let own;
            (own, rest) = rest.split_at(rest.iter().take_while(|range| range.owner == set).count());
            // Joining comes first, so that a set that a parallel copy leaves alone has no gap there.
            for Stretch { start, end } in joined(own.iter().map(LiveRange::stretch)) {
                // Written at the last time of one point, and read at the first time of another.
                let (start, end) = (self.first_times[start + 1] - 1, self.first_times[end]);
                self.stretches.push(Stretch { start, end });
            }
            if self.for_moves.last().is_some_and(|&(owner, _)| owner == set) {
                self.add_moves(set, first);
            }
        }
        self.starts.push(self.stretches.len() as u32);
    }

    /// When `set` is in use. That is never, if only unreachable code or a dead phi defines it.
    #[inline]
    pub fn of(&self, set: Set) -> &[Stretch<Time>] {
        &self.stretches[self.starts[set] as usize..self.starts[set + 1] as usize]
    }

    pub fn stretch_count(&self) -> usize {
        self.stretches.len()
    }

    /// How many times there are at which a stretch can start or end.
    pub fn time_count(&self) -> usize {
        self.first_times.last().map_or(0, |last| last.index() + 1)
    }

    fn number_times(&mut self, code: &Code, plan: &Plan) {
        self.sequences.clear();
        self.sequences.extend(plan.sequences().map(|(place, _)| (code.point_of(place), place)));
        // At one point, the edges' moves come before those at the start of their target.
        self.sequences.sort_unstable_by_key(|&(point, place)| (point, Reverse(place)));

        self.first_times.clear();
        let mut added = 0;
        let mut number_up_to = |bound: Point, added: usize| {
            let points = self.first_times.len()..=bound.index();
            self.first_times.extend(points.map(|point| Time::new(point + added)));
        };
        for at_point in self.sequences.chunk_by(|a, b| a.0 == b.0) {
            number_up_to(at_point[0].0, added);
            added += at_point.iter().map(|&(_, place)| plan.moves(place).len()).sum::<usize>() - 1;
        }
        number_up_to(code.point_bound, added);
    }

    fn time_moves(&mut self, plan: &Plan) {
        self.for_moves.clear();
        for at_point in self.sequences.chunk_by(|a, b| a.0 == b.0) {
            let point = at_point[0].0;
            let (start, end) = (self.first_times[point], self.first_times[point + 1]);
            let moves = at_point.iter().flat_map(|&(_, place)| plan.moves(place));
            for (index, step) in moves.enumerate() {
                let now = start + index;
                self.for_moves.push((step.destination, Stretch { start: now, end }));
                if let Source::Location(source) = step.source
                    && start < now
                {
                    self.for_moves.push((source, Stretch { start, end: now }));
                }
            }
        }
        self.for_moves.sort_unstable_by_key(|&(set, _)| Reverse(set));
    }

    /// Adds what the moves need to the stretches of `set`, which are those from `first` on.
    fn add_moves(&mut self, set: Set, first: usize) {
        self.unjoined.clear();
        self.unjoined.extend(self.stretches.drain(first..));
        while let Some((_, stretch)) = self.for_moves.pop_if(|(owner, _)| *owner == set) {
            self.unjoined.push(stretch);
        }
        self.unjoined.sort_unstable_by_key(|stretch| stretch.start);
        self.stretches.extend(joined(self.unjoined.iter().copied()));
    }
}
