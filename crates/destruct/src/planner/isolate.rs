//! Places the virtual copies that isolate each phi.
//!
//! An argument is copied into its slot *early*, before the terminator, wherever that works. It is
//! copied *late*, on the edge, if the terminator defines it or if another edge of that terminator
//! has claimed the slot for something else. A late copy splits the edge only if it stays a move.

use alloc::vec::Vec;

use phiweb_core::{Argument, Block, Edge, Site};

use super::nodes::Nodes;
use super::scan::{Code, Incoming, Position, Scan};
use crate::Constraints;
use crate::tables::NONE;

/// A virtual copy into a phi's slot.
#[derive(Clone, Copy, Debug)]
pub(super) struct SlotCopy {
    pub slot: u32,
    /// Never undefined.
    pub argument: Argument,
    pub from: Block,
}

/// A virtual copy on an edge.
#[derive(Clone, Copy, Debug)]
pub(super) struct LateCopy {
    pub copy: SlotCopy,
    pub edge: Edge,
    pub room: Room,
    pub site: Site,
}

/// Where an edge has room for moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Room {
    /// At the start of its target, which no other edge enters.
    Target,
    NewBlock,
    Nowhere,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Isolation {
    /// In the order of their slots.
    pub early: Vec<SlotCopy>,
    /// By slot: where its early copies start.
    early_starts: Vec<u32>,
    pub late: Vec<LateCopy>,
    /// Every edge with its source and target, sorted. Empty until it is needed.
    edges: Vec<(Block, Block, Edge)>,
}

impl Isolation {
    pub fn build(&mut self, code: &Code, nodes: &Nodes, constraints: &dyn Constraints) {
        self.early.clear();
        self.late.clear();
        self.edges.clear();
        self.early_starts.clear();
        self.early_starts.push(0);
        for slot in nodes.slots() {
            if nodes[slot].needed {
                for parallel in code.incoming.get(slot).chunk_by(|a, b| a.from == b.from) {
                    self.place(slot, parallel, code, nodes, constraints);
                }
            }
            self.early_starts.push(self.early.len() as u32);
        }
    }

    #[inline]
    pub fn early_into(&self, slot: u32) -> &[SlotCopy] {
        let slot = slot as usize;
        &self.early[self.early_starts[slot] as usize..self.early_starts[slot + 1] as usize]
    }

    /// Adds the reads that the copies make.
    pub fn add_reads(&self, scan: &mut Scan) {
        let mut add = |copy: &SlotCopy, is_late: bool| {
            if let Argument::Value(value) = copy.argument {
                let span = scan.span(copy.from);
                let point = if is_late { span.end } else { span.exit_copy() };
                scan.add_read(value, Position { block: copy.from, point });
            }
        };
        self.early.iter().for_each(|copy| add(copy, false));
        self.late.iter().for_each(|late| add(&late.copy, true));
    }

    /// Places the copies for the `parallel` edges that lead from one block to one phi.
    fn place(
        &mut self,
        slot: u32,
        parallel: &[Incoming],
        code: &Code,
        nodes: &Nodes,
        constraints: &dyn Constraints,
    ) {
        let from = parallel[0].from;
        let from_terminator = |incoming: &Incoming| {
            matches!(incoming.argument, Argument::Value(value)
                if code.definition(value).point == code.span(from).terminator())
        };
        if let [only] = parallel
            && !from_terminator(only)
        {
            let copy = SlotCopy { slot, argument: only.argument, from };
            return self.early.extend((only.argument != Argument::Undefined).then_some(copy));
        }
        let defined = parallel.iter().filter(|incoming| incoming.argument != Argument::Undefined);
        // An edge that may not be split has first claim to the slot.
        let can_split = |incoming: &Incoming| {
            incoming.slot != NONE && constraints.can_split(Edge::new(from, incoming.slot as usize))
        };
        let claim = defined.clone().min_by_key(|edge| (can_split(edge), from_terminator(edge)));
        let early = claim.filter(|claim| !from_terminator(claim)).map(|claim| claim.argument);
        if let Some(argument) = early {
            self.early.push(SlotCopy { slot, argument, from });
        }
        let target = code.definition(nodes[slot].value).block;
        let late = |incoming: &Incoming, edge: Edge| {
            let room = if code.predecessors(target).len() == 1 && target != code.cfg.entry() {
                Room::Target
            } else if constraints.can_split(edge) {
                Room::NewBlock
            } else {
                Room::Nowhere
            };
            let copy = SlotCopy { slot, argument: incoming.argument, from };
            LateCopy { copy, edge, room, site: incoming.site }
        };
        for incoming in
            defined.filter(|edge| !early.is_some_and(|it| nodes.are_equal(it, edge.argument)))
        {
            if incoming.slot == NONE {
                let edges = edges_between(&mut self.edges, code, from, target);
                self.late.extend(edges.map(|edge| late(incoming, edge)));
            } else {
                self.late.push(late(incoming, Edge::new(from, incoming.slot as usize)));
            }
        }
    }
}

fn edges_between(
    index: &mut Vec<(Block, Block, Edge)>,
    code: &Code,
    from: Block,
    to: Block,
) -> impl Iterator<Item = Edge> {
    if index.is_empty() {
        for &block in code.cfg.postorder() {
            index.extend(code.predecessors(block).iter().map(|&edge| (edge.from(), block, edge)));
        }
        index.sort_unstable();
    }
    let first = index.partition_point(|entry| (entry.0, entry.1) < (from, to));
    index[first..]
        .iter()
        .take_while(move |entry| (entry.0, entry.1) == (from, to))
        .map(|entry| entry.2)
}
