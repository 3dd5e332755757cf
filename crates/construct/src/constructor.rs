//! Pruned SSA: the scanned accesses are replayed through the phi builder.
//!
//! A variable that stays within blocks, or whose one writing block dominates its reads, never
//! reaches the builder. The replay is in dominator preorder, so a load is resolved before any write
//! of its result.

use alloc::vec::Vec;

use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::{Block, Origin, Value, Variable, Variables};
use phiweb_phi::{Definition, PhiBuilder, PhiContext, Simplifier};

use crate::NONE;
use crate::plan::{Plan, Read};
use crate::scan::Scan;

/// Plans the promotion of variables to SSA values.
///
/// It places no phi that pruned SSA would not, and none that merges a single definition, copies
/// being seen through. Keep one, and later runs allocate almost nothing.
#[derive(Clone, Debug, Default)]
pub struct Constructor {
    cfg: Cfg,
    dominators: Dominators,
    planner: Planner,
}

impl Constructor {
    /// Plans for `code`.
    pub fn run(&mut self, code: &impl Variables) -> &Plan {
        self.cfg.compute_program(code);
        self.dominators.compute(&self.cfg);
        self.planner.run(code, &self.cfg, &self.dominators)
    }

    /// Plans for `code`, with analyses that the caller already has.
    ///
    /// # Panics
    ///
    /// If `cfg` was not scanned as a [`Program`](crate::Program).
    pub fn run_with(&mut self, code: &impl Variables, cfg: &Cfg, dominators: &Dominators) -> &Plan {
        self.planner.run(code, cfg, dominators)
    }
}

/// A [`Constructor`] without analyses of its own.
#[derive(Clone, Debug, Default)]
pub(crate) struct Planner {
    scan: Scan,
    held: Vec<Held>,
    phi_context: PhiContext,
    simplifier: Simplifier,
    pub plan: Plan,
}

/// What a variable holds at the point that the replay has reached.
#[derive(Clone, Copy, Debug)]
struct Held {
    definition: Definition,
    /// For a variable in the builder, the only block where `definition` is known to hold.
    block: u32,
    in_builder: bool,
}

impl Held {
    #[inline]
    fn read(
        &mut self,
        builder: &mut PhiBuilder<'_>,
        variable: Variable,
        block: Block,
    ) -> Definition {
        if self.in_builder && self.block != block.raw() {
            self.block = block.raw();
            self.definition = builder.get_block_def(variable, block);
        }
        self.definition
    }
}

impl Planner {
    pub fn run(&mut self, code: &impl Variables, cfg: &Cfg, dominators: &Dominators) -> &Plan {
        crate::require_whole_program(cfg);
        self.scan.run(code, cfg, dominators, &mut self.plan);
        self.held.clear();
        self.held.extend(self.scan.usages.iter().enumerate().map(|(index, usage)| {
            let variable = Variable::new(index);
            let initial = usage.is_read_across_blocks().then(|| code.initial_value(variable));
            let definition = initial.flatten().map_or(Definition::Undefined, Definition::Value);
            Held { definition, block: NONE, in_builder: usage.may_need_phis() }
        }));
        self.replay(cfg, dominators);
        self.simplify(dominators, &|value| code.origin(value));
        &self.plan
    }

    fn replay(&mut self, cfg: &Cfg, dominators: &Dominators) {
        let Self { scan, held, plan, .. } = self;
        let mut builder = self.phi_context.builder(cfg, dominators);
        for (index, held) in held.iter().enumerate().filter(|(_, held)| held.in_builder) {
            let write = |index: u32| plan.writes.get(index as usize);
            let writes =
                core::iter::successors(write(scan.usages[index].last_write), |w| write(w.previous));
            builder.declare(Variable::new(index), writes.map(|write| write.block));
            builder.set_initial_def(Variable::new(index), held.definition);
        }
        let mut next_read = 0;
        for index in 0..=plan.writes.len() {
            let write = plan.writes.get(index).copied();
            let end = write.map_or(scan.ordered_reads, |write| write.reads_before as usize);
            for Read { variable, block, definition, .. } in &mut plan.reads[next_read..end] {
                *definition = held[variable.index()].read(&mut builder, *variable, *block);
            }
            next_read = end;
            let Some(write) = write else { break };
            let definition = match write.definition {
                Definition::Value(value) => plan.replacement(value).unwrap_or(write.definition),
                other => other,
            };
            plan.writes[index].definition = definition;
            let held = &mut held[write.variable.index()];
            (held.definition, held.block) = (definition, write.block.raw());
            if held.in_builder {
                builder.set_block_def(write.variable, write.block, definition);
            }
        }
        for mut read in scan.late_reads.drain(..) {
            if dominators.is_reachable(read.block) {
                let held = &mut held[read.variable.index()];
                read.definition = held.read(&mut builder, read.variable, read.block);
            }
            plan.reads.push(read);
        }
        core::mem::swap(&mut plan.phis, builder.finish());
    }

    fn simplify(&mut self, dominators: &Dominators, origin: &dyn Fn(Value) -> Origin) {
        let Plan { phis, reads, writes, .. } = &mut self.plan;
        if !phis.is_empty() && self.simplifier.run(phis, dominators, origin) {
            reads.iter_mut().for_each(|read| read.definition = phis.resolve(read.definition));
            writes.iter_mut().for_each(|write| write.definition = phis.resolve(write.definition));
        }
    }
}
