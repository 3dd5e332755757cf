//! The dominator tree, by Semi-NCA (Georgiadis, 2005).
//!
//! Plain Semi-NCA climbs the tree a step at a time, which is quadratic on some graphs. Here each
//! vertex also has a skew-binary jump pointer, so that any climb takes logarithmic time.

use alloc::vec::Vec;
use core::ops::Range;

use phiweb_core::Block;

use crate::{Cfg, NONE, refill};

/// The dominator tree of the reachable blocks, with constant-time queries.
///
/// An unreachable block is not in the tree: it dominates nothing, and nothing dominates it.
#[derive(Clone, Debug, Default)]
pub struct Dominators {
    nodes: Vec<Node>,
    preorder: Vec<Block>,
    vertices: Vec<Vertex>,
    path: Vec<u32>,
}

/// By block. The subtree is `position..position + size` of the tree's preorder.
#[derive(Clone, Copy, Debug)]
struct Node {
    position: u32,
    size: u32,
    depth: u32,
    idom: u32,
    jump: u32,
}

const OUTSIDE: Node = Node { position: NONE, size: 0, depth: 0, idom: NONE, jump: NONE };

/// Working state, by depth-first number.
#[derive(Clone, Copy, Debug)]
struct Vertex {
    /// The link of the path-compressed forest.
    ancestor: u32,
    /// The least semidominator from here up to, but not including, `ancestor`.
    least: u32,
    /// First the semidominator, then the immediate dominator.
    idom: u32,
    jump: u32,
    depth: u32,
    size: u32,
    /// Where the subtree ends in the tree's preorder.
    end: u32,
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
        self.vertices.clear();
        self.vertices.extend(cfg.parents().iter().map(|&parent| Vertex {
            ancestor: parent,
            least: parent,
            idom: parent,
            jump: 0,
            depth: 0,
            size: 1,
            end: 0,
        }));
        self.find_semidominators(cfg);
        self.find_immediate_dominators(cfg);
        self.number_tree(cfg);
    }

    fn find_semidominators(&mut self, cfg: &Cfg) {
        let vertices = &mut self.vertices[..];
        for (number, block) in cfg.joins().rev().filter(|&(number, _)| number != 0) {
            let mut semi = vertices[number].idom;
            for edge in cfg.predecessors(block) {
                let from = cfg.number(edge.from());
                if from <= number as u32 {
                    semi = semi.min(from);
                } else if from != NONE {
                    semi = semi.min(least_above(vertices, &mut self.path, from, number as u32));
                }
            }
            vertices[number].idom = semi;
            vertices[number].least = semi;
        }
    }

    fn find_immediate_dominators(&mut self, cfg: &Cfg) {
        let vertices = &mut self.vertices[..];
        for (number, &parent) in cfg.parents().iter().enumerate().skip(1) {
            let semi = vertices[number].idom;
            let mut idom = parent;
            while idom > semi {
                let vertex = &vertices[idom as usize];
                idom = if vertex.jump >= semi { vertex.jump } else { vertex.idom };
            }
            let above = vertices[idom as usize];
            let far = vertices[above.jump as usize];
            let even = above.depth - far.depth == far.depth - vertices[far.jump as usize].depth;
            let vertex = &mut vertices[number];
            vertex.idom = idom;
            vertex.jump = if even { far.jump } else { idom };
            vertex.depth = above.depth + 1;
        }
    }

    fn number_tree(&mut self, cfg: &Cfg) {
        let (vertices, blocks) = (&mut self.vertices[..], cfg.preorder());
        // In postorder a subtree is complete before its root is met. `end` starts as the
        // distance from the end of the parent's interval to the end of this one.
        for &block in &cfg.postorder()[..blocks.len() - 1] {
            let number = cfg.number(block) as usize;
            let Vertex { idom, size, .. } = vertices[number];
            vertices[number].end = vertices[idom as usize].size - 1;
            vertices[idom as usize].size += size;
        }
        refill(&mut self.nodes, cfg.block_bound(), OUTSIDE);
        self.preorder.resize(blocks.len(), blocks[0]);
        vertices[0].end = 0;
        for (number, &block) in blocks.iter().enumerate() {
            let Vertex { idom, jump, depth, size, end: offset, .. } = vertices[number];
            let end = if number == 0 { size } else { vertices[idom as usize].end - offset };
            vertices[number].end = end;
            let position = end - size;
            let (idom, jump) = (blocks[idom as usize].raw(), blocks[jump as usize].raw());
            self.nodes[block.index()] = Node { position, size, depth, idom, jump };
            self.preorder[position as usize] = block;
        }
        self.nodes[blocks[0].index()].idom = NONE;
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

/// The least semidominator among `start` and its ancestors that are numbered above `limit`.
#[inline]
fn least_above(vertices: &mut [Vertex], path: &mut Vec<u32>, start: u32, limit: u32) -> u32 {
    let mut top = start;
    while vertices[top as usize].ancestor > limit {
        path.push(top);
        top = vertices[top as usize].ancestor;
    }
    let Vertex { ancestor, mut least, .. } = vertices[top as usize];
    while let Some(number) = path.pop() {
        let vertex = &mut vertices[number as usize];
        least = least.min(vertex.least);
        vertex.least = least;
        vertex.ancestor = ancestor;
    }
    least
}
