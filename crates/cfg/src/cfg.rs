//! One scan of the caller's graph: edges in both directions, and depth-first orders.

use alloc::vec::Vec;

use phiweb_core::tables::{IndexVec, Packed, Span, refill_to_bound, reported};
use phiweb_core::{Block, Edge, Graph, Program};

use crate::ids::Number;

phiweb_core::index_types! {
    /// An edge's index when the edges are listed by the block that they leave.
    struct Outgoing;

    /// An edge's index when they are listed by the block that they enter.
    struct Incoming;
}

/// A graph's successors, predecessors and depth-first orders, in flat arrays.
///
/// Scanned from a [`Graph`], it knows the reachable blocks. Scanned from a [`Program`], it also
/// knows the unreachable ones and their edges. Any other id below the bound has no edges.
#[derive(Clone, Debug, Default)]
pub struct Cfg {
    nodes: IndexVec<Block, Node>,
    successors: IndexVec<Outgoing, Block>,
    arrivals: IndexVec<Outgoing, Arrival>,
    predecessors: IndexVec<Incoming, Edge>,
    /// The reachable blocks in preorder, then the unreachable ones.
    blocks: IndexVec<Number, Block>,
    /// The parent of each reachable block in the depth-first tree. The entry is its own.
    parents: IndexVec<Number, Number>,
    postorder: Vec<Block>,
    /// The reachable blocks with several ways in. The start of the function is one into the entry.
    joins: Vec<Number>,
    whole_program: bool,
    stack: Vec<Frame>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    /// None if the block is unreachable.
    number: Packed<Number>,
    successors: Span<Outgoing>,
    first_predecessor: Incoming,
    predecessor_count: u32,
}

/// An edge, and its index among the predecessors of its target.
#[derive(Clone, Copy, Debug)]
struct Arrival {
    edge: Edge,
    index: u32,
}

/// A block on the search path, and its edges that are still to be tried.
#[derive(Clone, Copy, Debug)]
struct Frame {
    number: Number,
    untried: Span<Outgoing>,
}

impl Cfg {
    /// Scans the reachable part of `graph`.
    ///
    /// # Panics
    /// If it names a block at or past its [`block_bound`](Graph::block_bound).
    pub fn new(graph: &impl Graph) -> Self {
        let mut cfg = Self::default();
        cfg.compute(graph);
        cfg
    }

    /// Scans all of `program`, unreachable blocks included.
    ///
    /// # Panics
    /// If it names a block at or past its [`block_bound`](Graph::block_bound).
    pub fn of_program(program: &impl Program) -> Self {
        let mut cfg = Self::default();
        cfg.compute_program(program);
        cfg
    }

    /// [`new`](Self::new), in place.
    pub fn compute(&mut self, graph: &impl Graph) {
        self.start(graph, false);
        self.search(graph.entry(), |cfg, block| cfg.scan_block(graph, block));
        self.invert_edges();
    }

    /// [`of_program`](Self::of_program), in place.
    pub fn compute_program(&mut self, program: &impl Program) {
        self.start(program, true);
        // The caller's order is likely that of its memory, so it is faster than the search's.
        let mut count = 0;
        for block in program.blocks() {
            reported(&mut self.nodes, block, "Program::blocks");
            self.scan_block(program, block);
            count += 1;
        }
        self.search_scanned(program.entry());
        if self.blocks.len() < count {
            for block in program.blocks() {
                if !self.is_reachable(block) {
                    self.enlist(block);
                }
            }
        }
        self.invert_edges();
    }

    fn start(&mut self, graph: &impl Graph, whole_program: bool) {
        refill_to_bound(&mut self.nodes, graph.block_bound(), Node::default());
        reported(&mut self.nodes, graph.entry(), "Graph::entry");
        self.successors.clear();
        self.arrivals.clear();
        self.blocks.clear();
        self.parents.clear();
        self.postorder.clear();
        self.stack.clear();
        self.whole_program = whole_program;
    }

    #[inline(always)]
    fn scan_block(&mut self, graph: &impl Graph, block: Block) {
        let start = self.successors.next_idx();
        for (slot, target) in graph.successors(block).enumerate() {
            self.arrivals.push(Arrival { edge: Edge::new(block, slot), index: 0 });
            self.successors.push(target);
        }
        self.nodes[block].successors = Span::new(start, self.successors.next_idx());
    }

    /// Not generic, so that it is compiled once.
    fn search_scanned(&mut self, entry: Block) {
        self.search(entry, |_, _| {});
    }

    /// A depth-first search. `scan` is called on each block when it is first met.
    #[inline(always)]
    fn search(&mut self, entry: Block, mut scan: impl FnMut(&mut Self, Block)) {
        scan(self, entry);
        let mut top = self.discover(entry, Number::new(0));
        loop {
            if !top.untried.is_empty() {
                let target = self.successors[top.untried.start];
                top.untried.start += 1;
                if !self.is_reachable(target) {
                    self.stack.push(top);
                    scan(self, target);
                    top = self.discover(target, top.number);
                }
            } else {
                self.postorder.push(self.blocks[top.number]);
                let Some(below) = self.stack.pop() else { return };
                top = below;
            }
        }
    }

    #[inline(always)]
    fn discover(&mut self, block: Block, parent: Number) -> Frame {
        let number = self.parents.push(parent);
        self.enlist(block);
        let node = &mut self.nodes[block];
        node.number = number.into();
        Frame { number, untried: node.successors }
    }

    /// Makes `block` the next of `blocks`, and so the next predecessor of its successors.
    #[inline(always)]
    fn enlist(&mut self, block: Block) {
        self.blocks.push(block);
        let edges = self.nodes[block].successors;
        for (&target, arrival) in
            edges.of(&self.successors).iter().zip(edges.of_mut(&mut self.arrivals))
        {
            let target = reported(&mut self.nodes, target, "Graph::successors");
            arrival.index = target.predecessor_count;
            target.predecessor_count += 1;
        }
    }

    /// Fills in the predecessors and the joins. No branch here depends on the graph, as
    /// mispredictions would take most of the time: each block is written down as the next join, and
    /// stays only if it is one.
    fn invert_edges(&mut self) {
        let (entry, nodes) = (self.entry(), self.nodes.as_mut_slice());
        self.joins.resize(self.blocks.len(), Number::new(0));
        let (mut next, mut join_count) = (Incoming::new(0), 0);
        for (number, &block) in self.blocks.iter_enumerated() {
            let node = &mut nodes[block];
            node.first_predecessor = next;
            next += node.predecessor_count as usize;
            self.joins[join_count] = number;
            let ways_in = node.predecessor_count + u32::from(block == entry);
            join_count += usize::from((ways_in > 1) & node.number.is_some());
        }
        self.joins.truncate(join_count);
        self.predecessors.resize(self.successors.len(), Edge::new(entry, 0));
        for (&target, &Arrival { edge, index }) in self.successors.iter().zip(&self.arrivals) {
            self.predecessors[nodes[target].first_predecessor + index as usize] = edge;
        }
    }

    /// One more than the largest block id.
    #[inline]
    pub fn block_bound(&self) -> usize {
        self.nodes.len()
    }

    /// How many edges the known blocks have.
    #[inline]
    pub fn edge_count(&self) -> usize {
        self.successors.len()
    }

    /// The block where execution starts.
    #[inline]
    pub fn entry(&self) -> Block {
        self.blocks[Number::new(0)]
    }

    /// Whether this was scanned from a [`Program`], and so knows of unreachable blocks.
    #[inline]
    pub fn is_whole_program(&self) -> bool {
        self.whole_program
    }

    /// Whether a path leads from the entry to `block`.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].number.is_some()
    }

    /// The targets of `block`'s edges, by slot.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        self.nodes[block].successors.of(&self.successors)
    }

    /// The edges into `block`, in the order of [`blocks`](Self::blocks) and then by slot.
    ///
    /// So edges from one block stand together, and those from unreachable blocks come last.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Edge] {
        let node = &self.nodes[block];
        let first = node.first_predecessor.index();
        &self.predecessors.raw[first..first + node.predecessor_count as usize]
    }

    /// The [`predecessors`](Self::predecessors) of `block`, with the edges from one block together.
    /// However many those are, they take logarithmic time.
    #[inline]
    pub fn predecessor_groups(&self, block: Block) -> impl Iterator<Item = &[Edge]> + Clone {
        let mut rest = self.predecessors(block);
        core::iter::from_fn(move || {
            let len = match rest {
                [] => return None,
                [first, second, ..] if first.from() == second.from() => {
                    rest.partition_point(|edge| edge.from() == first.from())
                }
                _ => 1,
            };
            rest.split_off(..len)
        })
    }

    /// The block that `edge` enters.
    #[inline]
    pub fn target(&self, edge: Edge) -> Block {
        self.successors(edge.from())[edge.slot()]
    }

    /// Where `edge` stands among the [`predecessors`](Self::predecessors) of its target.
    #[inline]
    pub fn predecessor_index(&self, edge: Edge) -> usize {
        self.nodes[edge.from()].successors.of(&self.arrivals)[edge.slot()].index as usize
    }

    /// The edges that leave a block with several ways out and enter one with several ways in, in
    /// the order of [`blocks`](Self::blocks) and then by slot.
    ///
    /// Code for such an edge alone fits in neither block, so register allocators often want each
    /// split by a new block. Repeated edges count one by one, and the start of the function is one
    /// more way into the entry.
    pub fn critical_edges(&self) -> impl Iterator<Item = Edge> + Clone {
        let forks = self.blocks.iter().filter(|&&block| self.successors(block).len() > 1);
        let edges = forks.flat_map(|&fork| {
            (0..self.successors(fork).len()).map(move |slot| Edge::new(fork, slot))
        });
        edges.filter(|&edge| {
            let target = self.target(edge);
            target == self.entry() || self.predecessors(target).len() > 1
        })
    }

    /// Every known block: [`preorder`](Self::preorder), then [`unreachable`](Self::unreachable).
    #[inline]
    pub fn blocks(&self) -> &[Block] {
        &self.blocks.raw
    }

    /// The reachable blocks, as a depth-first search that tries slots in order first meets them.
    #[inline]
    pub fn preorder(&self) -> &[Block] {
        &self.blocks.raw[..self.postorder.len()]
    }

    /// The reachable blocks, as that search leaves them.
    #[inline]
    pub fn postorder(&self) -> &[Block] {
        &self.postorder
    }

    /// The reachable blocks, each before its successors except along edges that close a cycle.
    #[inline]
    pub fn reverse_postorder(
        &self,
    ) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + Clone {
        self.postorder.iter().rev().copied()
    }

    /// The unreachable blocks, in the order of [`Program::blocks`].
    #[inline]
    pub fn unreachable(&self) -> &[Block] {
        &self.blocks.raw[self.postorder.len()..]
    }

    /// The number of `block`, if it is reachable.
    #[inline]
    pub(crate) fn number(&self, block: Block) -> Option<Number> {
        self.nodes[block].number.get()
    }

    /// The number of a block that is known to be reachable.
    #[inline]
    pub(crate) fn reachable_number(&self, block: Block) -> Number {
        self.number(block).expect("the block is reachable")
    }

    #[inline]
    pub(crate) fn block(&self, number: Number) -> Block {
        self.blocks[number]
    }

    /// The reachable blocks with several ways in, in preorder.
    #[inline]
    pub(crate) fn joins(&self) -> impl DoubleEndedIterator<Item = (Number, Block)> {
        self.joins.iter().map(|&number| (number, self.blocks[number]))
    }

    /// The parent of each reachable block in the depth-first tree. The entry is its own.
    #[inline]
    pub(crate) fn parents(&self) -> &IndexVec<Number, Number> {
        &self.parents
    }
}
