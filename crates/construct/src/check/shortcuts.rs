//! Lets the walk back from a claim skip stretches of code that do not write its variable.
//!
//! Take a run of the dominator preorder that has no write, and that no edge enters from later in
//! the order. If a block in it dominates another, every path back from the second stays in the run
//! until it meets the first. So the variable holds the same at the top of both.

use alloc::vec;
use alloc::vec::Vec;

use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::{Block, Variable};

/// How many loops around the next write are tried before a shortcut is given up.
const MAX_LOOPS: usize = 64;

pub(super) struct Shortcuts<'a> {
    dominators: &'a Dominators,
    /// Each variable with the position of each block that writes it, sorted.
    writes: Vec<(Variable, u32)>,
    /// By position, the last earlier one that an edge from there or later leads to.
    reentries: Vec<Option<u32>>,
}

impl<'a> Shortcuts<'a> {
    pub fn new(
        cfg: &Cfg,
        dominators: &'a Dominators,
        writes: impl Iterator<Item = (Variable, Block)>,
    ) -> Self {
        let position =
            |block| dominators.is_reachable(block).then(|| dominators.interval(block).start);
        let writes = writes.filter_map(|(variable, block)| Some((variable, position(block)?)));
        let mut writes = Vec::from_iter(writes);
        writes.sort_unstable();
        let (mut reentries, mut open) = (vec![], vec![]);
        for (here, &block) in (0..).zip(dominators.preorder()) {
            while open.pop_if(|&mut (_, last_source)| last_source < Some(here)).is_some() {}
            reentries.push(open.last().map(|&(target, _)| target));
            let sources = cfg.predecessors(block).iter().filter_map(|edge| position(edge.from()));
            open.push((here, sources.max()));
        }
        Self { dominators, writes, reentries }
    }

    /// A dominator of `block`, or itself, at whose top `variable` holds the same. The climb
    /// does not reach `stop`.
    pub fn take(&self, variable: Variable, block: Block, stop: Option<Block>) -> Block {
        let position = |block| self.dominators.interval(block).start;
        let here = position(block);
        let (earlier, later) =
            self.writes.split_at(self.writes.partition_point(|&w| w < (variable, here)));
        let own = |write: Option<&(Variable, u32)>| write.filter(|w| w.0 == variable).map(|w| w.1);
        // The run must end before the next write, and before any loop that holds just that write.
        let (mut end, mut reentry) = (own(later.first()), None);
        for _ in 0..MAX_LOOPS {
            let Some(after) = end.filter(|&after| after > here) else { break };
            reentry = self.reentries[after as usize];
            end = reentry.filter(|&target| target >= here);
        }
        if end.is_some() {
            return block;
        }
        let barrier = own(earlier.last()).max(reentry).max(stop.map(position));
        self.dominators.climb_while(block, |above| Some(position(above)) > barrier)
    }
}
