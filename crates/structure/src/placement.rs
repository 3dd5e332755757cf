//! Decides where each node of a reducible graph goes.
//!
//! As in Ramsey's *Beyond Relooper* (2022), a node with one way in stands in that arm, and a *join*,
//! which has several, follows the code of its immediate dominator. Alone, that would put all that
//! comes after a loop inside it. So some exits are *hoisted*, to follow the loop. Each hoisted exit
//! but one costs a flag where there are no labels, so the others stay inside if they can:
//!
//! ```text
//! loop {
//!     if a { x; return }      x stays inside
//!     if b { y; break }       so does y, which leads to z
//!     if c { break }
//! }
//! z                           the main exit is hoisted
//! ```

use alloc::vec::Vec;
use core::cmp::Reverse;

use phiweb_cfg::{Cfg, Dominators, Loops};
use phiweb_core::tables::{Groups, IndexVec, Packed, refill};
use phiweb_core::{Block, Graph};

use crate::Hints;
use crate::flow::Flow;

/// A case or a loop's exit with more nodes than this, and most of those below its construct, goes
/// after the construct even at the cost of a flag. A long chain of them would nest too deeply.
const LARGE: usize = 64;

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    forward_arms: u32,
    back_arms: u32,
    /// The source of a back arm.
    latch: Packed<Block>,
    /// Whether it dominates a loop's header, or a convergent block.
    has_loop: bool,
    has_convergent: bool,
    /// For an exit, which is outside a loop that holds its immediate dominator: the header of the
    /// outermost such loop.
    leaves: Packed<Block>,
    leaves_several: bool,
    is_hoisted: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Placement {
    nodes: IndexVec<Block, Node>,
    /// By header, each in an order in which jumps go forward.
    exits: Groups<Block, Block>,
    hoisted: Groups<Block, Block>,
    /// By immediate dominator, likewise.
    followers: Groups<Block, Block>,
    /// The headers of the loops around a node, outermost first.
    headers: Vec<Block>,
}

impl Placement {
    /// `loops` is only memory: most functions have no loop, and need no forest.
    pub fn compute(
        &mut self,
        flow: &Flow,
        (cfg, dominators): (&Cfg, &Dominators),
        loops: &mut Loops,
        hints: &impl Hints,
    ) {
        refill(&mut self.nodes, flow.block_bound(), Node::default());
        self.summarise(flow, dominators, hints);
        if self.nodes[flow.entry()].has_loop {
            loops.compute(cfg);
            self.find_exits(dominators, loops);
            loops.iter().for_each(|id| self.hoist_exits(dominators, loops.header(id)));
        }
        self.hoisted.clear();
        self.followers.clear();
        for &node in &dominators.preorder()[1..] {
            let idom = dominators.idom(node).expect("only the entry has no dominator");
            let Node { leaves, is_hoisted, .. } = self.nodes[node];
            if let Some(header) = leaves.get().filter(|_| is_hoisted) {
                self.hoisted.push(header, node);
            } else if self.is_join(node) || is_bulk(dominators, node, idom) && flow.is_switch(idom)
            {
                self.followers.push(idom, node);
            }
        }
        self.hoisted.sort(flow.block_bound());
        self.followers.sort(flow.block_bound());
    }

    /// Backwards through the preorder, a node is met after all that it dominates.
    fn summarise(&mut self, flow: &Flow, dominators: &Dominators, hints: &impl Hints) {
        for &node in dominators.preorder().iter().rev() {
            for target in flow.successors(node) {
                let to = &mut self.nodes[target];
                if dominators.dominates(target, node) {
                    (to.back_arms, to.latch, to.has_loop) = (to.back_arms + 1, node.into(), true);
                } else {
                    to.forward_arms += 1;
                }
            }
            self.nodes[node].has_convergent |=
                !flow.is_dispatcher(node) && hints.is_convergent(node);
            if let Some(idom) = dominators.idom(node) {
                let Node { has_loop, has_convergent, .. } = self.nodes[node];
                self.nodes[idom].has_loop |= has_loop;
                self.nodes[idom].has_convergent |= has_convergent;
            }
        }
    }

    fn find_exits(&mut self, dominators: &Dominators, loops: &Loops) {
        // A loop's nodes are listed in one run that starts with its header, so `headers` is a stack.
        let outermost = loops.iter().filter(|&id| loops.parent(id).is_none());
        for &node in outermost.flat_map(|id| loops.blocks(id)) {
            let depth = loops.depth(node) as usize;
            self.headers.truncate(depth - usize::from(self.is_header(node)));
            if self.is_header(node) {
                self.headers.push(node);
            }
            for child in dominators.children(node) {
                let kept = loops.depth(child) as usize - usize::from(self.is_header(child));
                let child = &mut self.nodes[child];
                child.leaves = self.headers.get(kept).copied().into();
                child.leaves_several = depth > kept + 1;
            }
        }
        self.exits.clear();
        let exit = |&node: &Block| Some((self.nodes[node].leaves.get()?, node));
        self.exits.extend(dominators.preorder().iter().filter_map(exit));
        self.exits.sort(self.nodes.len());
    }

    fn hoist_exits(&mut self, dominators: &Dominators, header: Block) {
        let exits = self.exits.get(header);
        // Of equals, a `do`-`while` ends at its latch, and any other loop at its first test.
        let largest = exits.iter().copied().max_by_key(|&exit| {
            let test = dominators.idom(exit);
            let is_at_latch = test == self.nodes[header].latch.get();
            (dominators.interval(exit).len(), is_at_latch, Reverse(dominators.depth(exit)))
        });
        let last_join = exits.iter().copied().rfind(|&exit| self.is_join(exit));
        let main = last_join.or(largest);
        let mut any_hoisted = false;
        for &exit in exits {
            let node = self.nodes[exit];
            // Nothing can jump back into a loop, so a join that hoisted code may lead to goes too.
            let is_forced = self.is_join(exit) && (any_hoisted || node.leaves_several);
            let would_nest =
                Some(exit) == largest && (node.has_loop || is_bulk(dominators, exit, header));
            let is_hoisted = Some(exit) == main || is_forced || would_nest || node.has_convergent;
            self.nodes[exit].is_hoisted = is_hoisted;
            any_hoisted |= is_hoisted;
        }
    }

    fn is_join(&self, node: Block) -> bool {
        self.nodes[node].forward_arms > 1
    }

    pub fn is_header(&self, node: Block) -> bool {
        self.nodes[node].back_arms > 0
    }

    /// How many arms lead to `node`.
    pub fn ways_in(&self, node: Block) -> u32 {
        self.nodes[node].forward_arms + self.nodes[node].back_arms
    }

    /// The source of the only back arm to `header`.
    pub fn only_latch(&self, header: Block) -> Option<Block> {
        self.nodes[header].latch.get().filter(|_| self.nodes[header].back_arms == 1)
    }

    /// The nodes that come after the arms of `node`, in order. If it heads a loop, they are inside.
    pub fn followers(&self, node: Block) -> &[Block] {
        self.followers.get(node)
    }

    /// The nodes that come after the loop at `header`, in order.
    pub fn hoisted(&self, header: Block) -> &[Block] {
        self.hoisted.get(header)
    }
}

/// Whether `node` dominates many nodes, and most of those that `above` does.
fn is_bulk(dominators: &Dominators, node: Block, above: Block) -> bool {
    let size = dominators.interval(node).len();
    size > LARGE && 2 * size > dominators.interval(above).len()
}
