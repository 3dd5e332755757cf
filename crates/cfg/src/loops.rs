//! The loop forest: Havlak's loops, found in near-linear time as Ramalingam (1999) describes.
//!
//! Headers are tried innermost first, and each loop found is collapsed into its header. An edge is
//! shown to the search only once the header being tried is a depth-first ancestor of both its
//! ends. So each edge is followed once, however many irreducible loops it enters.
//!
//! ```text
//! 0 -> 1 -> 2 -> 3 -> 4      Header 2 is tried first. Going back from 3 finds the loop {2, 3}.
//!      ^    ^----'    |      Going back from 4 then meets 3, which now stands for that whole
//!      '--------------'      loop, so only the edges into the loop are followed further.
//! ```

use alloc::vec::Vec;

use phiweb_core::Block;
use phiweb_core::tables::{IndexVec, List, Lists, Packed, Span, UnionFind, refill};

use crate::Cfg;
use crate::ids::Number;

phiweb_core::index_types! {
    /// What a [`Loop`] wraps, so that callers cannot make one up.
    struct LoopId;

    /// An index of `Loops::blocks`.
    struct Member;
}

/// A loop of a [`Loops`] forest. Loops are numbered from 0, each before the loops inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(LoopId);

impl Loop {
    /// The loop's number, for side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0.index()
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
    innermost: IndexVec<Block, Packed<LoopId>>,
    loops: IndexVec<LoopId, Info>,
    /// The blocks of all loops. Those of one loop stand together, with the header first.
    blocks: IndexVec<Member, Block>,
    vertices: IndexVec<Number, Vertex>,
    /// Each set is a loop found so far, under its header, or a block that is in none yet.
    collapsed: UnionFind<Number>,
    /// Edges, each as its source and its target.
    edges: Lists<(Number, Number)>,
    stack: Vec<Number>,
}

#[derive(Clone, Copy, Debug)]
struct Info {
    parent: Packed<LoopId>,
    depth: u32,
    blocks: Span<Member>,
    irreducible: bool,
}

/// What the search knows of a block. An edge's *ancestor* is the nearest block that has both of its
/// ends below it in the depth-first tree.
#[derive(Clone, Copy, Debug)]
struct Vertex {
    /// The header of the innermost loop around this block, other than the one it heads.
    header: Packed<Number>,
    /// The edges whose ancestor this is. They are held back until it is tried as a header.
    held: List,
    /// The edges into this block, or its collapsed loop, that are no longer held back.
    incoming: List,
    /// The earliest ancestor of any edge into this block, or else the block itself.
    entered_from: Number,
    /// The same over the other blocks of the loop that it heads. If that is before the header, the
    /// loop can be entered without passing it.
    body_entered_from: Number,
    /// The number of blocks in the loop that it heads, or 0.
    size: u32,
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
        refill(&mut self.innermost, cfg.block_bound(), Packed::NONE);
        self.loops.clear();
        self.blocks.clear();
        if self.hold_edges(cfg) {
            self.collapsed.reset(self.vertices.len());
            for header in self.vertices.indices().rev() {
                self.collapse_loop(header);
            }
            self.build_forest(cfg);
        }
    }

    /// Files each edge under its ancestor, and says whether any closes a cycle.
    fn hold_edges(&mut self, cfg: &Cfg) -> bool {
        self.vertices.clear();
        self.vertices.extend(cfg.parents().indices().map(|number| Vertex {
            header: Packed::NONE,
            held: List::EMPTY,
            incoming: List::EMPTY,
            entered_from: number,
            body_entered_from: number,
            size: 0,
        }));
        self.edges.clear();
        // The path from the entry down to `from`.
        let (path, mut cyclic) = (&mut self.stack, false);
        for (from, &parent) in cfg.parents().iter_enumerated() {
            while path.pop_if(|top| *top > parent).is_some() {}
            path.push(from);
            for &target in cfg.successors(cfg.block(from)) {
                let to = cfg.reachable_number(target);
                let ancestor =
                    if to >= from { from } else { path[path.partition_point(|&v| v <= to) - 1] };
                cyclic |= ancestor == to;
                let entered_from = &mut self.vertices[to].entered_from;
                *entered_from = ancestor.min(*entered_from);
                self.edges.push(&mut self.vertices[ancestor].held, (from, to));
            }
        }
        path.clear();
        cyclic
    }

    /// If edges lead back to `header`, makes one set of all that leads to them.
    fn collapse_loop(&mut self, header: Number) {
        while let Some((from, to)) = self.edges.pop(&mut self.vertices[header].held) {
            if to == header {
                self.stack.push(from);
            } else {
                self.edges.push(&mut self.vertices[self.collapsed.root(to)].incoming, (from, to));
            }
        }
        if self.stack.is_empty() {
            return;
        }
        let (mut size, mut body_entered_from) = (1, header);
        while let Some(number) = self.stack.pop() {
            let member = self.collapsed.root(number);
            if member == header {
                continue;
            }
            self.collapsed.link(header, member);
            let member = &mut self.vertices[member];
            member.header = header.into();
            size += member.size.max(1);
            body_entered_from =
                body_entered_from.min(member.entered_from).min(member.body_entered_from);
            self.stack.extend(self.edges.iter(member.incoming).map(|(from, _)| from));
        }
        let header = &mut self.vertices[header];
        (header.size, header.body_entered_from) = (size, body_entered_from);
    }

    /// Headers come before their blocks, so each loop's span starts with its header alone, and
    /// grows as its blocks and inner loops are met.
    fn build_forest(&mut self, cfg: &Cfg) {
        for (number, vertex) in self.vertices.iter_enumerated() {
            let (block, room) = (cfg.block(number), vertex.size.max(1) as usize);
            let parent = vertex.header.get().map_or(Packed::NONE, |h| self.innermost[cfg.block(h)]);
            let (mut depth, mut start) = (1, self.blocks.next_idx());
            if let Some(outer) = parent.get().map(|id| &mut self.loops[id]) {
                (depth, start) = (outer.depth + 1, outer.blocks.end);
                outer.blocks.end += room;
                self.blocks[start] = block;
            } else if vertex.size != 0 {
                self.blocks.resize(start.index() + room, block);
            }
            self.innermost[block] = parent;
            if vertex.size != 0 {
                let blocks = Span::new(start, start + 1);
                let irreducible = vertex.body_entered_from < number;
                self.innermost[block] =
                    self.loops.push(Info { parent, depth, blocks, irreducible }).into();
            }
        }
    }

    /// Every loop, outer ones before those inside them.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        self.loops.indices().map(Loop)
    }

    /// The innermost loop that holds `block`.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block].get().map(Loop)
    }

    /// How many loops hold `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |id| self.loops[id.0].depth)
    }

    /// The loop's first block. It dominates the others unless the loop is irreducible.
    #[inline]
    pub fn header(&self, id: Loop) -> Block {
        self.blocks(id)[0]
    }

    /// The loop directly around this one.
    #[inline]
    pub fn parent(&self, id: Loop) -> Option<Loop> {
        self.loops[id.0].parent.get().map(Loop)
    }

    /// The loop's blocks, those of inner loops included, with the header first.
    #[inline]
    pub fn blocks(&self, id: Loop) -> &[Block] {
        self.loops[id.0].blocks.of(&self.blocks)
    }

    /// Whether `block` is in the loop, at any depth. Takes constant time.
    #[inline]
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        let outer = self.loops[id.0].blocks;
        self.innermost(block).is_some_and(|inner| outer.contains(self.loops[inner.0].blocks.start))
    }

    /// Whether the loop can be entered at a block other than its header.
    #[inline]
    pub fn is_irreducible(&self, id: Loop) -> bool {
        self.loops[id.0].irreducible
    }
}
