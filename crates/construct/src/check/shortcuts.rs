//! Lets the walk back from a claim skip stretches of code that do not write its variable.
//!
//! Take a run of a preorder of the dominator tree that has no write, and that no edge enters from
//! later in the order. If a block in it dominates another, every path back from the second stays in
//! the run until it meets the first. So the variable holds the same at the top of both.

use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;

use phiweb_cfg::{Cfg, Dominators, Loops};
use phiweb_core::{Block, Variable};

/// How many loops around the next write are tried before a shortcut is given up.
const MAX_LOOPS: usize = 64;

pub(super) struct Shortcuts<'a> {
    dominators: &'a Dominators,
    /// By block, its place in the order, if it is reachable.
    positions: Vec<Option<u32>>,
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
        let (order, mut positions) = (bodies_first(cfg, dominators), vec![None; cfg.block_bound()]);
        (0..).zip(&order).for_each(|(here, block)| positions[block.index()] = Some(here));
        let position = |block: Block| positions[block.index()];
        let writes = writes.filter_map(|(variable, block)| Some((variable, position(block)?)));
        let mut writes = Vec::from_iter(writes);
        writes.sort_unstable();
        let (mut reentries, mut open) = (vec![], vec![]);
        for (here, &block) in (0..).zip(&order) {
            while open.pop_if(|&mut (_, last_source)| last_source < Some(here)).is_some() {}
            reentries.push(open.last().map(|&(target, _)| target));
            let sources = cfg.predecessors(block).iter().filter_map(|edge| position(edge.from()));
            open.push((here, sources.max()));
        }
        Self { dominators, positions, writes, reentries }
    }

    /// A dominator of `block`, or itself, at whose top `variable` holds the same. The climb
    /// does not reach `stop`.
    pub fn take(&self, variable: Variable, block: Block, stop: Option<Block>) -> Block {
        let position = |block: Block| self.positions[block.index()];
        let Some(here) = position(block) else { return block };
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
        let barrier = own(earlier.last()).max(reentry).max(stop.and_then(position));
        self.dominators.climb_while(block, |above| position(above) > barrier)
    }
}

/// A preorder of the dominator tree with each loop's body before its exits. In another, all the code
/// after a loop could lie inside its back edge, and no run would be long.
fn bodies_first(cfg: &Cfg, dominators: &Dominators) -> Vec<Block> {
    let loops = Loops::new(cfg);
    let depth_on_arrival = |block| {
        let is_header = loops.innermost(block).is_some_and(|id| loops.header(id) == block);
        loops.depth(block) - u32::from(is_header)
    };
    let (mut order, mut stack) = (vec![], vec![cfg.entry()]);
    while let Some(block) = stack.pop() {
        order.push(block);
        let first = stack.len();
        stack.extend(dominators.children(block));
        stack[first..].sort_by_key(|&child| Reverse(depth_on_arrival(child)));
        stack[first..].reverse();
    }
    order
}

#[cfg(test)]
mod tests {
    use phiweb_core::Graph;

    use super::*;

    /// So many loops in a row. Each even block is a header, with its body next.
    struct LoopsInARow(usize);

    impl Graph for LoopsInARow {
        fn block_bound(&self) -> usize {
            2 * self.0 + 1
        }

        fn entry(&self) -> Block {
            Block::new(0)
        }

        fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
            let targets = match block.index() {
                body if body % 2 == 1 => body - 1..body,
                header => header + 1..self.block_bound().min(header + 3),
            };
            targets.map(Block::new)
        }
    }

    #[test]
    fn one_step_passes_all_the_loops_that_do_not_write() {
        let cfg = Cfg::new(&LoopsInARow(100));
        let (dominators, variable) = (Dominators::new(&cfg), Variable::new(0));
        let shortcuts = Shortcuts::new(&cfg, &dominators, [(variable, Block::new(21))].into_iter());
        assert_eq!(shortcuts.take(variable, Block::new(200), None), Block::new(22));
        assert_eq!(shortcuts.take(variable, Block::new(20), None), Block::new(20));
        assert_eq!(shortcuts.take(variable, Block::new(18), None), Block::new(0));
    }
}
