//! Immediate dominators by Semi-NCA (Georgiadis, 2005), on depth-first numbers.
//!
//! Only joins take work: any other block's immediate dominator is its parent. Plain Semi-NCA climbs
//! the tree a step at a time, which is quadratic on some graphs. Here a long climb goes on by
//! skew-binary jump pointers, which are made only when one is needed.

use alloc::vec::Vec;

use crate::{Cfg, NONE};

/// A climb of up to this many steps needs no jump pointers.
pub(crate) const SHORT_CLIMB: u32 = 64;

#[derive(Clone, Debug, Default)]
pub(crate) struct SemiNca {
    /// First the semidominators, then the immediate dominators. The entry is its own.
    pub idoms: Vec<u32>,
    forest: Vec<Link>,
    path: Vec<u32>,
    /// For the first so many numbers.
    jumps: Vec<Jump>,
}

/// A link of the path-compressed forest.
#[derive(Clone, Copy, Debug)]
struct Link {
    ancestor: u32,
    /// The least semidominator from here up to, but not including, `ancestor`.
    least: u32,
}

/// A dominator, and how many levels above it is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Jump {
    pub target: u32,
    length: u32,
}

impl SemiNca {
    #[inline]
    pub fn compute(&mut self, cfg: &Cfg) {
        let parents = cfg.parents();
        self.idoms.clear();
        self.idoms.extend_from_slice(parents);
        self.jumps.clear();
        self.forest.clear();
        self.forest.extend(parents.iter().map(|&parent| Link { ancestor: parent, least: parent }));
        for (number, block) in cfg.joins().rev() {
            let mut semi = parents[number];
            for edge in cfg.predecessors(block) {
                let from = cfg.number(edge.from());
                if from <= number as u32 {
                    semi = semi.min(from);
                } else if from != NONE {
                    semi = semi.min(self.least_above(from, number as u32));
                }
            }
            self.idoms[number] = semi;
            self.forest[number].least = semi;
        }
        for (number, _) in cfg.joins() {
            self.idoms[number] = self.climb(parents[number], self.idoms[number]);
        }
    }

    /// The least semidominator among `start` and its ancestors that are numbered above `limit`.
    #[inline]
    fn least_above(&mut self, start: u32, limit: u32) -> u32 {
        let (forest, mut top) = (&mut self.forest[..], start);
        while forest[top as usize].ancestor > limit {
            self.path.push(top);
            top = forest[top as usize].ancestor;
        }
        let Link { ancestor, mut least } = forest[top as usize];
        while let Some(number) = self.path.pop() {
            least = least.min(forest[number as usize].least);
            forest[number as usize] = Link { ancestor, least };
        }
        least
    }

    /// The nearest dominator of `number`, or itself, that is numbered `limit` or below.
    #[inline]
    fn climb(&mut self, mut number: u32, limit: u32) -> u32 {
        for _ in 0..SHORT_CLIMB {
            if number <= limit {
                return number;
            }
            number = self.idoms[number as usize];
        }
        self.jumps(number as usize + 1);
        while number > limit {
            let far = self.jumps[number as usize].target;
            number = if far >= limit { far } else { self.idoms[number as usize] };
        }
        number
    }

    /// The jump pointers of at least the first `count` numbers, whose dominators must be final.
    #[inline(never)]
    pub fn jumps(&mut self, count: usize) -> &[Jump] {
        if self.jumps.is_empty() {
            self.jumps.push(Jump { target: 0, length: 0 });
        }
        for number in self.jumps.len()..count {
            let idom = self.idoms[number];
            let near = self.jumps[idom as usize];
            let far = self.jumps[near.target as usize];
            self.jumps.push(match near.length == far.length {
                true => Jump { target: far.target, length: 2 * near.length + 1 },
                false => Jump { target: idom, length: 1 },
            });
        }
        &self.jumps
    }
}
