//! The function as it is once the plan is applied: who writes each cell, and when.
//!
//! A cell is a register of the plan, or the private home of a value that has none. A stretch is a
//! run of straight-line code: a block, a split edge or the first arrival.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use hashbrown::{HashMap, HashSet};
use index_vec::index_vec;
use phiweb_cfg::Cfg;
use phiweb_core::tables::{Groups, IndexVec, indices};
use phiweb_core::{Argument, Block, Edge, Site, Ssa, SsaVisitor, Value};

use crate::{Constraints, Place, Plan, Register, Source};

phiweb_core::index_types! {
    /// The plan's registers come first, and then a home for each value.
    pub(super) struct Cell;
    /// One step. Each stretch has a run of times to itself.
    pub(super) struct Time;
}

/// When the parameters are written.
const ARRIVAL: Time = Time::from_raw_unchecked(0);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    Define(Value),
    Constant(u32),
    Move(Cell),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Write {
    pub time: Time,
    pub effect: Effect,
    /// The block that the write is in, or that its stretch leads to.
    pub block: Block,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Read {
    pub value: Value,
    pub cell: Cell,
    pub block: Block,
    pub time: Time,
    pub site: Site,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    Unknown,
    Phi(Block),
    /// The time, and the block that it is in or leads to.
    Defined(Time, Block),
    /// The time, and the first value in the chain of copies.
    Copy(Time, Value),
}

/// How a phi's argument is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Way {
    Arrival,
    From(Block),
    Along(Edge),
}

#[derive(Default)]
pub(super) struct Listing {
    pub cell_count: usize,
    /// Each cell's are in the order of their times.
    writes: Groups<Cell, Write>,
    /// What each of the plan's registers holds before it is written.
    pub initial_constants: IndexVec<Cell, Option<u32>>,
    pub reads: Vec<Read>,
    pub origins: IndexVec<Value, Origin>,
    pub parameters: Vec<Value>,
    pub phis: Vec<Value>,
    pub arguments: HashMap<(Value, Way), Argument>,
    /// The edges that pass arguments of their own.
    pub passing: HashSet<Edge>,
    pub arrival: Range<Time>,
    pub blocks: IndexVec<Block, Range<Time>>,
    pub edges: HashMap<Edge, Range<Time>>,
}

impl Listing {
    pub fn new(ssa: &impl Ssa, cfg: &Cfg, plan: &Plan, constraints: &dyn Constraints) -> Self {
        let classes = plan.registers().map(|register| plan.class(register));
        let listing = Self {
            cell_count: plan.registers().len() + ssa.value_bound(),
            initial_constants: classes.map(|class| constraints.initial_constant(class)).collect(),
            origins: index_vec![Origin::Unknown; ssa.value_bound()],
            blocks: index_vec![Range::default(); ssa.block_bound()],
            ..Self::default()
        };
        let lost = plan.lost_debug_reads().iter().copied().collect();
        let mut lister = Lister {
            listing,
            plan,
            lost,
            debug_reads: Vec::new(),
            block: cfg.entry(),
            now: ARRIVAL,
            ended: false,
        };
        lister.add_moves(Place::Arrival);
        lister.listing.arrival = ARRIVAL..lister.now + 1;
        for &block in cfg.preorder() {
            let start = lister.begin(block, Place::Start(block));
            ssa.scan_block(block, &mut lister);
            if !lister.ended {
                lister.terminator();
            }
            lister.listing.blocks[block] = start..lister.now + 1;
        }
        for edge in plan.split_edges().filter(|edge| cfg.is_reachable(edge.from())) {
            let start = lister.begin(cfg.target(edge), Place::Edge(edge));
            lister.listing.edges.insert(edge, start..lister.now + 1);
        }
        let mut listing = lister.listing;
        // Debug information may name what the function does not define, which no plan can harm.
        lister.debug_reads.retain(|read| !matches!(listing.origins[read.value], Origin::Unknown));
        listing.reads.append(&mut lister.debug_reads);
        for &block in cfg.unreachable() {
            ssa.scan_block(block, &mut PhiLister(&mut listing.phis));
        }
        listing.writes.sort(listing.cell_count);
        // Parameters are written first, but reported after the moves that start the function.
        for cell in indices(listing.cell_count) {
            listing.writes.get_mut(cell).sort_by_key(|write| write.time);
        }
        listing
    }

    pub fn writes(&self, cell: Cell) -> &[Write] {
        self.writes.get(cell)
    }

    /// The value that `value` is a copy of, or else `value`.
    pub fn original(&self, value: Value) -> Value {
        match self.origins[value] {
            Origin::Copy(_, original) => original,
            _ => value,
        }
    }
}

fn cell_of(register: Register) -> Cell {
    Cell::new(register.index())
}

struct Lister<'a> {
    listing: Listing,
    plan: &'a Plan,
    lost: HashSet<Site>,
    /// Those that the plan keeps.
    debug_reads: Vec<Read>,
    block: Block,
    now: Time,
    ended: bool,
}

impl Lister<'_> {
    /// Starts a stretch with the moves at `place`, and returns its first time.
    fn begin(&mut self, block: Block, place: Place) -> Time {
        (self.block, self.ended) = (block, false);
        self.now += 1;
        let start = self.now;
        self.add_moves(place);
        start
    }

    fn add_moves(&mut self, place: Place) {
        for step in self.plan.moves(place) {
            self.now += 1;
            let effect = match step.source {
                Source::Location(register) => Effect::Move(cell_of(register)),
                Source::Constant(number) => Effect::Constant(number),
            };
            self.write(cell_of(step.destination), self.now, effect);
        }
    }

    fn cell(&self, value: Value) -> Cell {
        let private = Cell::new(self.plan.registers().len() + value.index());
        self.plan.register(value).map_or(private, cell_of)
    }

    fn read_now(&self, value: Value, site: Site) -> Read {
        Read { value, cell: self.cell(value), block: self.block, time: self.now, site }
    }

    fn write(&mut self, cell: Cell, time: Time, effect: Effect) {
        self.listing.writes.push(cell, Write { time, effect, block: self.block });
    }

    fn define_at(&mut self, value: Value, time: Time) {
        self.listing.origins[value] = Origin::Defined(time, self.block);
        self.write(self.cell(value), time, Effect::Define(value));
    }

    fn latest_phi_takes(&mut self, way: Way, source: Argument) {
        if let Some(&phi) = self.listing.phis.last() {
            self.listing.arguments.insert((phi, way), source);
        }
    }
}

impl SsaVisitor for Lister<'_> {
    fn parameter(&mut self, value: Value) {
        self.define_at(value, ARRIVAL);
        self.listing.parameters.push(value);
    }

    fn phi(&mut self, value: Value) {
        self.listing.origins[value] = Origin::Phi(self.block);
        self.listing.phis.push(value);
    }

    fn phi_source(&mut self, predecessor: Block, source: Argument, _: Site) {
        self.latest_phi_takes(Way::From(predecessor), source);
    }

    fn entry_source(&mut self, source: Argument, _: Site) {
        self.latest_phi_takes(Way::Arrival, source);
    }

    fn instruction(&mut self) {
        self.now += 1;
    }

    fn copy(&mut self, destination: Value, source: Value, site: Site) {
        self.instruction();
        self.read(source, site);
        // Blocks are listed in preorder, so the source's own origin is known by now.
        let origin = Origin::Copy(self.now, self.listing.original(source));
        self.listing.origins[destination] = origin;
        self.write(self.cell(destination), self.now, Effect::Move(self.cell(source)));
    }

    fn terminator(&mut self) {
        self.add_moves(Place::End(self.block));
        self.instruction();
        self.ended = true;
    }

    fn read(&mut self, value: Value, site: Site) {
        self.listing.reads.push(self.read_now(value, site));
    }

    fn debug_read(&mut self, value: Value, site: Site) {
        if !self.lost.contains(&site) {
            self.debug_reads.push(self.read_now(value, site));
        }
    }

    fn define(&mut self, value: Value) {
        self.define_at(value, self.now);
    }

    fn edge_argument(&mut self, slot: usize, phi: Value, source: Argument, _: Site) {
        let edge = Edge::new(self.block, slot);
        self.listing.arguments.insert((phi, Way::Along(edge)), source);
        self.listing.passing.insert(edge);
    }
}

/// Unreachable code never runs, but its phis have to go too.
struct PhiLister<'a>(&'a mut Vec<Value>);

impl SsaVisitor for PhiLister<'_> {
    fn phi(&mut self, value: Value) {
        self.0.push(value);
    }
}
