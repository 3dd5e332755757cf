//! One scan of the caller's IR into flat arrays.
//!
//! Blocks are laid out in reverse postorder, so a definition comes before all that it dominates,
//! and every step of a block gets a [`Point`]:
//!
//! | Point | Step |
//! |---|---|
//! | `start` | Control arrives, with the phis' inboxes filled |
//! | `start + 1` | The *entry copy*: from the inboxes to the phis' values, all at once |
//! | ... | The instructions |
//! | `end - 2` | The *exit copy*: into the inboxes of the successors' phis, all at once |
//! | `end - 1` | The terminator |
//!
//! The function starts in a made-up block in front of the entry, the *arrival*. It defines the
//! parameters, and its exit copy fills the inboxes of the entry's phis.

use alloc::vec::Vec;

use phiweb_cfg::Cfg;
use phiweb_core::tables::{Groups, IndexVec, List, Lists, Packed, refill};
use phiweb_core::{Argument, Block, Edge, Site, Ssa, SsaVisitor, Value};

use crate::ids::{Phi, Point};
use crate::misuse::{require_block, require_value};
use crate::{Error, Place};

phiweb_core::index_types! {
    /// An index among a block's successors.
    struct Slot;
    /// A block's place in the layout. The arrival is the first.
    pub(super) struct Rank;
}

/// From a block's last instruction to its terminator. The exit copy has the point in between.
const TO_TERMINATOR: usize = 2;

/// The points of a block: `start..end`. An unreachable block has none.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub start: Point,
    pub end: Point,
    pub rank: Rank,
}

impl Span {
    /// The arrival has three points: the parameters, the exit copy and the jump to the entry.
    const ARRIVAL: Self = Self {
        start: Point::from_raw_unchecked(0),
        end: Point::from_raw_unchecked(3),
        rank: Rank::from_raw_unchecked(0),
    };

    pub fn is_empty(self) -> bool {
        self.end == 0
    }

    pub fn entry_copy(self) -> Point {
        self.start + 1
    }

    pub fn exit_copy(self) -> Point {
        self.end - 2
    }

    pub fn terminator(self) -> Point {
        self.end - 1
    }
}

/// A point, with its block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spot {
    pub block: Block,
    pub point: Point,
}

impl Spot {
    /// For a value that nothing defines. Like `UNREACHABLE`, it is later than every real point, so
    /// every read of the value comes too early.
    const NOWHERE: Point = Point::from_raw_unchecked(u32::MAX);
    /// For a definition in an unreachable block.
    const UNREACHABLE: Point = Point::from_raw_unchecked(u32::MAX - 1);

    pub fn exists(self) -> bool {
        self.point != Self::NOWHERE
    }

    pub fn is_reachable(self) -> bool {
        self.point < Self::UNREACHABLE
    }
}

/// What one edge, or all the edges from one block, pass to a phi.
#[derive(Clone, Copy, Debug)]
pub(super) struct Incoming {
    pub from: Block,
    /// The successor slot, if only one edge is meant.
    slot: Packed<Slot>,
    pub argument: Argument,
    pub site: Site,
}

impl Incoming {
    /// The edge, or `None` for every edge from that block to the phi's.
    pub fn edge(&self) -> Option<Edge> {
        Some(Edge::new(self.from, self.slot.get()?.index()))
    }
}

#[derive(Clone, Copy, Debug)]
struct ValueData {
    definition: Spot,
    /// The last read that follows the definition in its block, or 0. Most values have no others.
    last_near_read: Point,
    far_reads: List,
    /// How often instructions read or define it.
    mentions: u32,
}

impl ValueData {
    #[inline(always)]
    fn add_read(&mut self, read: Spot, far_reads: &mut Lists<Spot>) {
        if self.definition.block == read.block && self.definition.point < read.point {
            self.last_near_read = self.last_near_read.max(read.point);
        } else {
            far_reads.push(&mut self.far_reads, read);
        }
    }
}

/// A function's definitions, and the reads in its reachable blocks.
#[derive(Clone, Debug, Default)]
pub(super) struct Scan {
    /// The arrival comes last.
    spans: IndexVec<Block, Span>,
    /// Where each block starts, and last where they all end.
    starts: IndexVec<Rank, Point>,
    values: IndexVec<Value, ValueData>,
    far_reads: Lists<Spot>,
    /// The last instruction of each fork that reports no terminator, in order.
    possible_branches: Vec<Point>,
    pub debug_reads: Vec<(Value, Spot, Site)>,
    /// Destinations and sources, in the order of their points. The sources are among the reads too.
    pub copies: Vec<(Value, Value)>,
    pub parameters: Vec<Value>,
    pub phis: IndexVec<Phi, Value>,
    pub unreachable_phis: Vec<Value>,
    /// What the reachable edges pass. Those from one block stand together.
    pub incoming: Groups<Phi, Incoming>,
    /// These name their phi by its value, and may come before it, so they are filed at the end.
    edge_arguments: Vec<(Value, Incoming)>,
    phi_of: IndexVec<Value, Packed<Phi>>,
    /// One more than the last point.
    pub point_bound: Point,
}

impl Scan {
    pub fn run(&mut self, ssa: &impl Ssa, cfg: &Cfg) -> Result<(), Error> {
        self.reset(cfg.block_bound(), ssa.value_bound());
        let mut scanner = Scanner::new(self, cfg);
        for block in cfg.reverse_postorder() {
            scanner.begin(block);
            ssa.scan_block(block, &mut scanner);
            scanner.finish();
        }
        if let Some(value) = scanner.defined_twice {
            return Err(Error::DefinedTwice(value));
        }
        if !self.possible_branches.is_empty() {
            self.delay_possible_branches();
        }
        if cfg.postorder().len() < cfg.block_bound() {
            for block in ssa.blocks() {
                require_block(block, cfg.block_bound(), "Program::blocks");
                if !cfg.is_reachable(block) {
                    ssa.scan_block(block, &mut UnreachableScanner { scan: self, block });
                }
            }
        }
        if !self.edge_arguments.is_empty() {
            self.file_edge_arguments(cfg)?;
        }
        self.incoming.sort(self.phis.len());
        Ok(())
    }

    fn reset(&mut self, block_bound: usize, value_bound: usize) {
        refill(&mut self.spans, block_bound, Span::default());
        self.spans.push(Span::ARRIVAL);
        self.point_bound = Span::ARRIVAL.end;
        self.starts.clear();
        self.starts.extend([Span::ARRIVAL.start, Span::ARRIVAL.end]);
        let definition = Spot { block: Block::new(0), point: Spot::NOWHERE };
        refill(
            &mut self.values,
            value_bound,
            ValueData {
                definition,
                last_near_read: Point::new(0),
                far_reads: List::EMPTY,
                mentions: 0,
            },
        );
        self.far_reads.clear();
        self.possible_branches.clear();
        self.debug_reads.clear();
        self.copies.clear();
        self.parameters.clear();
        self.phis.clear();
        self.unreachable_phis.clear();
        self.incoming.clear();
        self.edge_arguments.clear();
    }

    /// A terminator that reads nothing need not be reported. But where a block forks, its last
    /// instruction may be a branch that was reported as an ordinary one by mistake. So its operands
    /// are kept until after the exit copy, which is safe on either reading.
    fn delay_possible_branches(&mut self) {
        let near = self.values.iter_mut().map(|data| &mut data.last_near_read);
        for read in near.chain(self.far_reads.latest_mut().map(|read| &mut read.point)) {
            if self.possible_branches.binary_search(read).is_ok() {
                *read += TO_TERMINATOR;
            }
        }
    }

    fn file_edge_arguments(&mut self, cfg: &Cfg) -> Result<(), Error> {
        refill(&mut self.phi_of, self.values.len(), Packed::NONE);
        self.phis.iter_enumerated().for_each(|(phi, &value)| self.phi_of[value] = phi.into());
        for &(value, incoming) in &self.edge_arguments {
            let target = incoming.edge().and_then(|it| cfg.successors(it.from()).get(it.slot()));
            let home = self.values[value].definition.block;
            let Some(phi) = self.phi_of[value].get().filter(|_| target == Some(&home)) else {
                return Err(Error::NotAParameter { value, site: incoming.site });
            };
            self.incoming.push(phi, incoming);
        }
        Ok(())
    }

    /// The block in front of the entry.
    #[inline]
    pub fn arrival(&self) -> Block {
        Block::from_usize_unchecked(self.spans.len() - 1)
    }

    #[inline]
    pub fn span(&self, block: Block) -> Span {
        self.spans[block]
    }

    /// Where the block of that rank starts, which is where the one before it ends.
    #[inline]
    pub fn start_of(&self, rank: Rank) -> Point {
        self.starts[rank]
    }

    #[inline]
    pub fn value_bound(&self) -> usize {
        self.values.len()
    }

    /// The values that any block defines, reachable or not.
    pub fn defined_values(&self) -> impl Iterator<Item = Value> {
        let values = self.values.iter_enumerated();
        values.filter(|(_, data)| data.definition.exists()).map(|(value, _)| value)
    }

    #[inline]
    pub fn definition(&self, value: Value) -> Spot {
        self.values[value].definition
    }

    /// The block that `phi` is in.
    #[inline]
    pub fn home(&self, phi: Phi) -> Block {
        self.definition(self.phis[phi]).block
    }

    #[inline]
    pub fn add_read(&mut self, value: Value, spot: Spot) {
        self.values[value].add_read(spot, &mut self.far_reads);
    }

    /// How often reachable instructions read or define `value`.
    #[inline]
    pub fn mentions(&self, value: Value) -> u32 {
        self.values[value].mentions
    }

    #[inline]
    pub fn is_read(&self, value: Value) -> bool {
        self.last_near_read(value) != 0 || !self.values[value].far_reads.is_empty()
    }

    /// The last read of `value` that follows its definition in the same block, or else 0.
    #[inline]
    pub fn last_near_read(&self, value: Value) -> Point {
        self.values[value].last_near_read
    }

    /// The reads of `value` in other blocks, and any that come too early in its own.
    #[inline]
    pub fn far_reads(&self, value: Value) -> impl Iterator<Item = Spot> {
        self.far_reads.iter(self.values[value].far_reads)
    }
}

/// A scan with its graph.
#[derive(Clone, Copy)]
pub(super) struct Code<'a> {
    pub scan: &'a Scan,
    pub cfg: &'a Cfg,
}

impl Code<'_> {
    /// The point of the moves at `place`. Those on an edge count towards its target's entry copy.
    pub fn point_of(&self, place: Place) -> Point {
        match place {
            Place::Arrival => Span::ARRIVAL.exit_copy(),
            Place::Start(block) => self.span(block).entry_copy(),
            Place::End(block) => self.span(block).exit_copy(),
            Place::Edge(edge) => self.span(self.cfg.target(edge)).entry_copy(),
        }
    }

    /// The edges into `block` from reachable blocks.
    #[inline(always)]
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

/// Visits the reachable blocks.
struct Scanner<'a> {
    scan: &'a mut Scan,
    cfg: &'a Cfg,
    here: Spot,
    rank: Rank,
    is_terminated: bool,
    /// Where the latest instruction with a result is.
    last_result: Point,
    defined_twice: Option<Value>,
}

impl<'a> Scanner<'a> {
    fn new(scan: &'a mut Scan, cfg: &'a Cfg) -> Self {
        let here = Spot { block: scan.arrival(), point: Span::ARRIVAL.start };
        Self {
            scan,
            cfg,
            here,
            rank: Span::ARRIVAL.rank,
            is_terminated: false,
            last_result: here.point,
            defined_twice: None,
        }
    }

    /// Goes to the entry copy of `block`.
    #[inline]
    fn begin(&mut self, block: Block) {
        self.here = Spot { block, point: self.scan.point_bound + 1 };
        self.rank += 1;
        self.is_terminated = false;
    }

    #[inline]
    fn finish(&mut self) {
        if !self.is_terminated {
            self.add_missing_terminator();
        }
        let span = Span { start: self.scan.point_bound, end: self.here.point + 1, rank: self.rank };
        self.scan.spans[self.here.block] = span;
        self.scan.starts.push(span.end);
        self.scan.point_bound = span.end;
    }

    fn add_missing_terminator(&mut self) {
        if self.cfg.successors(self.here.block).len() > 1 && self.last_result != self.here.point {
            self.scan.possible_branches.push(self.here.point);
        }
        self.terminator();
    }

    #[inline]
    fn require_argument(&self, argument: Argument, method: &str) {
        if let Argument::Value(value) = argument {
            require_value(value, self.scan.value_bound(), method);
        }
    }

    #[inline]
    fn pass_to_latest_phi(&mut self, from: Block, argument: Argument, site: Site) {
        if let Some(phi) = self.scan.phis.len().checked_sub(1).map(Phi::new) {
            self.scan.incoming.push(phi, Incoming { from, slot: Packed::NONE, argument, site });
        }
    }

    #[inline]
    fn define_at(&mut self, value: Value, spot: Spot, method: &str) {
        require_value(value, self.scan.value_bound(), method);
        if core::mem::replace(&mut self.scan.values[value].definition, spot).exists() {
            self.defined_twice = Some(value);
        }
    }
}

impl SsaVisitor for Scanner<'_> {
    #[inline]
    fn parameter(&mut self, value: Value) {
        let spot = Spot { block: self.scan.arrival(), point: Span::ARRIVAL.start };
        self.define_at(value, spot, "SsaVisitor::parameter");
        self.scan.parameters.push(value);
    }

    #[inline]
    fn phi(&mut self, value: Value) {
        let entry_copy = Spot { block: self.here.block, point: self.scan.point_bound + 1 };
        self.define_at(value, entry_copy, "SsaVisitor::phi");
        self.scan.phis.push(value);
    }

    #[inline]
    fn phi_source(&mut self, from: Block, argument: Argument, site: Site) {
        require_block(from, self.cfg.block_bound(), "SsaVisitor::phi_source");
        if self.cfg.is_reachable(from) {
            self.require_argument(argument, "SsaVisitor::phi_source");
            self.pass_to_latest_phi(from, argument, site);
        }
    }

    #[inline]
    fn entry_source(&mut self, argument: Argument, site: Site) {
        self.require_argument(argument, "SsaVisitor::entry_source");
        self.pass_to_latest_phi(self.scan.arrival(), argument, site);
    }

    #[inline]
    fn instruction(&mut self) {
        self.here.point += 1;
    }

    #[inline]
    fn copy(&mut self, destination: Value, source: Value, site: Site) {
        require_value(destination.max(source), self.scan.value_bound(), "SsaVisitor::copy");
        self.instruction();
        self.read(source, site);
        self.define(destination);
        self.scan.copies.push((destination, source));
    }

    #[inline]
    fn terminator(&mut self) {
        self.here.point += TO_TERMINATOR;
        self.is_terminated = true;
    }

    #[inline]
    fn read(&mut self, value: Value, _: Site) {
        require_value(value, self.scan.value_bound(), "SsaVisitor::read");
        let data = &mut self.scan.values[value];
        data.mentions += 1;
        data.add_read(self.here, &mut self.scan.far_reads);
    }

    #[inline]
    fn debug_read(&mut self, value: Value, site: Site) {
        require_value(value, self.scan.value_bound(), "SsaVisitor::debug_read");
        self.scan.debug_reads.push((value, self.here, site));
    }

    #[inline]
    fn define(&mut self, value: Value) {
        self.define_at(value, self.here, "SsaVisitor::define");
        self.scan.values[value].mentions += 1;
        self.last_result = self.here.point;
    }

    #[inline]
    fn edge_argument(&mut self, slot: usize, phi: Value, argument: Argument, site: Site) {
        require_value(phi, self.scan.value_bound(), "SsaVisitor::edge_argument");
        self.require_argument(argument, "SsaVisitor::edge_argument");
        // A slot that does not exist is refused when the argument is filed.
        let slot = (slot < Slot::MAX_INDEX).then(|| Slot::new(slot)).into();
        let from = self.here.block;
        self.scan.edge_arguments.push((phi, Incoming { from, slot, argument, site }));
    }
}

/// Unreachable code never runs, so all it needs is registers for what it defines.
struct UnreachableScanner<'a> {
    scan: &'a mut Scan,
    block: Block,
}

impl SsaVisitor for UnreachableScanner<'_> {
    fn phi(&mut self, value: Value) {
        require_value(value, self.scan.value_bound(), "SsaVisitor::phi");
        self.define(value);
        self.scan.unreachable_phis.push(value);
    }

    fn define(&mut self, value: Value) {
        require_value(value, self.scan.value_bound(), "SsaVisitor::define");
        let definition = &mut self.scan.values[value].definition;
        if !definition.exists() {
            *definition = Spot { block: self.block, point: Spot::UNREACHABLE };
        }
    }
}
