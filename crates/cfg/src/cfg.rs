//! One scan of the caller's graph: edges in both directions, and depth-first orders.

use alloc::vec::Vec;

use phiweb_core::{Block, Edge, Graph, Program};

use crate::{NONE, refill};

/// A graph's successors, predecessors and depth-first orders, in flat arrays.
///
/// Scanned from a [`Graph`], it knows the reachable blocks. Scanned from a [`Program`], it also
/// knows the unreachable ones and their edges. Any other id below the bound has no edges.
#[derive(Clone, Debug, Default)]
pub struct Cfg {
    nodes: Vec<Node>,
    successors: Vec<Block>,
    /// Beside `successors`: each edge, and where it stands among its target's predecessors.
    arrivals: Vec<(Edge, u32)>,
    predecessors: Vec<Edge>,
    /// The reachable blocks in preorder, then the unreachable ones.
    blocks: Vec<Block>,
    /// By preorder number: the number of the parent in the depth-first tree.
    parents: Vec<u32>,
    postorder: Vec<Block>,
    /// The preorder numbers of the blocks with several ways in, first arrival being one.
    joins: Vec<u32>,
    whole_program: bool,
    stack: Vec<Frame>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    number: u32,
    successors_start: u32,
    successors_end: u32,
    predecessors_start: u32,
    predecessor_count: u32,
}

const UNSEEN: Node = Node {
    number: NONE,
    successors_start: 0,
    successors_end: 0,
    predecessors_start: 0,
    predecessor_count: 0,
};

/// A block on the search path, and its successors that are still to be tried.
#[derive(Clone, Copy, Debug)]
struct Frame {
    number: u32,
    next: u32,
    end: u32,
}

impl Cfg {
    /// Scans the reachable part of `graph`.
    pub fn new(graph: &impl Graph) -> Self {
        let mut cfg = Self::default();
        cfg.compute(graph);
        cfg
    }

    /// Scans all of `program`, unreachable blocks included.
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
        // In the caller's order, one block's fetch from memory need not wait for the last.
        let mut count = 0;
        for block in program.blocks() {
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
        refill(&mut self.nodes, graph.block_bound(), UNSEEN);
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
        let start = self.successors.len() as u32;
        for (slot, target) in graph.successors(block).enumerate() {
            self.arrivals.push((Edge::new(block, slot), 0));
            self.successors.push(target);
        }
        let node = &mut self.nodes[block.index()];
        (node.successors_start, node.successors_end) = (start, self.successors.len() as u32);
    }

    fn search_scanned(&mut self, entry: Block) {
        self.search(entry, |_, _| {});
    }

    /// `scan` is called on each block when it is first met.
    #[inline(always)]
    fn search(&mut self, entry: Block, mut scan: impl FnMut(&mut Self, Block)) {
        scan(self, entry);
        let mut top = self.discover(entry, 0);
        loop {
            if top.next < top.end {
                let target = self.successors[top.next as usize];
                top.next += 1;
                if !self.is_reachable(target) {
                    self.stack.push(top);
                    scan(self, target);
                    top = self.discover(target, top.number);
                }
            } else {
                self.postorder.push(self.blocks[top.number as usize]);
                let Some(below) = self.stack.pop() else { return };
                top = below;
            }
        }
    }

    #[inline(always)]
    fn discover(&mut self, block: Block, parent: u32) -> Frame {
        let number = self.blocks.len() as u32;
        self.parents.push(parent);
        self.enlist(block);
        let node = &mut self.nodes[block.index()];
        node.number = number;
        Frame { number, next: node.successors_start, end: node.successors_end }
    }

    /// Makes `block` the next of `blocks`, and so the next predecessor of its successors.
    #[inline(always)]
    fn enlist(&mut self, block: Block) {
        self.blocks.push(block);
        let node = &self.nodes[block.index()];
        let edges = node.successors_start as usize..node.successors_end as usize;
        for (target, arrival) in
            self.successors[edges.clone()].iter().zip(&mut self.arrivals[edges])
        {
            let count = &mut self.nodes[target.index()].predecessor_count;
            arrival.1 = *count;
            *count += 1;
        }
    }

    /// Its loops have no branch that depends on the graph: mispredictions would dominate the time.
    fn invert_edges(&mut self) {
        let nodes = &mut self.nodes[..];
        self.joins.resize(self.blocks.len(), 0);
        let (mut start, mut join_count) = (0, 0);
        for block in &self.blocks {
            let node = &mut nodes[block.index()];
            node.predecessors_start = start;
            start += node.predecessor_count;
            self.joins[join_count] = node.number;
            let ways_in = node.predecessor_count + u32::from(node.number == 0);
            join_count += usize::from((ways_in > 1) & (node.number != NONE));
        }
        self.joins.truncate(join_count);
        self.predecessors.resize(self.successors.len(), Edge::new(self.blocks[0], 0));
        for (target, &(edge, index)) in self.successors.iter().zip(&self.arrivals) {
            self.predecessors[(nodes[target.index()].predecessors_start + index) as usize] = edge;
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
        self.blocks[0]
    }

    /// Whether this was scanned from a [`Program`], and so knows of unreachable blocks.
    #[inline]
    pub fn is_whole_program(&self) -> bool {
        self.whole_program
    }

    /// Whether a path leads from the entry to `block`.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.number(block) != NONE
    }

    /// The targets of `block`'s edges, by slot.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        let node = &self.nodes[block.index()];
        &self.successors[node.successors_start as usize..node.successors_end as usize]
    }

    /// The edges into `block`, in the order of [`blocks`](Self::blocks) and then by slot.
    ///
    /// So edges from one block stand together, and those from unreachable blocks come last.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Edge] {
        let node = &self.nodes[block.index()];
        let start = node.predecessors_start as usize;
        &self.predecessors[start..start + node.predecessor_count as usize]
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
        let node = &self.nodes[edge.from().index()];
        let arrivals = &self.arrivals[node.successors_start as usize..node.successors_end as usize];
        arrivals[edge.slot()].1 as usize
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
        &self.blocks
    }

    /// The reachable blocks, as a depth-first search that tries slots in order first meets them.
    #[inline]
    pub fn preorder(&self) -> &[Block] {
        &self.blocks[..self.postorder.len()]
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
        &self.blocks[self.postorder.len()..]
    }

    /// The index of `block` in the preorder, or `NONE`.
    #[inline]
    pub(crate) fn number(&self, block: Block) -> u32 {
        self.nodes[block.index()].number
    }

    /// The reachable blocks with several ways in, in preorder, each with its number.
    #[inline]
    pub(crate) fn joins(&self) -> impl DoubleEndedIterator<Item = (usize, Block)> {
        self.joins.iter().map(|&number| (number as usize, self.blocks[number as usize]))
    }

    /// By preorder number, the depth-first parent. The entry is its own.
    #[inline]
    pub(crate) fn parents(&self) -> &[u32] {
        &self.parents
    }
}
