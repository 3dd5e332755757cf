//! One scan of the caller's IR into flat arrays.
//!
//! Blocks are laid out in reverse postorder, so a definition comes before all that it dominates,
//! and every step of a block gets a point:
//!
//! | Point | Step |
//! |---|---|
//! | `start` | the phis' slots arrive |
//! | `start + 1` | the parallel copy from the slots to the phis' values |
//! | ... | the instructions |
//! | `end - 2` | the parallel copy into the slots of the successors' phis |
//! | `end - 1` | the terminator |
//!
//! What is written at one point and last read at another occupies the half-open range between
//! them. Parameters and first arrivals belong to a block of their own, in front of the entry.

use alloc::vec::Vec;

use phiweb_cfg::Cfg;
use phiweb_core::{Argument, Block, Edge, Site, Ssa, SsaVisitor, Value};

use crate::Error;
use crate::tables::{Groups, NONE, refill};

/// The point of a definition in an unreachable block.
const UNREACHABLE: u32 = NONE - 1;

/// The points of a block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn exit_copy(self) -> u32 {
        self.end - 2
    }

    pub fn terminator(self) -> u32 {
        self.end - 1
    }
}

/// A point, with its block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Position {
    pub block: Block,
    pub point: u32,
}

impl Position {
    pub fn exists(self) -> bool {
        self.point != NONE
    }

    pub fn is_reachable(self) -> bool {
        self.point < UNREACHABLE
    }
}

/// What one edge, or all the edges from one block, pass to a phi.
#[derive(Clone, Copy, Debug)]
pub(super) struct Incoming {
    pub from: Block,
    /// The successor slot, or `NONE` for every edge to the phi's block.
    pub slot: u32,
    pub argument: Argument,
    pub site: Site,
}

/// A function's definitions, and the reads in its reachable blocks.
#[derive(Clone, Debug, Default)]
pub(super) struct Scan {
    spans: Vec<Span>,
    pub definitions: Vec<Position>,
    /// By value: the index of its last read.
    last_reads: Vec<u32>,
    /// Each with the index of the same value's read before it.
    reads: Vec<(Position, u32)>,
    pub debug_reads: Vec<(Value, Position, Site)>,
    /// Destinations and sources, dominators first. The sources are among the reads too.
    pub copies: Vec<(Value, Value)>,
    /// In the order of their points.
    pub phis: Vec<Value>,
    pub unreachable_phis: Vec<Value>,
    /// By index of the phi: what the reachable edges pass. Those from one block stand together.
    pub incoming: Groups<Incoming>,
    /// These name their phi by its value, and may come before it.
    edge_arguments: Vec<(Value, Incoming)>,
    phi_indices: Vec<u32>,
    /// One more than the last point.
    pub point_bound: u32,
}

impl Scan {
    pub fn run(&mut self, ssa: &impl Ssa, cfg: &Cfg) -> Result<(), Error> {
        self.reset(cfg.block_bound(), ssa.value_bound());
        let here = Position { block: self.arrival(), point: self.point_bound };
        let mut scanner = Scanner { code: self, cfg, here, terminated: false, defined_twice: None };
        for block in cfg.reverse_postorder() {
            scanner.begin(block);
            ssa.scan_block(block, &mut scanner);
            scanner.finish();
        }
        if let Some(value) = scanner.defined_twice {
            return Err(Error::DefinedTwice(value));
        }
        if cfg.postorder().len() < cfg.block_bound() {
            for block in ssa.blocks().filter(|&block| !cfg.is_reachable(block)) {
                ssa.scan_block(block, &mut DeadScanner { code: self, block });
            }
        }
        if !self.edge_arguments.is_empty() {
            self.file_edge_arguments(cfg)?;
        }
        self.incoming.sort(self.phis.len());
        Ok(())
    }

    fn reset(&mut self, block_bound: usize, value_bound: usize) {
        self.point_bound = 3;
        refill(&mut self.spans, block_bound, Span { start: NONE, end: NONE });
        self.spans.push(Span { start: 0, end: self.point_bound });
        refill(&mut self.definitions, value_bound, Position { block: Block::new(0), point: NONE });
        refill(&mut self.last_reads, value_bound, NONE);
        self.reads.clear();
        self.debug_reads.clear();
        self.copies.clear();
        self.phis.clear();
        self.unreachable_phis.clear();
        self.incoming.clear();
        self.edge_arguments.clear();
    }

    fn file_edge_arguments(&mut self, cfg: &Cfg) -> Result<(), Error> {
        refill(&mut self.phi_indices, self.definitions.len(), NONE);
        (0..).zip(&self.phis).for_each(|(index, phi)| self.phi_indices[phi.index()] = index);
        for &(value, incoming) in &self.edge_arguments {
            let target = cfg.successors(incoming.from).get(incoming.slot as usize);
            let index = self.phi_indices[value.index()];
            if index == NONE || target != Some(&self.definitions[value.index()].block) {
                return Err(Error::NotAParameter { value, site: incoming.site });
            }
            self.incoming.push(index, incoming);
        }
        Ok(())
    }

    /// The block in front of the entry.
    #[inline]
    pub fn arrival(&self) -> Block {
        Block::new(self.spans.len() - 1)
    }

    #[inline]
    pub fn span(&self, block: Block) -> Span {
        self.spans[block.index()]
    }

    #[inline]
    pub fn definition(&self, value: Value) -> Position {
        self.definitions[value.index()]
    }

    #[inline]
    pub fn add_read(&mut self, value: Value, position: Position) {
        let last = &mut self.last_reads[value.index()];
        self.reads.push((position, *last));
        *last = self.reads.len() as u32 - 1;
    }

    #[inline]
    pub fn reads(&self, value: Value) -> impl Iterator<Item = Position> {
        let mut next = self.last_reads[value.index()];
        core::iter::from_fn(move || {
            let position;
            (position, next) = *self.reads.get(next as usize)?;
            Some(position)
        })
    }
}

/// A scan with its graph.
#[derive(Clone, Copy)]
pub(super) struct Code<'a> {
    pub scan: &'a Scan,
    pub cfg: &'a Cfg,
}

impl Code<'_> {
    /// The edges into `block` from reachable blocks.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Edge] {
        let edges = self.cfg.predecessors(block);
        if self.cfg.unreachable().is_empty() {
            return edges;
        }
        &edges[..edges.partition_point(|edge| self.cfg.is_reachable(edge.from()))]
    }
}

impl core::ops::Deref for Code<'_> {
    type Target = Scan;

    #[inline]
    fn deref(&self) -> &Scan {
        self.scan
    }
}

struct Scanner<'a> {
    code: &'a mut Scan,
    cfg: &'a Cfg,
    here: Position,
    terminated: bool,
    defined_twice: Option<Value>,
}

impl Scanner<'_> {
    #[inline]
    fn begin(&mut self, block: Block) {
        self.here = Position { block, point: self.code.point_bound + 1 };
        self.terminated = false;
    }

    #[inline]
    fn finish(&mut self) {
        if !self.terminated {
            self.terminator();
        }
        let span = Span { start: self.code.point_bound, end: self.here.point + 1 };
        self.code.spans[self.here.block.index()] = span;
        self.code.point_bound = span.end;
    }

    #[inline]
    fn pass_to_latest_phi(&mut self, from: Block, argument: Argument, site: Site) {
        if let Some(index) = self.code.phis.len().checked_sub(1) {
            self.code.incoming.push(index as u32, Incoming { from, slot: NONE, argument, site });
        }
    }

    #[inline]
    fn define_at(&mut self, value: Value, position: Position) {
        if core::mem::replace(&mut self.code.definitions[value.index()], position).exists() {
            self.defined_twice = Some(value);
        }
    }
}

impl SsaVisitor for Scanner<'_> {
    #[inline]
    fn parameter(&mut self, value: Value) {
        self.define_at(value, Position { block: self.code.arrival(), point: 0 });
    }

    #[inline]
    fn phi(&mut self, value: Value) {
        self.define_at(
            value,
            Position { block: self.here.block, point: self.code.point_bound + 1 },
        );
        self.code.phis.push(value);
    }

    #[inline]
    fn phi_source(&mut self, from: Block, argument: Argument, site: Site) {
        if self.cfg.is_reachable(from) {
            self.pass_to_latest_phi(from, argument, site);
        }
    }

    #[inline]
    fn entry_source(&mut self, argument: Argument, site: Site) {
        self.pass_to_latest_phi(self.code.arrival(), argument, site);
    }

    #[inline]
    fn instruction(&mut self) {
        self.here.point += 1;
    }

    #[inline]
    fn copy(&mut self, destination: Value, source: Value, site: Site) {
        self.instruction();
        self.read(source, site);
        self.define(destination);
        self.code.copies.push((destination, source));
    }

    #[inline]
    fn terminator(&mut self) {
        self.here.point += 2;
        self.terminated = true;
    }

    #[inline]
    fn read(&mut self, value: Value, _: Site) {
        self.code.add_read(value, self.here);
    }

    #[inline]
    fn debug_read(&mut self, value: Value, site: Site) {
        self.code.debug_reads.push((value, self.here, site));
    }

    #[inline]
    fn define(&mut self, value: Value) {
        self.define_at(value, self.here);
    }

    #[inline]
    fn edge_argument(&mut self, slot: usize, phi: Value, argument: Argument, site: Site) {
        let (from, slot) = (self.here.block, slot as u32);
        self.code.edge_arguments.push((phi, Incoming { from, slot, argument, site }));
    }
}

/// Unreachable code never runs, so all it needs is registers for what it defines.
struct DeadScanner<'a> {
    code: &'a mut Scan,
    block: Block,
}

impl SsaVisitor for DeadScanner<'_> {
    fn phi(&mut self, value: Value) {
        self.define(value);
        self.code.unreachable_phis.push(value);
    }

    fn define(&mut self, value: Value) {
        let definition = &mut self.code.definitions[value.index()];
        if !definition.exists() {
            *definition = Position { block: self.block, point: UNREACHABLE };
        }
    }
}
