//! Places the virtual copies into each phi's inbox.
//!
//! An argument is copied *early*, before the terminator, wherever that works. The inbox is then
//! written on the block's other edges too, which is harmless: only the phi's block reads it.
//!
//! It is copied *late*, on the edge, if the terminator defines it or if another edge of that
//! terminator has claimed the inbox for something else. A late copy splits the edge only if it
//! stays a move.
//!
//! ```text
//! r = invoke f(), to next(r)      late: r does not exist before the terminator
//! branch c, join(a), join(b)      a is early, and b is late
//! ```

use alloc::vec::Vec;

use phiweb_core::tables::IndexVec;
use phiweb_core::{Argument, Block, Edge, Site};

use super::nodes::Nodes;
use super::scan::{Code, Incoming, Scan, Spot};
use super::twins::Twins;
use crate::Constraints;
use crate::ids::Phi;

/// A virtual copy into a phi's inbox.
#[derive(Clone, Copy, Debug)]
pub(super) struct InboxCopy {
    pub phi: Phi,
    /// Never undefined.
    pub argument: Argument,
    pub from: Block,
}

/// A virtual copy on an edge.
#[derive(Clone, Copy, Debug)]
pub(super) struct LateCopy {
    pub copy: InboxCopy,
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
    /// In the order of their phis.
    pub early: Vec<InboxCopy>,
    /// Where each phi's part of `early` starts, and last where they all end.
    early_starts: IndexVec<Phi, u32>,
    pub late: Vec<LateCopy>,
    /// For each phi, the one whose inbox has the same register. See [`twins`](super::twins).
    pub hosts: IndexVec<Phi, Phi>,
    twins: Twins,
    edges: EdgeIndex,
}

impl Isolation {
    pub fn build(&mut self, code: &Code, nodes: &Nodes, constraints: &dyn Constraints) {
        self.early.clear();
        self.late.clear();
        self.edges.0.clear();
        self.early_starts.clear();
        self.early_starts.push(0);
        self.hosts.clear();
        self.twins.reset();
        for phi in code.phis.indices() {
            let (first_early, first_late) = (self.early.len(), self.late.len());
            if nodes.is_needed(phi) {
                for repeated in code.incoming.get(phi).chunk_by(|a, b| a.from == b.from) {
                    match *repeated {
                        [Incoming { argument: Argument::Undefined, .. }] => {}
                        [only @ Incoming { argument, from, .. }] if !is_born_late(&only, code) => {
                            self.early.push(InboxCopy { phi, argument, from });
                        }
                        _ => self.place_contended(phi, repeated, code, nodes, constraints),
                    }
                }
            }
            self.hosts.push(match self.late.len() == first_late {
                true => self.twins.find_host(phi, &mut self.early, first_early, code, nodes),
                false => phi,
            });
            self.early_starts.push(self.early.len() as u32);
        }
    }

    #[inline]
    pub fn early_into(&self, phi: Phi) -> &[InboxCopy] {
        &self.early[self.early_starts[phi] as usize..self.early_starts[phi + 1] as usize]
    }

    /// Adds the reads that the copies make.
    pub fn add_reads(&self, scan: &mut Scan) {
        let mut add = |copy: &InboxCopy, is_late: bool| {
            if let Argument::Value(value) = copy.argument {
                let span = scan.span(copy.from);
                let point = if is_late { span.end } else { span.exit_copy() };
                scan.add_read(value, Spot { block: copy.from, point });
            }
        };
        self.early.iter().for_each(|copy| add(copy, false));
        self.late.iter().for_each(|late| add(&late.copy, true));
    }

    /// Places the copies for the `repeated` edges that lead from one block to `phi`, where a single
    /// early copy may not serve them all.
    fn place_contended(
        &mut self,
        phi: Phi,
        repeated: &[Incoming],
        code: &Code,
        nodes: &Nodes,
        constraints: &dyn Constraints,
    ) {
        let (from, target) = (repeated[0].from, code.home(phi));
        let defined = repeated.iter().filter(|incoming| incoming.argument != Argument::Undefined);
        // An edge that may not be split has first claim to the early copy.
        let can_split = |it: &Incoming| it.edge().is_some_and(|edge| constraints.can_split(edge));
        let claim = defined.clone().min_by_key(|it| (can_split(it), is_born_late(it, code)));
        let early = claim.filter(|claim| !is_born_late(claim, code)).map(|claim| claim.argument);
        self.early.extend(early.map(|argument| InboxCopy { phi, argument, from }));

        let is_served =
            |it: &Incoming| early.is_some_and(|early| nodes.are_equal(early, it.argument));
        for incoming in defined.filter(|incoming| !is_served(incoming)) {
            let late = |edge: Edge| {
                let room = if code.predecessors(target).len() == 1 && target != code.cfg.entry() {
                    Room::Target
                } else if constraints.can_split(edge) {
                    Room::NewBlock
                } else {
                    Room::Nowhere
                };
                let copy = InboxCopy { phi, argument: incoming.argument, from };
                LateCopy { copy, edge, room, site: incoming.site }
            };
            match incoming.edge() {
                Some(edge) => self.late.push(late(edge)),
                None => self.late.extend(self.edges.between(from, target, code).map(late)),
            }
        }
    }
}

/// Whether the argument is defined by the very terminator that passes it.
#[inline]
fn is_born_late(incoming: &Incoming, code: &Code) -> bool {
    matches!(incoming.argument, Argument::Value(value)
        if code.definition(value).point == code.span(incoming.from).terminator())
}

/// Every edge with its source and target, sorted. Empty until it is needed.
#[derive(Clone, Debug, Default)]
struct EdgeIndex(Vec<([Block; 2], Edge)>);

impl EdgeIndex {
    fn between(&mut self, from: Block, to: Block, code: &Code) -> impl Iterator<Item = Edge> {
        if self.0.is_empty() {
            for &block in code.cfg.postorder() {
                let edges = code.predecessors(block).iter();
                self.0.extend(edges.map(|&edge| ([edge.from(), block], edge)));
            }
            self.0.sort_unstable();
        }
        let rest = &self.0[self.0.partition_point(|&(ends, _)| ends < [from, to])..];
        rest.iter().take_while(move |&&(ends, _)| ends == [from, to]).map(|&(_, edge)| edge)
    }
}
