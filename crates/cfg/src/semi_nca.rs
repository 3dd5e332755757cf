//! Immediate dominators by Semi-NCA (Georgiadis, 2005), on depth-first numbers.
//!
//! A block's *semidominator* is the earliest block with a path to it that passes only blocks later
//! than it. Its immediate dominator is the nearest dominator of its depth-first parent that is no
//! later than its semidominator.
//!
//! ```text
//! 0 -> 1 -> 2 -> 3      The search goes 0, 1, 2, 3, and meets 4 last.
//!      |         ^      The path 1, 4, 3 makes 1 the semidominator of 3.
//!      '--> 4 ---'      The climb from 3's parent, 2, stops at 1.
//! ```
//!
//! Only joins take work: any other block's immediate dominator is its parent. Plain Semi-NCA climbs
//! a step at a time, which is quadratic on some graphs. Here a long climb goes on by skew-binary
//! jump pointers (Myers, 1983), which are made only when one is needed.

use phiweb_core::tables::{IndexVec, Span};

use crate::Cfg;
use crate::ids::Number;

/// A climb of up to this many steps needs no jump pointers.
pub(crate) const SHORT_CLIMB: u32 = 64;

#[derive(Clone, Debug, Default)]
pub(crate) struct SemiNca {
    /// First the semidominators, then the immediate dominators. The entry is its own.
    pub idoms: IndexVec<Number, Number>,
    forest: IndexVec<Number, Link>,
    /// Made so far for the first `jumps.len()` numbers.
    jumps: IndexVec<Number, Jump>,
}

/// A way up the depth-first tree, which each climb along it makes longer.
#[derive(Clone, Copy, Debug)]
struct Link {
    ancestor: Number,
    /// The least semidominator from here up to, but not including, `ancestor`.
    least: Number,
}

/// A dominator, and how many levels above it is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Jump {
    pub target: Number,
    length: u32,
}

impl SemiNca {
    #[inline]
    pub fn compute(&mut self, cfg: &Cfg) {
        let parents = cfg.parents();
        self.idoms.raw.clone_from(&parents.raw);
        self.jumps.clear();
        self.forest.clear();
        self.forest.extend(parents.iter().map(|&parent| Link { ancestor: parent, least: parent }));
        for (join, block) in cfg.joins().rev() {
            let mut semi = parents[join];
            for from in cfg.predecessors(block).iter().filter_map(|edge| cfg.number(edge.from())) {
                semi = semi.min(if from <= join { from } else { self.least_above(from, join) });
            }
            self.idoms[join] = semi;
            self.forest[join].least = semi;
        }
        for (join, _) in cfg.joins() {
            self.idoms[join] = self.climb(parents[join], self.idoms[join]);
        }
    }

    /// The least semidominator among `start` and its ancestors that are later than `limit`.
    ///
    /// Each link on the way is joined to the one above it, which halves the way for the next time.
    #[inline]
    fn least_above(&mut self, start: Number, limit: Number) -> Number {
        let (forest, mut number) = (self.forest.as_mut_slice(), start);
        let mut link = forest[number];
        let mut least = link.least;
        while link.ancestor > limit {
            let above = forest[link.ancestor];
            forest[number] = Link { ancestor: above.ancestor, least: link.least.min(above.least) };
            (number, link, least) = (link.ancestor, above, least.min(above.least));
        }
        least
    }

    /// The nearest dominator of `number`, or itself, that is no later than `limit`.
    #[inline]
    fn climb(&mut self, mut number: Number, limit: Number) -> Number {
        for _ in 0..SHORT_CLIMB {
            if number <= limit {
                return number;
            }
            number = self.idoms[number];
        }
        self.jumps_before(number + 1);
        while number > limit {
            let far = self.jumps[number].target;
            number = if far >= limit { far } else { self.idoms[number] };
        }
        number
    }

    /// The jump pointers of at least the numbers before `end`, whose dominators must be final.
    ///
    /// Two jumps of one length above a block make one jump for it. The lengths are then 1, 3, 7 and
    /// so on, and any dominator is a logarithmic number of jumps and single steps away.
    #[inline(never)]
    pub fn jumps_before(&mut self, end: Number) -> &IndexVec<Number, Jump> {
        if self.jumps.is_empty() {
            self.jumps.push(Jump { target: Number::new(0), length: 0 });
        }
        for number in Span::new(self.jumps.next_idx().min(end), end).iter() {
            let idom = self.idoms[number];
            let near = self.jumps[idom];
            let far = self.jumps[near.target];
            self.jumps.push(match near.length == far.length {
                true => Jump { target: far.target, length: 2 * near.length + 1 },
                false => Jump { target: idom, length: 1 },
            });
        }
        &self.jumps
    }
}
