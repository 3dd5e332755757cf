//! Where the dominator preorder can be cut so that no edge leads back across the cut.

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;

use crate::Dominators;

#[derive(Clone, Debug, Default)]
pub(crate) struct Cuts {
    /// For each join, its position and that of its last predecessor.
    joins: Vec<(u32, u32)>,
    /// By position, the cut after it. Empty until first needed, which most functions never do.
    cuts: Vec<Cut>,
}

#[derive(Clone, Copy, Debug)]
struct Cut {
    /// Edges that lead back across this cut end at depths below this.
    depth_bound: u32,
    /// The next cut with a lower bound.
    next_lower: u32,
}

impl Cuts {
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.joins.clear();
        self.cuts.clear();
    }

    #[inline]
    pub(crate) fn add_join(&mut self, position: u32, last_predecessor: u32) {
        self.joins.push((position, last_predecessor));
    }

    /// The first position, from `position` on, such that no edge from a later block leads to it or
    /// to an earlier one of at least `min_depth`.
    #[cold]
    pub(crate) fn first(
        &mut self,
        dominators: &Dominators,
        mut position: u32,
        min_depth: u32,
    ) -> u32 {
        if self.cuts.is_empty() {
            self.compute(dominators);
        }
        while let Some(cut) = self.cuts.get(position as usize).filter(|c| c.depth_bound > min_depth)
        {
            position = cut.next_lower;
        }
        position
    }

    fn compute(&mut self, dominators: &Dominators) {
        self.joins.sort_unstable();
        let mut joins = self.joins.iter().peekable();
        let (mut crossing, mut waiting) = (BinaryHeap::new(), Vec::<u32>::new());
        for (position, &block) in (0..).zip(dominators.preorder()) {
            let join = joins.next_if(|join| join.0 == position);
            crossing.extend(join.map(|&(_, last)| (dominators.depth(block) + 1, last)));
            while crossing.peek().is_some_and(|&(_, last)| last <= position) {
                crossing.pop();
            }
            let depth_bound = crossing.peek().map_or(0, |&(bound, _)| bound);
            while let Some(higher) =
                waiting.pop_if(|at| self.cuts[*at as usize].depth_bound > depth_bound)
            {
                self.cuts[higher as usize].next_lower = position;
            }
            waiting.push(position);
            self.cuts.push(Cut { depth_bound, next_lower: u32::MAX });
        }
    }
}
