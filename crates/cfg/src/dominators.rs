//! The dominator tree, numbered for constant-time queries.

use alloc::vec::Vec;
use core::ops::Range;

use phiweb_core::Block;

use crate::semi_nca::{SHORT_CLIMB, SemiNca};
use crate::{Cfg, NONE, refill};

/// The dominator tree of the reachable blocks, with constant-time queries.
///
/// An unreachable block is not in the tree: it dominates nothing, and nothing dominates it.
#[derive(Clone, Debug, Default)]
pub struct Dominators {
    nodes: Vec<Node>,
    preorder: Vec<Block>,
    semi_nca: SemiNca,
    subtrees: Vec<Subtree>,
}

/// By block. The subtree is `position..position + size` of the tree's preorder.
#[derive(Clone, Copy, Debug)]
struct Node {
    position: u32,
    size: u32,
    depth: u32,
    idom: u32,
    /// A dominator to skip to when climbing. In a shallow tree it is just the immediate one.
    jump: u32,
}

const OUTSIDE: Node = Node { position: NONE, size: 0, depth: 0, idom: NONE, jump: NONE };

/// Working state, by depth-first number.
#[derive(Clone, Copy, Debug)]
struct Subtree {
    size: u32,
    /// One more than the size of its later siblings' subtrees.
    room_after: u32,
}

impl Dominators {
    /// The dominator tree of `cfg`.
    pub fn new(cfg: &Cfg) -> Self {
        let mut dominators = Self::default();
        dominators.compute(cfg);
        dominators
    }

    /// [`new`](Self::new), in place.
    pub fn compute(&mut self, cfg: &Cfg) {
        self.semi_nca.compute(cfg);
        self.measure_subtrees(cfg);
        if self.place_subtrees(cfg) > SHORT_CLIMB {
            let blocks = cfg.preorder();
            for (block, jump) in blocks.iter().zip(self.semi_nca.jumps(blocks.len())) {
                self.nodes[block.index()].jump = blocks[jump.target as usize].raw();
            }
        }
    }

    /// In postorder a subtree is complete before its root is met, and later siblings come first.
    fn measure_subtrees(&mut self, cfg: &Cfg) {
        let idoms = &self.semi_nca.idoms[..];
        refill(&mut self.subtrees, idoms.len(), Subtree { size: 1, room_after: 0 });
        let subtrees = &mut self.subtrees[..idoms.len()];
        for &block in &cfg.postorder()[..idoms.len() - 1] {
            let number = cfg.number(block) as usize;
            let idom = idoms[number] as usize;
            subtrees[number].room_after = subtrees[idom].size;
            subtrees[idom].size += subtrees[number].size;
        }
    }

    /// Fills in the nodes and the preorder, and gives the greatest depth.
    fn place_subtrees(&mut self, cfg: &Cfg) -> u32 {
        let (blocks, mut deepest) = (cfg.preorder(), 0);
        refill(&mut self.nodes, cfg.block_bound(), OUTSIDE);
        self.preorder.resize(blocks.len(), blocks[0]);
        let (nodes, preorder) = (&mut self.nodes[..], &mut self.preorder[..]);
        nodes[blocks[0].index()] = Node { position: 0, size: blocks.len() as u32, ..OUTSIDE };
        preorder[0] = blocks[0];
        let others = blocks[1..].iter().zip(&self.semi_nca.idoms[1..]).zip(&self.subtrees[1..]);
        for ((&block, &idom), &Subtree { size, room_after }) in others {
            let idom = blocks[idom as usize].raw();
            let above = &nodes[idom as usize];
            let (position, depth) =
                (above.position + above.size + 1 - room_after - size, above.depth + 1);
            nodes[block.index()] = Node { position, size, depth, idom, jump: idom };
            preorder[position as usize] = block;
            deepest = deepest.max(depth);
        }
        deepest
    }

    /// Whether `block` is in the tree.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block.index()].size != 0
    }

    /// The immediate dominator. The entry and unreachable blocks have none.
    #[inline]
    pub fn idom(&self, block: Block) -> Option<Block> {
        let idom = self.nodes[block.index()].idom;
        (idom != NONE).then(|| Block::from_raw(idom))
    }

    /// Whether `b` is reachable and every path to it passes `a`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let a = &self.nodes[a.index()];
        self.nodes[b.index()].position.wrapping_sub(a.position) < a.size
    }

    /// Whether `a` dominates `b` and is another block.
    #[inline]
    pub fn strictly_dominates(&self, a: Block, b: Block) -> bool {
        a != b && self.dominates(a, b)
    }

    /// How many blocks strictly dominate `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block.index()].depth
    }

    /// The reachable blocks in the tree's preorder, with siblings in reverse postorder.
    ///
    /// A block comes after its dominators, and after its predecessors except along edges that
    /// close a cycle.
    #[inline]
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// The part of [`preorder`](Self::preorder) that `block` dominates, which starts with `block`.
    ///
    /// For an unreachable block it is empty and starts at `u32::MAX`.
    #[inline]
    pub fn interval(&self, block: Block) -> Range<u32> {
        let node = &self.nodes[block.index()];
        node.position..node.position + node.size
    }

    /// The blocks whose immediate dominator is `block`, in reverse postorder.
    #[inline]
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        let Range { start, end } = self.interval(block);
        let mut next = start.saturating_add(1);
        core::iter::from_fn(move || {
            let child = (next < end).then(|| self.preorder[next as usize])?;
            next += self.nodes[child.index()].size;
            Some(child)
        })
    }

    /// The nearest block that dominates both, if both are reachable. Takes logarithmic time.
    #[inline]
    pub fn common_dominator(&self, a: Block, b: Block) -> Option<Block> {
        if !self.is_reachable(a) || !self.is_reachable(b) {
            return None;
        }
        if self.dominates(a, b) {
            return Some(a);
        }
        self.idom(self.climb_while(a, |above| !self.dominates(above, b)))
    }

    /// Climbs the tree from `block` while the block above passes `test`, and gives the last one
    /// reached. Takes logarithmic time, so `test` must fail for all that dominate one that fails.
    #[inline]
    pub fn climb_while(&self, mut block: Block, mut test: impl FnMut(Block) -> bool) -> Block {
        while let Some(idom) = self.idom(block).filter(|&idom| test(idom)) {
            let far = Block::from_raw(self.nodes[block.index()].jump);
            block = if test(far) { far } else { idom };
        }
        block
    }
}
