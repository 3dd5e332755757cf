//! Gives each irreducible loop one header: a dispatcher, which switches on the selector.
//!
//! Take the children of one block in the dominator tree, and let each stand for its whole subtree.
//! An irreducible loop is a strongly connected component of those siblings (Sreedhar, Gao and Lee,
//! 1996). A block is in at most one such component, so an edge passes at most one dispatcher,
//! however the loops of a tangle nest.
//!
//! ```text
//!     p             p        p sets the selector to 0 for a, and to 1 for b.
//!    / \            |        a goes straight on to b.
//!   a <-> b         d <--.   b goes back to a: it sets the selector to 0.
//!                  / \   |
//!                 a -> b-'
//! ```

use alloc::vec::Vec;

use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::Block;
use phiweb_core::tables::{IndexVec, Packed, refill};

use crate::Style;
use crate::flow::Flow;

#[derive(Clone, Copy, Debug, Default)]
struct Member {
    /// The first block of its component.
    leader: Packed<Block>,
    /// Its dispatcher and the selector's value there, if it is an entry.
    entry: Option<(Block, u32)>,
}

#[derive(Debug, Default)]
pub(crate) struct IrreducibleLoops {
    members: IndexVec<Block, Member>,
    leaders: Vec<Block>,
    component: Vec<Block>,
}

/// In this order only the edges that close a cycle lead backwards.
fn rank(dominators: &Dominators, block: Block) -> u32 {
    dominators.interval(block).start
}

/// The sibling of `to` that stands for `from`. For `to`'s immediate dominator it is that block.
fn sibling_over(dominators: &Dominators, from: Block, to: Block) -> Block {
    dominators.climb_while(from, |above| dominators.depth(above) >= dominators.depth(to))
}

impl IrreducibleLoops {
    /// Makes `flow` reducible, and says whether that changed it.
    pub fn add_dispatchers(
        &mut self,
        flow: &mut Flow,
        cfg: &Cfg,
        dominators: &Dominators,
        style: Style,
    ) -> bool {
        // A component's first block is the target of a backward edge that it does not dominate.
        self.leaders.clear();
        self.leaders.extend(dominators.preorder().iter().filter(|&&block| {
            let end = dominators.interval(block).end;
            cfg.predecessors(block).iter().any(|edge| rank(dominators, edge.from()) >= end)
        }));
        if self.leaders.is_empty() {
            return false;
        }
        refill(&mut self.members, cfg.block_bound(), Member::default());
        for index in 0..self.leaders.len() {
            let leader = self.leaders[index];
            if self.members[leader].leader.is_none() {
                self.collect_component(cfg, dominators, leader);
                self.add_dispatcher(flow, cfg, dominators, style);
            }
        }
        for &from in cfg.preorder() {
            for arm in flow.arms(from) {
                let to = flow.route(arm).target;
                if let Some((dispatcher, selector)) = self.members[to].entry
                    && self.is_diverted(dominators, from, to, style)
                {
                    flow.divert(arm, dispatcher, selector);
                }
            }
        }
        true
    }

    /// The second half of Kosaraju's algorithm: siblings are ranked in reverse postorder, so the
    /// later ones that reach `leader`, and belong to no earlier leader, are its component.
    fn collect_component(&mut self, cfg: &Cfg, dominators: &Dominators, leader: Block) {
        self.component.clear();
        self.component.push(leader);
        self.members[leader].leader = leader.into();
        let mut next = 0;
        while let Some(&member) = self.component.get(next) {
            next += 1;
            for edge in cfg.predecessors(member) {
                let sibling = sibling_over(dominators, edge.from(), member);
                let is_later = rank(dominators, sibling) > rank(dominators, leader);
                if is_later && self.members[sibling].leader.is_none() {
                    self.members[sibling].leader = leader.into();
                    self.component.push(sibling);
                }
            }
        }
    }

    fn add_dispatcher(
        &mut self,
        flow: &mut Flow,
        cfg: &Cfg,
        dominators: &Dominators,
        style: Style,
    ) {
        let mut entries = core::mem::take(&mut self.component);
        entries.retain(|&to| {
            let mut edges = cfg.predecessors(to).iter();
            edges.any(|edge| self.is_diverted(dominators, edge.from(), to, style))
        });
        debug_assert!(entries.len() > 1, "a loop with one entry is reducible");
        entries.sort_unstable_by_key(|&entry| rank(dominators, entry));
        let dispatcher = flow.add_dispatcher(entries.iter().copied());
        for (selector, &entry) in (0..).zip(&entries) {
            self.members[entry].entry = Some((dispatcher, selector));
        }
        self.component = entries;
    }

    /// Whether an edge into a component goes through the dispatcher.
    fn is_diverted(&self, dominators: &Dominators, from: Block, to: Block, style: Style) -> bool {
        if dominators.dominates(to, from) {
            return false;
        }
        // Without labels, a jump from one case into another would cost a flag, and `continue` is free.
        style != Style::Labelled
            || rank(dominators, from) > rank(dominators, to)
            || self.members[sibling_over(dominators, from, to)].leader != self.members[to].leader
    }
}
