//! Finding a loop's trip count by running its counters.
//!
//! A *counter* is a phi of the header that starts as a constant. A *test* is a branch that every trip
//! passes and that can leave the loop. Any arithmetic will do, so `i *= 2` and float steps count too.

use super::{Effort, MOST_TRIPS};
use crate::opt::const_fold::evaluate;
use hashbrown::HashMap;
use phiweb_cfg::{Cfg, Dominators, Loops};
use phiweb_ir::meaning::Allows;
use phiweb_ir::{Block, Constant, Function, Globals, Inst, Op, Operand};
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// How many instructions a test or a step may take. This bounds the recursion too.
const FUEL: u32 = 32;

/// The test that ends a loop. Other exits may be taken sooner.
#[derive(Clone, Debug)]
pub(super) struct Trips {
    /// The block that the test ends.
    pub test: Block,
    /// What its condition is when it leaves the loop.
    pub leaves_on: bool,
    /// How often it stays in the loop before that.
    pub count: u64,
    /// The block with the back edge.
    pub latch: Block,
    /// By trip, the counters that are known on it.
    pub counters: Vec<BTreeMap<Inst, Constant>>,
}

pub(super) fn count(
    function: &Function,
    globals: &Globals,
    (cfg, dominators, loops): (&Cfg, &Dominators, &Loops),
    header: Block,
    effort: &mut Effort,
) -> Option<Trips> {
    let id = loops.innermost(header).filter(|&id| loops.header(id) == header)?;
    let mut sources = cfg.predecessors(header).iter().map(|edge| edge.from());
    let latch = sources.find(|&from| loops.contains(id, from))?;
    let passed = std::iter::successors(Some(latch), |&block| {
        dominators.idom(block).filter(|_| block != header)
    });
    let as_test = |block: Block| {
        let branch = function.terminator(block).filter(|&it| function.op(it) == Op::Branch)?;
        let exit = cfg.successors(block).iter().position(|&to| !loops.contains(id, to))?;
        Some((block, function.operands(branch)[0], exit == 0))
    };
    effort.spend(passed.clone().count() as u64)?;
    let mut tests: Vec<(Block, Operand, bool)> = passed.filter_map(as_test).collect();

    let mut counters = Counters { function, globals, now: HashMap::new() };
    counters.start(header, latch, cfg);
    let mut known = Vec::new();
    for count in 0..=MOST_TRIPS {
        effort.spend((tests.len() + counters.now.len()) as u64)?;
        // A test that is unknown on one trip cannot be replaced by a constant on all of them.
        tests.retain(|&(_, condition, _)| counters.value(condition).is_some());
        let leaves = |&&(_, condition, leaves_on): &&(Block, Operand, bool)| {
            counters.value(condition) == Some(leaves_on.into())
        };
        tests.first()?;
        known.push(counters.now.iter().map(|(&phi, counter)| (phi, counter.value)).collect());
        if let Some(&(test, _, leaves_on)) = tests.iter().rev().find(leaves) {
            return Some(Trips { test, leaves_on, count, latch, counters: known });
        }
        counters.step();
    }
    None
}

#[derive(Clone, Copy)]
struct Counter {
    value: Constant,
    /// The phi's source on the back edge.
    next: Operand,
}

struct Counters<'a> {
    function: &'a Function,
    globals: &'a Globals,
    /// By phi, those that are known on this trip.
    now: HashMap<Inst, Counter>,
}

impl Counters<'_> {
    fn start(&mut self, header: Block, latch: Block, cfg: &Cfg) {
        let counter = |phi: Inst| {
            let sources = self.function.phi_sources(phi);
            let (_, next) = sources.clone().find(|&(from, _)| from == latch)?;
            let entries = sources.filter(|&(from, _)| from != latch && cfg.is_reachable(from));
            let mut starts = entries.map(|(_, source)| self.value(source));
            let value = starts.next()??;
            starts.all(|other| other == Some(value)).then_some((phi, Counter { value, next }))
        };
        self.now = self.function.phis(header).filter_map(counter).collect();
    }

    fn step(&mut self) {
        let stepped = self.now.iter().filter_map(|(&phi, &Counter { next, .. })| {
            Some((phi, Counter { value: self.value(next)?, next }))
        });
        self.now = stepped.collect();
    }

    fn value(&self, operand: Operand) -> Option<Constant> {
        self.compute(operand, &mut { FUEL })
    }

    fn compute(&self, operand: Operand, fuel: &mut u32) -> Option<Constant> {
        let (function, inst) = (self.function, Inst::defining(operand.value()?));
        *fuel = fuel.checked_sub(1)?;
        let whole = match function.op(inst) {
            Op::Const => function.constant_of(inst)?,
            Op::Phi => self.now.get(&inst)?.value,
            _ if !function.allows(inst, Allows::REWRITE) => return None,
            op => {
                let operands = function.operands(inst).iter().map(|&it| self.compute(it, fuel));
                let operands: SmallVec<[Constant; 4]> = operands.collect::<Option<_>>()?;
                evaluate(self.globals.float_modes(), op, function.result_type(inst), &operands)?
            }
        };
        Some(whole.swizzled(operand.swizzle()))
    }
}
