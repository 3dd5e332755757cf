//! Post-dominators: the dominators of the reversed graph, rooted at a virtual exit.

use alloc::vec::Vec;

use phiweb_core::tables::{IndexVec, refill};
use phiweb_core::{Block, Graph};

use crate::{Cfg, Dominators};

/// The post-dominator forest of the reachable blocks, with constant-time queries.
///
/// Paths end at the [`exits`](Self::exits). An unreachable block post-dominates nothing, and
/// nothing post-dominates it.
#[derive(Clone, Debug, Default)]
pub struct PostDominators {
    exits: Vec<Block>,
    reversed: Cfg,
    tree: Dominators,
    leads_to_exit: IndexVec<Block, bool>,
    stack: Vec<Block>,
}

/// The virtual exit has the first unused block id.
struct Reversed<'a> {
    cfg: &'a Cfg,
    exits: &'a [Block],
}

impl Graph for Reversed<'_> {
    fn block_bound(&self) -> usize {
        self.cfg.block_bound() + 1
    }

    fn entry(&self) -> Block {
        Block::new(self.cfg.block_bound())
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let (exits, edges) = match block == self.entry() {
            true => (self.exits, &[][..]),
            false => (&[][..], self.cfg.predecessors(block)),
        };
        let sources = edges.iter().map(|edge| edge.from());
        sources.filter(|&source| self.cfg.is_reachable(source)).chain(exits.iter().copied())
    }
}

impl PostDominators {
    /// The post-dominators of `cfg`.
    pub fn new(cfg: &Cfg) -> Self {
        let mut post_dominators = Self::default();
        post_dominators.compute(cfg);
        post_dominators
    }

    /// [`new`](Self::new), in place.
    pub fn compute(&mut self, cfg: &Cfg) {
        let mut exits = core::mem::take(&mut self.exits);
        exits.clear();
        exits.extend(cfg.postorder().iter().filter(|&&block| cfg.successors(block).is_empty()));
        exits.extend(cfg.postorder());
        // A loop with no way out needs an exit too, so every block is a candidate. The first round
        // keeps those that lead to no exit kept so far. They may still lead to one that is kept
        // later, and the second round, which goes the other way, drops those.
        for _ in 0..2 {
            refill(&mut self.leads_to_exit, cfg.block_bound(), false);
            exits.retain(|&exit| self.add_exit(cfg, exit));
            exits.reverse();
        }
        self.reversed.compute(&Reversed { cfg, exits: &exits });
        self.tree.compute(&self.reversed);
        self.exits = exits;
    }

    /// Marks all that leads to `exit`, and says whether `exit` itself was unmarked.
    fn add_exit(&mut self, cfg: &Cfg, exit: Block) -> bool {
        let needed = !self.leads_to_exit[exit];
        self.stack.push(exit);
        while let Some(block) = self.stack.pop() {
            if !core::mem::replace(&mut self.leads_to_exit[block], true) {
                self.stack.extend(cfg.predecessors(block).iter().map(|edge| edge.from()));
            }
        }
        needed
    }

    /// The reachable blocks with no successor, and one block of each loop that has no way out.
    #[inline]
    pub fn exits(&self) -> &[Block] {
        &self.exits
    }

    /// The immediate post-dominator, unless the paths from `block` never all meet.
    #[inline]
    pub fn ipdom(&self, block: Block) -> Option<Block> {
        self.tree.idom(block).filter(|&above| above != self.reversed.entry())
    }

    /// Whether every path from `b` to an exit passes `a`. A block post-dominates itself.
    #[inline]
    pub fn post_dominates(&self, a: Block, b: Block) -> bool {
        self.tree.dominates(a, b)
    }

    /// The nearest block that post-dominates both, if there is one.
    #[inline]
    pub fn common_post_dominator(&self, a: Block, b: Block) -> Option<Block> {
        self.tree.common_dominator(a, b).filter(|&above| above != self.reversed.entry())
    }

    /// The blocks whose immediate post-dominator is `block`.
    #[inline]
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        self.tree.children(block)
    }
}
