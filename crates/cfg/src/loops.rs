//! The loop forest: Havlak's loops, found in near-linear time as Ramalingam (1999) describes.
//!
//! Headers are tried innermost first, and each loop found is collapsed into its header. An edge is
//! shown to the search only once the header being tried is a depth-first ancestor of both its
//! ends. So each edge is followed once, however many irreducible loops it enters.

use alloc::vec::Vec;

use phiweb_core::Block;

use crate::{Cfg, NONE, refill};

/// A loop of a [`Loops`] forest. Loops are numbered from 0, each before the loops inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);

impl Loop {
    /// The loop's number, for side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The loops of a graph, and how they nest.
///
/// The outermost loops are the strongly connected components that have a cycle. A loop's header
/// is its first block in [`Cfg::preorder`], and its inner loops are those that remain without the
/// header. A loop is irreducible if it can also be entered elsewhere. Unreachable blocks are in
/// no loop.
#[derive(Clone, Debug, Default)]
pub struct Loops {
    innermost: Vec<u32>,
    loops: Vec<Info>,
    /// The blocks of all loops, each loop's in one run.
    blocks: Vec<Block>,
    vertices: Vec<Vertex>,
    links: Vec<Link>,
    stack: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Info {
    parent: u32,
    depth: u32,
    /// This loop's run in `Loops::blocks`.
    start: u32,
    end: u32,
    irreducible: bool,
}

/// Working state, by depth-first number.
#[derive(Clone, Copy, Debug)]
struct Vertex {
    /// The union-find link towards the outermost header found so far.
    leader: u32,
    /// The header of the innermost loop around this vertex, other than the one it heads.
    header: u32,
    /// Edges whose ends have this vertex as their nearest common ancestor.
    held: u32,
    /// Edges into this vertex, or its collapsed loop, that the search may follow.
    incoming: u32,
    /// The least common ancestor of the ends of any edge into this vertex.
    entered_from: u32,
    /// The same over the other blocks of the loop that it heads.
    body_entered_from: u32,
    /// The number of blocks in the loop that it heads, or 0.
    size: u32,
}

/// An edge in a linked list.
#[derive(Clone, Copy, Debug)]
struct Link {
    from: u32,
    to: u32,
    next: u32,
}

impl Loops {
    /// The loop forest of `cfg`.
    pub fn new(cfg: &Cfg) -> Self {
        let mut loops = Self::default();
        loops.compute(cfg);
        loops
    }

    /// [`new`](Self::new), in place.
    pub fn compute(&mut self, cfg: &Cfg) {
        refill(&mut self.innermost, cfg.block_bound(), NONE);
        self.loops.clear();
        self.blocks.clear();
        if self.hold_edges(cfg) {
            for header in (0..self.vertices.len() as u32).rev() {
                self.collapse_loop(header);
            }
            self.build_forest(cfg);
        }
    }

    /// Files each edge under its ends' common ancestor, and says whether any closes a cycle.
    fn hold_edges(&mut self, cfg: &Cfg) -> bool {
        self.vertices.clear();
        self.vertices.extend((0..cfg.preorder().len() as u32).map(|leader| Vertex {
            leader,
            header: NONE,
            held: NONE,
            incoming: NONE,
            entered_from: NONE,
            body_entered_from: NONE,
            size: 0,
        }));
        self.links.clear();
        let (path, mut cyclic) = (&mut self.stack, false);
        for ((from, &block), &parent) in (0..).zip(cfg.preorder()).zip(cfg.parents()) {
            while path.pop_if(|top| *top > parent).is_some() {}
            path.push(from);
            for &target in cfg.successors(block) {
                let to = cfg.number(target);
                let ancestor =
                    if to >= from { from } else { path[path.partition_point(|&v| v <= to) - 1] };
                cyclic |= ancestor == to;
                let entered_from = &mut self.vertices[to as usize].entered_from;
                *entered_from = ancestor.min(*entered_from);
                let held = &mut self.vertices[ancestor as usize].held;
                let next = core::mem::replace(held, self.links.len() as u32);
                self.links.push(Link { from, to, next });
            }
        }
        path.clear();
        cyclic
    }

    fn collapse_loop(&mut self, header: u32) {
        let mut link = self.vertices[header as usize].held;
        while link != NONE {
            let Link { from, to, next } = self.links[link as usize];
            if to == header {
                self.stack.push(from);
            } else {
                let leader = self.leader(to);
                let incoming = &mut self.vertices[leader as usize].incoming;
                self.links[link as usize].next = core::mem::replace(incoming, link);
            }
            link = next;
        }
        if self.stack.is_empty() {
            return;
        }
        let (mut size, mut body_entered_from) = (1, NONE);
        while let Some(number) = self.stack.pop() {
            let member = self.leader(number);
            if member == header {
                continue;
            }
            let member = &mut self.vertices[member as usize];
            (member.leader, member.header) = (header, header);
            size += member.size.max(1);
            body_entered_from =
                body_entered_from.min(member.entered_from).min(member.body_entered_from);
            let mut link = member.incoming;
            while link != NONE {
                self.stack.push(self.links[link as usize].from);
                link = self.links[link as usize].next;
            }
        }
        let header = &mut self.vertices[header as usize];
        (header.size, header.body_entered_from) = (size, body_entered_from);
    }

    fn leader(&mut self, mut number: u32) -> u32 {
        loop {
            let above = self.vertices[number as usize].leader;
            if above == number {
                return number;
            }
            let further = self.vertices[above as usize].leader;
            self.vertices[number as usize].leader = further;
            number = further;
        }
    }

    /// Each loop's `end` grows as its blocks, and the runs of its inner loops, are placed.
    fn build_forest(&mut self, cfg: &Cfg) {
        let blocks = cfg.preorder();
        for ((number, &block), vertex) in (0..).zip(blocks).zip(&self.vertices) {
            let room = vertex.size.max(1);
            let (mut parent, mut depth, mut start) = (NONE, 1, self.blocks.len() as u32);
            if vertex.header != NONE {
                parent = self.innermost[blocks[vertex.header as usize].index()];
                let outer = &mut self.loops[parent as usize];
                (depth, start) = (outer.depth + 1, outer.end);
                outer.end += room;
                self.blocks[start as usize] = block;
            } else if vertex.size != 0 {
                self.blocks.resize((start + room) as usize, block);
            }
            self.innermost[block.index()] = parent;
            if vertex.size != 0 {
                self.innermost[block.index()] = self.loops.len() as u32;
                let irreducible = vertex.body_entered_from < number;
                self.loops.push(Info { parent, depth, start, end: start + 1, irreducible });
            }
        }
    }

    /// Every loop, outer ones before those inside them.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        (0..self.loops.len() as u32).map(Loop)
    }

    /// The innermost loop that holds `block`.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        Some(Loop(self.innermost[block.index()])).filter(|id| id.0 != NONE)
    }

    /// How many loops hold `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |id| self.loops[id.index()].depth)
    }

    /// The loop's first block. It dominates the others unless the loop is irreducible.
    #[inline]
    pub fn header(&self, id: Loop) -> Block {
        self.blocks(id)[0]
    }

    /// The loop directly around this one.
    #[inline]
    pub fn parent(&self, id: Loop) -> Option<Loop> {
        Some(Loop(self.loops[id.index()].parent)).filter(|id| id.0 != NONE)
    }

    /// The loop's blocks, those of inner loops included, with the header first.
    #[inline]
    pub fn blocks(&self, id: Loop) -> &[Block] {
        let info = &self.loops[id.index()];
        &self.blocks[info.start as usize..info.end as usize]
    }

    /// Whether `block` is in the loop, at any depth. Takes constant time.
    #[inline]
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        let outer = &self.loops[id.index()];
        self.innermost(block).is_some_and(|inner| {
            (outer.start..outer.end).contains(&self.loops[inner.index()].start)
        })
    }

    /// Whether the loop can be entered at a block other than its header.
    #[inline]
    pub fn is_irreducible(&self, id: Loop) -> bool {
        self.loops[id.index()].irreducible
    }
}
