//! Lets the walk back from a claim skip stretches of code that do not write its variable.
//!
//! Take a run of a preorder of the dominator tree that has no write, and that no edge enters from
//! later in the order. If a block in it dominates another, every path back from the second stays in
//! the run until it meets the first. So the variable holds the same at the top of both.

use alloc::vec;
use alloc::vec::Vec;

use phiweb_cfg::{Cfg, Dominators};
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
        let order = smallest_first(cfg, dominators);
        let mut positions = vec![None; cfg.block_bound()];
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

/// A preorder of the dominator tree that takes small subtrees first. If the long rest of a function
/// came before part of a loop, it would lie inside that loop's back edge, and no run would be long.
fn smallest_first(cfg: &Cfg, dominators: &Dominators) -> Vec<Block> {
    let (mut order, mut stack) = (vec![], vec![cfg.entry()]);
    while let Some(block) = stack.pop() {
        order.push(block);
        let first = stack.len();
        stack.extend(dominators.children(block));
        stack[first..].sort_by_key(|&child| dominators.interval(child).len());
        stack[first..].reverse();
    }
    order
}

#[cfg(test)]
mod tests {
    use phiweb_core::Graph;

    use super::*;

    const COPIES: usize = 100;

    /// Copies of one small graph in a row. The target one past its end is the next copy's first block.
    struct Row(&'static [&'static [usize]]);

    impl Graph for Row {
        fn block_bound(&self) -> usize {
            COPIES * self.0.len() + 1
        }

        fn entry(&self) -> Block {
            Block::new(0)
        }

        fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
            let (copy, within) = (block.index() / self.0.len(), block.index() % self.0.len());
            let targets = if copy < COPIES { self.0[within] } else { &[] };
            targets.iter().map(move |target| Block::new(copy * self.0.len() + target))
        }
    }

    /// Where one step from `from` ends, when only `write` writes the variable.
    fn step(row: &Row, write: usize, from: usize) -> usize {
        let cfg = Cfg::new(row);
        let (dominators, variable) = (Dominators::new(&cfg), Variable::new(0));
        Shortcuts::new(&cfg, &dominators, [(variable, Block::new(write))].into_iter())
            .take(variable, Block::new(from), None)
            .index()
    }

    #[test]
    fn one_step_passes_all_the_loops_that_do_not_write() {
        let row = Row(&[&[1, 2], &[0]]);
        assert_eq!(step(&row, 21, 200), 22);
        assert_eq!(step(&row, 21, 20), 20);
        assert_eq!(step(&row, 21, 18), 0);
    }

    #[test]
    fn the_way_into_and_out_of_each_loop_does_not_shorten_a_step() {
        let break_in_an_if = Row(&[&[1, 2], &[3, 2], &[0]]);
        let break_from_an_inner_loop = Row(&[&[1], &[3, 2], &[1, 4], &[0]]);
        let two_entries = Row(&[&[1, 3], &[2], &[3, 1], &[4, 1]]);
        // One copy writes, so a step from the end must get back to that copy's way out.
        assert_eq!(step(&break_in_an_if, 32, 3 * COPIES), 31);
        assert_eq!(step(&break_from_an_inner_loop, 42, 4 * COPIES), 44);
        assert_eq!(step(&two_entries, 42, 4 * COPIES), 43);
    }
}
