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
use phiweb_core::{Argument, Block, Site, Ssa, SsaVisitor, Value};

use crate::Error;
use crate::tables::{NONE, refill};

/// The point of a definition in an unreachable block.
const UNREACHABLE: u32 = NONE - 1;

/// The points of a block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn entry_copy(self) -> u32 {
        self.start + 1
    }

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

/// A function's definitions, and the reads in its reachable blocks, in the order of their points.
#[derive(Clone, Debug, Default)]
pub(super) struct Code {
    pub cfg: Cfg,
    spans: Vec<Span>,
    pub definitions: Vec<Position>,
    pub reads: Vec<(Value, Position)>,
    pub debug_reads: Vec<(Value, Position, Site)>,
    /// Destinations and sources. The sources are among the reads too.
    pub copies: Vec<(Value, Value)>,
    pub phis: Vec<Value>,
    pub unreachable_phis: Vec<Value>,
    pub incoming: Vec<(Value, Incoming)>,
    /// One more than the last point.
    pub point_bound: u32,
}

impl Code {
    pub fn scan(&mut self, ssa: &impl Ssa) -> Result<(), Error> {
        self.cfg.compute(ssa);
        self.reset(ssa.value_bound());
        let here = Position { block: self.arrival(), point: self.point_bound };
        let mut scanner = Scanner { code: self, here, terminated: false, defined_twice: None };
        for index in (0..scanner.code.cfg.postorder().len()).rev() {
            let block = scanner.code.cfg.postorder()[index];
            scanner.begin(block);
            ssa.scan_block(block, &mut scanner);
            scanner.finish();
        }
        if let Some(value) = scanner.defined_twice {
            return Err(Error::DefinedTwice(value));
        }
        if self.cfg.postorder().len() < ssa.block_bound() {
            for block in ssa.blocks() {
                if !self.cfg.is_reachable(block) {
                    ssa.scan_block(block, &mut DeadScanner { code: self, block });
                }
            }
        }
        Ok(())
    }

    fn reset(&mut self, value_bound: usize) {
        let arrival = self.arrival();
        self.point_bound = 3;
        refill(&mut self.spans, arrival.index(), Span { start: NONE, end: NONE });
        self.spans.push(Span { start: 0, end: self.point_bound });
        refill(&mut self.definitions, value_bound, Position { block: arrival, point: NONE });
        self.reads.clear();
        self.debug_reads.clear();
        self.copies.clear();
        self.phis.clear();
        self.unreachable_phis.clear();
        self.incoming.clear();
    }

    /// The block in front of the entry.
    pub fn arrival(&self) -> Block {
        Block::new(self.cfg.block_bound())
    }

    pub fn span(&self, block: Block) -> Span {
        self.spans[block.index()]
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.span(block).start != NONE
    }

    pub fn definition(&self, value: Value) -> Position {
        self.definitions[value.index()]
    }
}

struct Scanner<'a> {
    code: &'a mut Code,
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
        if let Some(&phi) = self.code.phis.last() {
            self.code.incoming.push((phi, Incoming { from, slot: NONE, argument, site }));
        }
    }

    #[inline]
    fn entry_source(&mut self, argument: Argument, site: Site) {
        self.phi_source(self.code.arrival(), argument, site);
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
        self.code.reads.push((value, self.here));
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
        self.code.incoming.push((phi, Incoming { from, slot, argument, site }));
    }
}

/// Unreachable code never runs, so all it needs is registers for what it defines.
struct DeadScanner<'a> {
    code: &'a mut Code,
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
