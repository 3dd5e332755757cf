//! The dominator tree, numbered for constant-time queries.

use core::ops::Range;

use phiweb_core::Block;
use phiweb_core::tables::{IndexVec, Packed, Span, refill};

use crate::Cfg;
use crate::ids::{Number, Position};
use crate::semi_nca::{SHORT_CLIMB, SemiNca};

/// The dominator tree of the reachable blocks, with constant-time queries.
///
/// An unreachable block is not in the tree: it dominates nothing, and nothing dominates it.
#[derive(Clone, Debug, Default)]
pub struct Dominators {
    nodes: IndexVec<Block, Node>,
    preorder: IndexVec<Position, Block>,
    semi_nca: SemiNca,
    sizes: IndexVec<Number, Sizes>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    /// The block's own position, and those of the others that it dominates.
    subtree: Span<Position>,
    depth: u32,
    idom: Packed<Block>,
    /// A dominator to skip to when climbing. In a shallow tree it is just the immediate one.
    jump: Packed<Block>,
}

/// The position of every unreachable block.
const NOWHERE: Position = Position::from_raw_unchecked(u32::MAX);

const UNREACHABLE: Node = Node {
    subtree: Span { start: NOWHERE, end: NOWHERE },
    depth: 0,
    idom: Packed::NONE,
    jump: Packed::NONE,
};

/// Counts of blocks, from which a block's positions follow once its parent's are known.
#[derive(Clone, Copy, Debug)]
struct Sizes {
    /// In its subtree.
    own: u32,
    /// In the subtrees of its later siblings.
    later_siblings: u32,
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
            let jumps = self.semi_nca.jumps_before(cfg.parents().next_idx());
            for (&block, jump) in cfg.preorder().iter().zip(jumps) {
                self.nodes[block].jump = cfg.block(jump.target).into();
            }
        }
    }

    /// In postorder a subtree is complete before its root is met, and later siblings come first.
    fn measure_subtrees(&mut self, cfg: &Cfg) {
        let idoms = self.semi_nca.idoms.as_slice();
        refill(&mut self.sizes, idoms.len(), Sizes { own: 1, later_siblings: 0 });
        let sizes = self.sizes.as_mut_slice();
        for &block in &cfg.postorder()[..idoms.len() - 1] {
            let number = cfg.reachable_number(block);
            let idom = idoms[number];
            sizes[number].later_siblings = sizes[idom].own - 1;
            sizes[idom].own += sizes[number].own;
        }
    }

    /// Fills in the nodes and the preorder, and gives the greatest depth.
    fn place_subtrees(&mut self, cfg: &Cfg) -> u32 {
        let (blocks, entry, mut deepest) = (cfg.preorder(), cfg.entry(), 0);
        refill(&mut self.nodes, cfg.block_bound(), UNREACHABLE);
        self.preorder.resize(blocks.len(), entry);
        let whole = Span::new(Position::new(0), self.preorder.next_idx());
        let (nodes, preorder) = (self.nodes.as_mut_slice(), self.preorder.as_mut_slice());
        (nodes[entry].subtree, preorder[whole.start]) = (whole, entry);
        let others =
            blocks[1..].iter().zip(&self.semi_nca.idoms.raw[1..]).zip(&self.sizes.raw[1..]);
        for ((&block, &idom), sizes) in others {
            let idom = blocks[idom.index()];
            let end = nodes[idom].subtree.end - sizes.later_siblings as usize;
            let (subtree, depth) =
                (Span::new(end - sizes.own as usize, end), nodes[idom].depth + 1);
            nodes[block] = Node { subtree, depth, idom: idom.into(), jump: idom.into() };
            preorder[subtree.start] = block;
            deepest = deepest.max(depth);
        }
        deepest
    }

    /// Whether `block` is in the tree.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.position(block) != NOWHERE
    }

    /// The immediate dominator. The entry and unreachable blocks have none.
    #[inline]
    pub fn idom(&self, block: Block) -> Option<Block> {
        self.nodes[block].idom.get()
    }

    /// Whether `b` is reachable and every path to it passes `a`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.subtree(a).contains(self.position(b))
    }

    /// Whether `a` dominates `b` and is another block.
    #[inline]
    pub fn strictly_dominates(&self, a: Block, b: Block) -> bool {
        a != b && self.dominates(a, b)
    }

    /// How many blocks strictly dominate `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block].depth
    }

    /// The reachable blocks in the tree's preorder, with siblings in reverse postorder.
    ///
    /// A block comes after its dominators, and after its predecessors except along edges that
    /// close a cycle.
    #[inline]
    pub fn preorder(&self) -> &[Block] {
        &self.preorder.raw
    }

    /// The part of [`preorder`](Self::preorder) that `block` dominates, which starts with `block`.
    ///
    /// For an unreachable block it is empty and starts at `u32::MAX`.
    #[inline]
    pub fn interval(&self, block: Block) -> Range<u32> {
        let Span { start, end } = self.subtree(block);
        start.raw()..end.raw()
    }

    /// The [`interval`](Self::interval) of `block`, typed.
    #[doc(hidden)]
    #[inline]
    pub fn subtree(&self, block: Block) -> Span<Position> {
        self.nodes[block].subtree
    }

    /// Where that starts.
    #[doc(hidden)]
    #[inline]
    pub fn position(&self, block: Block) -> Position {
        self.subtree(block).start
    }

    /// The block with that position.
    #[doc(hidden)]
    #[inline]
    pub fn block_at(&self, position: Position) -> Block {
        self.preorder[position]
    }

    /// The blocks whose immediate dominator is `block`, in reverse postorder.
    #[inline]
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        let Span { start, end } = self.subtree(block);
        let mut next = if start < end { start + 1 } else { end };
        core::iter::from_fn(move || {
            let child = (next < end).then(|| self.preorder[next])?;
            next = self.subtree(child).end;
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
            let far = self.nodes[block].jump.get().unwrap_or(idom);
            block = if test(far) { far } else { idom };
        }
        block
    }
}
