//! Follows each read backwards along every path, to whatever wrote the cell that it reads.
//!
//! A claim says that a cell holds a value at some time. A move hands the claim to its source, and
//! the top of a block hands it to each edge, with a phi replaced by that edge's argument. A claim
//! that comes round to itself holds, since every real path starts at the entry.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use hashbrown::HashSet;
use index_vec::index_vec;
use phiweb_cfg::Cfg;
use phiweb_core::tables::{Groups, IndexVec};
use phiweb_core::{Argument, Block, Edge};

use super::landmarks::Landmarks;
use super::listing::{Cell, Effect, Listing, Origin, Read, Time, Way};
use super::{CheckError, Found};

/// How many edges claims about a cell may follow one by one, for each write of the cell. After that
/// they jump between its landmarks. Those take long to find in a large irreducible loop, and most
/// cells are live in so few blocks that they never need them.
const EDGES_PER_WRITE: usize = 16;

#[derive(Clone, Copy, Debug)]
enum Stretch {
    Arrival,
    Block(Block),
    Edge(Edge),
}

/// Just before `time`, `cell` holds `expected`. Nothing ever holds `Undefined`: that stands for a
/// claim that has failed, and is followed only to learn what is there instead.
#[derive(Clone, Copy, Debug)]
struct Claim {
    cell: Cell,
    expected: Argument,
    stretch: Stretch,
    time: Time,
}

struct Tracer<'a> {
    listing: &'a Listing,
    cfg: &'a Cfg,
    landmarks: Landmarks,
    ways_in: &'a Groups<Block, Edge>,
    /// How many edges have been followed one by one for each cell.
    walked: IndexVec<Cell, usize>,
    open: Vec<Claim>,
    /// The claims that have reached the top of a block.
    seen: HashSet<(Block, Cell, Argument)>,
}

pub(super) fn check_reads(listing: &Listing, cfg: &Cfg) -> Result<(), CheckError> {
    let (landmarks, ways_in) = (Landmarks::new(cfg), &ways_in(listing, cfg));
    let walked = index_vec![0; listing.cell_count];
    let mut tracer =
        Tracer { listing, cfg, landmarks, ways_in, walked, open: Vec::new(), seen: HashSet::new() };
    for &Read { value, cell, block, time, site } in &listing.reads {
        // A copy that alone writes its cell is as right as its own read.
        if let (Origin::Copy(written, _), [only]) = (listing.origins[value], listing.writes(cell))
            && only.time == written
        {
            continue;
        }
        let expected = Argument::Value(listing.original(value));
        tracer.open.push(Claim { cell, expected, stretch: Stretch::Block(block), time });
        while let Some(claim) = tracer.open.pop() {
            tracer.step(claim).map_err(|found| CheckError::WrongValue {
                site,
                expected: value,
                found,
            })?;
        }
    }
    Ok(())
}

/// The reachable edges into each block. Of repeated edges that have neither moves nor arguments of
/// their own, one stands for all.
fn ways_in(listing: &Listing, cfg: &Cfg) -> Groups<Block, Edge> {
    let mut ways = Groups::default();
    for &block in cfg.preorder() {
        let mut last_plain = None;
        for &edge in cfg.predecessors(block).iter().filter(|edge| cfg.is_reachable(edge.from())) {
            let is_plain = !listing.edges.contains_key(&edge) && !listing.passing.contains(&edge);
            if !is_plain || last_plain.replace(edge.from()) != Some(edge.from()) {
                ways.push(block, edge);
            }
        }
    }
    ways.sort(cfg.block_bound());
    ways
}

impl Tracer<'_> {
    fn times(&self, stretch: Stretch) -> Range<Time> {
        match stretch {
            Stretch::Arrival => self.listing.arrival.clone(),
            Stretch::Block(block) => self.listing.blocks[block].clone(),
            Stretch::Edge(edge) => self.listing.edges[&edge].clone(),
        }
    }

    fn claim_at_end(&mut self, stretch: Stretch, cell: Cell, expected: Argument) {
        self.open.push(Claim { cell, expected, stretch, time: self.times(stretch).end });
    }

    /// Settles `claim`, or replaces it with claims about earlier times.
    fn step(&mut self, mut claim: Claim) -> Result<(), Found> {
        let writes = self.listing.writes(claim.cell);
        if let ([only], Argument::Value(value)) = (writes, claim.expected)
            && only.effect == Effect::Define(value)
        {
            return Ok(());
        }
        let start = self.times(claim.stretch).start;
        let earlier = &writes[..writes.partition_point(|write| write.time < claim.time)];
        let last = earlier.last().filter(|write| write.time >= start);
        if let Argument::Value(value) = claim.expected
            && let Origin::Defined(time, _) = self.listing.origins[value]
            && (last.map_or(start, |write| write.time + 1)..claim.time).contains(&time)
        {
            // The value is newer than the cell's contents.
            claim.expected = Argument::Undefined;
        }
        let Some(last) = last else { return self.leave(claim) };
        // The results of one instruction are written in no known order.
        for write in earlier.iter().rev().take_while(|write| write.time == last.time) {
            match write.effect {
                Effect::Define(value) if claim.expected != Argument::Value(value) => {
                    return Err(Found::Value(value));
                }
                Effect::Constant(number) if claim.expected != Argument::Constant(number) => {
                    return Err(Found::Constant(number));
                }
                Effect::Move(cell) => self.open.push(Claim { cell, time: write.time, ..claim }),
                Effect::Define(_) | Effect::Constant(_) => {}
            }
        }
        Ok(())
    }

    /// Hands on a claim that has reached the top of its stretch.
    fn leave(&mut self, Claim { cell, expected, stretch, .. }: Claim) -> Result<(), Found> {
        match stretch {
            Stretch::Arrival => match self.listing.initial_constants.get(cell) {
                Some(&Some(number)) if expected == Argument::Constant(number) => {}
                Some(&Some(number)) => return Err(Found::Constant(number)),
                _ => return Err(Found::Nothing),
            },
            Stretch::Edge(edge) => self.claim_at_end(Stretch::Block(edge.from()), cell, expected),
            Stretch::Block(block) if expected == Argument::Undefined => {
                // The first edge comes from earlier in the preorder, so this ends at the entry.
                let way_in = match block == self.cfg.entry() {
                    true => Stretch::Arrival,
                    false => self.stretch_before(self.cfg.predecessors(block)[0]),
                };
                self.claim_at_end(way_in, cell, expected);
            }
            Stretch::Block(block) => {
                let above = self.next_stop(block, cell, expected);
                if above != block {
                    self.claim_at_end(Stretch::Block(above), cell, expected);
                } else if self.seen.insert((block, cell, expected)) {
                    self.claim_on_every_edge(block, cell, expected);
                }
            }
        }
        Ok(())
    }

    /// `block` or a dominator, such that neither `cell` nor `expected` changes in between.
    fn next_stop(&mut self, block: Block, cell: Cell, expected: Argument) -> Block {
        let origin = match expected {
            Argument::Value(value) => self.listing.origins[value],
            _ => Origin::Unknown,
        };
        let home = match origin {
            Origin::Phi(home) | Origin::Defined(_, home) => home,
            _ => self.cfg.entry(),
        };
        if home == block || self.may_walk(cell, self.ways_in.get(block).len()) {
            return block;
        }
        let dominators = &self.landmarks.dominators;
        let home = if dominators.dominates(home, block) { home } else { self.cfg.entry() };
        let landmark = self.landmarks.nearest(self.listing, cell, block, dominators.depth(home));
        if self.landmarks.dominators.dominates(landmark, home) { home } else { landmark }
    }

    /// Takes `edges` from the allowance of `cell`, if it has that many left.
    fn may_walk(&mut self, cell: Cell, edges: usize) -> bool {
        let walked = self.walked[cell] + edges;
        let is_allowed = walked <= EDGES_PER_WRITE * self.listing.writes(cell).len();
        if is_allowed {
            self.walked[cell] = walked;
        }
        is_allowed
    }

    fn stretch_before(&self, edge: Edge) -> Stretch {
        match self.listing.edges.contains_key(&edge) {
            true => Stretch::Edge(edge),
            false => Stretch::Block(edge.from()),
        }
    }

    fn claim_on_every_edge(&mut self, block: Block, cell: Cell, expected: Argument) {
        let (listing, cfg) = (self.listing, self.cfg);
        let before = |ways: &[Way]| match expected {
            Argument::Value(phi) if matches!(listing.origins[phi], Origin::Phi(at) if at == block) => {
                match *ways.iter().find_map(|&way| listing.arguments.get(&(phi, way)))? {
                    Argument::Value(value) => Some(Argument::Value(listing.original(value))),
                    Argument::Undefined => None,
                    constant => Some(constant),
                }
            }
            _ => Some(expected),
        };
        for &edge in self.ways_in.get(block) {
            if let Some(expected) = before(&[Way::From(edge.from()), Way::Along(edge)]) {
                self.claim_at_end(self.stretch_before(edge), cell, expected);
            }
        }
        if block == cfg.entry()
            && let Some(expected) = before(&[Way::Arrival])
        {
            self.claim_at_end(Stretch::Arrival, cell, expected);
        }
    }
}
