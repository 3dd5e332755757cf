//! Pruned SSA, on the phi builder.
//!
//! The scan gives each read a cell: a write before it in its block, or the top of that block. A
//! variable that stays within blocks, or whose one writing block dominates its reads, is then done.
//! For the others, the builder says what fills the cells at the tops of blocks.

use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::{Origin, Value, Variable, Variables};
use phiweb_phi::{Definition, PhiContext, Simplifier};

use crate::plan::{Cell, Plan};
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
    /// A planner with no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Plans for `code`.
    pub fn plan(&mut self, code: &impl Variables) -> &Plan {
        self.cfg.compute_program(code);
        self.dominators.compute(&self.cfg);
        self.planner.run(code, &self.cfg, &self.dominators)
    }

    /// Plans for `code`, with analyses that the caller already has.
    ///
    /// # Panics
    ///
    /// If `cfg` was not scanned as a [`Program`](crate::Program).
    pub fn plan_with(
        &mut self,
        code: &impl Variables,
        cfg: &Cfg,
        dominators: &Dominators,
    ) -> &Plan {
        self.planner.run(code, cfg, dominators)
    }

    /// Another name for [`plan`](Self::plan).
    pub fn run(&mut self, code: &impl Variables) -> &Plan {
        self.plan(code)
    }

    /// Another name for [`plan_with`](Self::plan_with).
    pub fn run_with(&mut self, code: &impl Variables, cfg: &Cfg, dominators: &Dominators) -> &Plan {
        self.plan_with(code, cfg, dominators)
    }
}

/// A [`Constructor`] without analyses of its own.
#[derive(Clone, Debug, Default)]
pub(crate) struct Planner {
    scan: Scan,
    phi_context: PhiContext,
    simplifier: Simplifier,
    pub plan: Plan,
}

impl Planner {
    pub fn run(&mut self, code: &impl Variables, cfg: &Cfg, dominators: &Dominators) -> &Plan {
        crate::require_whole_program(cfg);
        self.scan.run(code, cfg, dominators, &mut self.plan);
        self.merge(cfg, dominators, &|variable| code.initial_value(variable));
        self.resolve(dominators, &|value| code.origin(value));
        &self.plan
    }

    /// Finds the phi, or the earlier cell, that fills each cell at the top of a block. The builder
    /// is given cell numbers as its values.
    fn merge(
        &mut self,
        cfg: &Cfg,
        dominators: &Dominators,
        initial: &dyn Fn(Variable) -> Option<Value>,
    ) {
        let cells = &mut self.plan.cells;
        let mut builder = self.phi_context.builder(cfg, dominators);
        let usages = (0..).map(Variable::new).zip(&self.scan.usages);
        for (variable, usage) in usages.filter(|(_, usage)| usage.needs_builder()) {
            let cell = |index: u32| Some((index, cells.get(index as usize)?));
            let writes = core::iter::successors(cell(usage.last_write), |(_, w)| cell(w.previous));
            builder
                .declare_with_defs(variable, writes.map(|(index, w)| (w.block, numbered(index))));
            if let Some(value) = initial(variable) {
                let index = cells.len() as u32;
                cells.push(Cell::fixed(index, Definition::Value(value)));
                builder.set_initial_def(variable, numbered(index));
            }
            let mut index = usage.last_top;
            while let Some(&Cell { block, previous, .. }) = cells.get(index as usize) {
                let (source, definition) = match builder.get_incoming_def(variable, block) {
                    Definition::Value(cell) => (cell.raw(), Definition::Undefined),
                    other => (index, other),
                };
                let cell = &mut cells[index as usize];
                (cell.source, cell.definition, index) = (source, definition, previous);
            }
        }
        for mut read in self.scan.late_reads.drain(..) {
            let usage = &self.scan.usages[read.variable.index()];
            if dominators.is_reachable(read.block) && !usage.needs_builder() {
                read.cell = usage.last_write;
            } else if dominators.is_reachable(read.block) {
                read.cell = match builder.get_block_def(read.variable, read.block) {
                    Definition::Value(cell) => cell.raw(),
                    other => {
                        cells.push(Cell::fixed(cells.len() as u32, other));
                        cells.len() as u32 - 1
                    }
                };
            }
            self.plan.reads.push(read);
        }
        core::mem::swap(&mut self.plan.phis, builder.finish());
    }

    /// A cell's source is earlier or fixed, so one pass forwards follows every chain of copies.
    fn resolve(&mut self, dominators: &Dominators, origin: &dyn Fn(Value) -> Origin) {
        let Plan { phis, reads, cells, .. } = &mut self.plan;
        for index in 0..cells.len() {
            cells[index].definition = cells[cells[index].source as usize].definition;
        }
        if !phis.is_empty() {
            phis.map_sources(|source| match source {
                Definition::Value(cell) => cells[cell.index()].definition,
                other => other,
            });
            if self.simplifier.run(phis, dominators, origin) {
                cells.iter_mut().for_each(|cell| cell.definition = phis.resolve(cell.definition));
            }
        }
        reads.iter_mut().for_each(|read| read.definition = cells[read.cell as usize].definition);
    }
}

fn numbered(cell: u32) -> Definition {
    Definition::Value(Value::from_raw(cell))
}
