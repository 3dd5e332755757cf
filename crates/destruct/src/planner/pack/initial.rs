//! Drops moves of the constant that registers hold from the start, such as the zero in Wasm's locals.
//!
//! Such a move can go if nothing writes its register on any path that leads to it. The set is then
//! live along all those paths, back to the start of the function:
//!
//! ```text
//! A: t = f(); g(t)        with the move, t and s can share a register
//! B: s = 0                without it, s is live in A too
//! ```
//!
//! Registers come first, so the move stays if that would raise the most sets that are live at once.

use alloc::vec::Vec;

use phiweb_core::Block;
use phiweb_core::tables::{IndexVec, Packed, refill};

use super::{Set, Stretch, joined};
use crate::ids::{Content, Point};
use crate::planner::nodes::constant_content;
use crate::planner::scan::Code;
use crate::range::LiveRange;
use crate::{Class, Constraints, Place, Plan, Source};

/// How many points any function may visit, and how many more for each of its points and ranges.
/// Past that, the moves stay.
const BASE_BUDGET: usize = 1 << 18;
const BUDGET_PER_ITEM: usize = 32;

/// A move of the initial constant, in the exit copy of `block`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    class: Class,
    set: Set,
    point: Point,
    block: Block,
    content: Content,
}

#[derive(Clone, Debug, Default)]
pub(super) struct InitialConstants {
    candidates: Vec<Candidate>,
    /// How many sets of the class in hand are live at each point, and the most at any.
    pressure: IndexVec<Point, u32>,
    peak: u32,
    /// Where the set in hand holds anything but the constant.
    taken: Vec<Stretch<Point>>,
    /// The last set that was found to hold the constant all through each block.
    holder: IndexVec<Block, Packed<Set>>,
    /// The blocks that the candidate in hand adds to those. Also the walk's queue.
    region: Vec<Block>,
    budget: usize,
    added: Vec<LiveRange<Set>>,
    dropped: Vec<(Point, Set)>,
}

impl InitialConstants {
    /// `ranges` are sorted by set and start, before and after.
    pub fn drop_moves(
        &mut self,
        code: &Code,
        constraints: &dyn Constraints,
        ranges: &mut Vec<LiveRange<Set>>,
        plan: &mut Plan,
    ) {
        self.find_candidates(code, constraints, plan);
        if self.candidates.is_empty() {
            return;
        }
        let size = code.point_bound.index() + ranges.len();
        self.budget = BASE_BUDGET + BUDGET_PER_ITEM * size;
        refill(&mut self.holder, code.arrival().index() + 1, Packed::NONE);
        self.dropped.clear();
        let candidates = core::mem::take(&mut self.candidates);
        for of_class in candidates.chunk_by(|a, b| a.class == b.class) {
            if !self.spend(size) {
                break;
            }
            self.measure_pressure(of_class[0].class, code, ranges, plan);
            for of_set in of_class.chunk_by(|a, b| a.set == b.set) {
                self.find_taken(of_set[0], ranges);
                of_set.iter().for_each(|&candidate| self.try_to_drop(candidate, code));
            }
        }
        self.candidates = candidates;

        ranges.append(&mut self.added);
        ranges.sort_by_key(|range| (range.owner, range.start));
        self.dropped.sort_unstable();
        plan.retain_moves(|place, step| {
            self.dropped.binary_search(&(code.point_of(place), step.destination)).is_err()
        });
    }

    fn find_candidates(&mut self, code: &Code, constraints: &dyn Constraints, plan: &Plan) {
        self.candidates.clear();
        for (place, moves) in plan.sequences() {
            let block = match place {
                Place::Arrival => code.arrival(),
                Place::End(block) => block,
                Place::Start(_) | Place::Edge(_) => continue,
            };
            for step in moves {
                let (set, class) = (step.destination, plan.class(step.destination));
                if let Source::Constant(number) = step.source
                    && constraints.initial_constant(class) == Some(number)
                {
                    let (point, content) = (code.point_of(place), constant_content(number));
                    // A constant with no content of its own is simply taken to differ from all.
                    let content = content.unwrap_or(Content::ANONYMOUS);
                    self.candidates.push(Candidate { class, set, point, block, content });
                }
            }
        }
        self.candidates.sort_unstable();
    }

    fn spend(&mut self, steps: usize) -> bool {
        self.budget = self.budget.saturating_sub(steps);
        self.budget > 0
    }

    fn measure_pressure(
        &mut self,
        class: Class,
        code: &Code,
        ranges: &[LiveRange<Set>],
        plan: &Plan,
    ) {
        // First the change at each point, and then the running sum.
        refill(&mut self.pressure, code.point_bound.index() + 1, 0);
        let sets = ranges.chunk_by(|a, b| a.owner == b.owner);
        for own in sets.filter(|own| plan.class(own[0].owner) == class) {
            for Stretch { start, end } in joined(own.iter().map(LiveRange::stretch)) {
                self.pressure[start] = self.pressure[start].wrapping_add(1);
                self.pressure[end] = self.pressure[end].wrapping_sub(1);
            }
        }
        let mut live = 0u32;
        self.peak = 0;
        for pressure in &mut self.pressure {
            live = live.wrapping_add(*pressure);
            *pressure = live;
            self.peak = self.peak.max(live);
        }
    }

    fn find_taken(&mut self, Candidate { set, content, .. }: Candidate, ranges: &[LiveRange<Set>]) {
        let rest = &ranges[ranges.partition_point(|range| range.owner < set)..];
        let own = rest.iter().take_while(|range| range.owner == set);
        self.taken.clear();
        self.taken.extend(joined(own.filter(|it| it.content != content).map(LiveRange::stretch)));
    }

    fn try_to_drop(&mut self, candidate: Candidate, code: &Code) {
        let Candidate { set, point, block: home, content, .. } = candidate;
        // From the move on, the set is live already.
        let stretch_in = |block: Block| {
            let span = code.span(block);
            Stretch { start: span.start, end: if block == home { point } else { span.end } }
        };
        self.region.clear();
        self.enqueue(home, set);
        let mut walked = 0;
        while let Some(&block) = self.region.get(walked) {
            let edges = if block == code.arrival() { &[] } else { code.predecessors(block) };
            if !self.spend(edges.len()) || !self.can_hold(stretch_in(block)) {
                self.region.iter().for_each(|&block| self.holder[block] = Packed::NONE);
                return;
            }
            edges.iter().for_each(|edge| self.enqueue(edge.from(), set));
            if block == code.cfg.entry() {
                self.enqueue(code.arrival(), set);
            }
            walked += 1;
        }
        for Stretch { start, end } in self.region.iter().map(|&block| stretch_in(block)) {
            self.pressure[start..end].iter_mut().for_each(|pressure| *pressure += 1);
            self.added.push(LiveRange { start, end, owner: set, content });
        }
        self.dropped.push((point, set));
    }

    fn enqueue(&mut self, block: Block, set: Set) {
        if self.holder[block].replace(set) != Some(set) {
            self.region.push(block);
        }
    }

    /// Whether the set in hand can be live, with the constant, all through `stretch`.
    fn can_hold(&mut self, Stretch { start, end }: Stretch<Point>) -> bool {
        let next = self.taken.get(self.taken.partition_point(|taken| taken.end <= start));
        next.is_none_or(|taken| taken.start >= end)
            && self.spend(end.index() - start.index())
            && self.pressure[start..end].iter().all(|&pressure| pressure < self.peak)
    }
}
