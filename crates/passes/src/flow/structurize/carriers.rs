//! Takes the sources of phis, the flag and the selector through the junctions.
//!
//! An old edge may now pass junctions that other edges pass too. Its phi sources get through in
//! *carriers*: phis in those junctions, made on demand, from the target backwards. Only one old edge
//! is being taken at a time, so phis of different blocks share a carrier if they have the same
//! *lane*: the same type and marks, and the same number among such phis of their block.
//!
//! ```text
//! a -> x, b -> y                     a, b -> junction -> x, y
//! x: %p = phi [a: %1], ...           junction: %c = phi [a: %1], [b: %2]
//! y: %q = phi [b: %2], ...           x: %p = phi [junction: %c], ...   y: likewise
//! ```

use super::source_count::SourceCount;
use super::wiring::{Arrival, Cargo, Origin, Test, Variable, Wiring};
use crate::flow::prune::Undefs;
use crate::replacements::Replacements;
use hashbrown::HashMap;
use phiweb_core::tables::IndexVec;
use phiweb_ir::room::NoRoom;
use phiweb_ir::{
    Block, Builder, Cursor, Flags, Function, Inst, Instruction, Op, Operand, Type, Value,
};
use std::ops::Range;

phiweb_core::index_types! {
    /// What a carrier holds.
    struct Lane;
    /// A phi that a junction may need.
    struct Carrier;
}

const FLAG: Lane = Lane::from_raw_unchecked(0);
const SELECTOR: Lane = Lane::from_raw_unchecked(1);

/// What a lane holds on an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Load {
    Nothing,
    Operand(Operand),
    Number(u32),
    Carrier(Carrier),
}

#[derive(Clone, Debug)]
struct CarrierInfo {
    junction: Block,
    lane: Lane,
    /// Its part of `Carriers::loads`: one for each arrival.
    sources: Range<usize>,
    /// What stands for it: itself until that is settled.
    result: Load,
}

/// The lanes of one type and marks.
#[derive(Debug, Default)]
struct LanesOfKind {
    lanes: Vec<Lane>,
    /// The last block to ask for one, and how many it has taken.
    asker: Option<Block>,
    taken: usize,
}

#[derive(Debug, Default)]
pub(super) struct Carriers {
    lanes: IndexVec<Lane, (Type, Flags)>,
    lanes_by_kind: HashMap<(Type, Flags), LanesOfKind>,
    /// The phis whose predecessors have changed.
    phis: Vec<(Block, Inst, Lane)>,
    /// Their old sources, by the old edge.
    old_sources: HashMap<(Block, Block, Lane), Operand>,
    carriers: IndexVec<Carrier, CarrierInfo>,
    carrier_at: HashMap<(Block, Lane), Carrier>,
    loads: Vec<Load>,
    numbers: HashMap<u32, Value>,
    replacements: Replacements,
}

impl Carriers {
    pub fn mend_phis(&mut self, function: &mut Function, wiring: &Wiring) -> Result<(), NoRoom> {
        self.collect_phis(function, wiring);
        if self.phis.is_empty() && wiring.tests.is_empty() {
            return Ok(());
        }
        // The sources of the phis and the operands of the tests stand first, in that order.
        for at in 0..self.phis.len() {
            let (block, _, lane) = self.phis[at];
            self.demand(wiring.arrivals.get(block), lane);
        }
        for &Test { variable, cargo, .. } in &wiring.tests {
            let load = self.load(cargo, if variable == Variable::Flag { FLAG } else { SELECTOR });
            self.loads.push(load);
        }
        let (mut next, mut count) = (Carrier::new(0), SourceCount::default());
        while let Some(&CarrierInfo { junction, lane, .. }) = self.carriers.get(next) {
            count.add(wiring.arrivals.get(junction).len())?;
            self.carriers[next].sources = self.demand(wiring.arrivals.get(junction), lane);
            next += 1;
        }
        let made = self.make_carriers(function);
        self.set_sources(function, wiring, &made);
        Ok(())
    }

    fn collect_phis(&mut self, function: &Function, wiring: &Wiring) {
        self.lanes.clear();
        self.lanes.extend([(Type::I32, Flags::empty()); 2]);
        self.lanes_by_kind.clear();
        self.phis.clear();
        self.old_sources.clear();
        self.carriers.clear();
        self.carrier_at.clear();
        self.loads.clear();
        self.numbers.clear();
        for block in (0..wiring.first_junction).map(Block::new) {
            if wiring.arrivals.get(block).iter().all(Arrival::is_old) {
                continue;
            }
            for phi in function.phis(block) {
                let marks = function.flags(phi) & (Flags::RELAXED | Flags::NON_UNIFORM);
                let lane = self.next_lane(block, (function.result_type(phi), marks));
                self.phis.push((block, phi, lane));
                let sources = function.phi_sources(phi);
                self.old_sources
                    .extend(sources.map(|(from, source)| ((from, block, lane), source)));
            }
        }
    }

    fn next_lane(&mut self, block: Block, kind: (Type, Flags)) -> Lane {
        let LanesOfKind { lanes, asker, taken } = self.lanes_by_kind.entry(kind).or_default();
        *taken = if asker.replace(block) == Some(block) { *taken + 1 } else { 1 };
        if lanes.len() < *taken {
            lanes.push(self.lanes.push(kind));
        }
        lanes[*taken - 1]
    }

    /// Notes what `lane` holds on each of `arrivals`.
    fn demand(&mut self, arrivals: &[Arrival], lane: Lane) -> Range<usize> {
        let start = self.loads.len();
        for arrival in arrivals {
            let load = self.load(arrival.cargo, lane);
            self.loads.push(load);
        }
        start..self.loads.len()
    }

    fn load(&mut self, cargo: Cargo, lane: Lane) -> Load {
        match (cargo, lane) {
            (Cargo { flag: Some(number), .. }, FLAG)
            | (Cargo { selector: Some(number), .. }, SELECTOR) => Load::Number(number),
            (Cargo { origin: Origin::Edge { from, to }, .. }, _) => self
                .old_sources
                .get(&(from, to, lane))
                .map_or(Load::Nothing, |&it| Load::Operand(it)),
            (Cargo { origin: Origin::Junction(junction), .. }, _) => {
                Load::Carrier(*self.carrier_at.entry((junction, lane)).or_insert_with(|| {
                    let result = Load::Carrier(self.carriers.next_idx());
                    self.carriers.push(CarrierInfo { junction, lane, sources: 0..0, result })
                }))
            }
        }
    }

    fn settled(&self, load: Load) -> Load {
        if let Load::Carrier(carrier) = load { self.carriers[carrier].result } else { load }
    }

    /// Makes a phi, with no sources yet, for each carrier whose sources differ.
    fn make_carriers(&mut self, function: &mut Function) -> Vec<(Carrier, Inst)> {
        // Junctions were made in the order of the text, so only a back edge's source is unsettled.
        let mut order: Vec<Carrier> = self.carriers.indices().collect();
        order.sort_unstable_by_key(|&carrier| (self.carriers[carrier].junction, carrier));
        let mut made = Vec::new();
        for carrier in order {
            let CarrierInfo { junction, lane, ref sources, .. } = self.carriers[carrier];
            let mut sources = self.loads[sources.clone()].iter().map(|&load| self.settled(load));
            let first = sources.next().unwrap_or(Load::Nothing);
            self.carriers[carrier].result = if sources.all(|source| source == first) {
                first
            } else {
                let (ty, marks) = self.lanes[lane];
                let empty = Instruction::new(Op::Phi, ty, &[]).flags(marks);
                let phi = function.insert(Cursor::Start(junction), empty);
                made.push((carrier, phi));
                Load::Operand(phi.value().into())
            };
        }
        made
    }

    fn set_sources(&mut self, function: &mut Function, wiring: &Wiring, made: &[(Carrier, Inst)]) {
        let (mut undefs, mut sources) = (Undefs::default(), Vec::new());
        let mut numbers = std::mem::take(&mut self.numbers);
        let mut operand = |function: &mut Function, load: Load, ty: Type| match self.settled(load) {
            Load::Operand(operand) => operand,
            Load::Nothing => undefs.get(function, ty),
            Load::Number(number) => Operand::from(*numbers.entry(number).or_insert_with(|| {
                Builder::new(function, Cursor::Start(function.entry())).constant(number as i32)
            })),
            Load::Carrier(_) => unreachable!("every carrier has been settled"),
        };
        let mut set = |function: &mut Function, block: Block, phi: Inst, loads: &mut &[Load]| {
            for arrival in wiring.arrivals.get(block) {
                let load = *loads.split_off_first().expect("each arrival has a load");
                sources.push((arrival.from, operand(function, load, function.result_type(phi))));
            }
            function.set_phi_sources(phi, sources.drain(..));
        };
        for &(carrier, phi) in made {
            let CarrierInfo { junction, ref sources, .. } = self.carriers[carrier];
            set(function, junction, phi, &mut &self.loads[sources.clone()]);
        }
        let mut loads = &self.loads[..];
        self.phis.iter().for_each(|&(block, phi, _)| set(function, block, phi, &mut loads));
        for (test, &load) in wiring.tests.iter().zip(loads) {
            let variable = operand(function, load, Type::I32);
            function.set_operand(test.inst, 0, variable);
        }
        self.numbers = numbers;
        self.remove_lone_phis(function, made);
    }

    /// A phi whose edges all meet in a junction now has one source, and gives way to its carrier.
    fn remove_lone_phis(&mut self, function: &mut Function, made: &[(Carrier, Inst)]) {
        let Some(&(_, first_carrier)) = made.first() else { return };
        let mut lone = Vec::new();
        for &(_, phi, _) in &self.phis {
            if let [source] = function.operands(phi)
                && let Some(carrier) = source.whole_value().map(Inst::defining)
                && carrier >= first_carrier
                && function.result(phi).is_some()
                && function.decorations(phi).is_empty()
            {
                lone.push((phi, carrier));
            }
        }
        if !lone.is_empty() {
            self.replacements.reset(function);
            for (phi, carrier) in lone {
                self.replacements.set(phi.value(), carrier.value());
                function.inherit_name(carrier, phi);
                function.remove(phi);
            }
            self.replacements.apply(function);
        }
    }
}
