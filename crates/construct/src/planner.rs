//! Pruned SSA, on the phi builder, in five steps:
//!
//! 1. The [scan](crate::scan) gives each read a [cell](crate::cells). Most variables are then done.
//! 2. For the others, the phi builder says what fills each cell at the top of a block: a write's
//!    cell, or a new phi.
//! 3. Copies are followed, which gives every cell a definition.
//! 4. The builder finds the sources of the phis. Those are cells too, or further phis.
//! 5. Redundant phis are removed from the [suspect](crate::suspects) variables, and each read takes
//!    the definition of its cell.

use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::tables::beyond_bound;
use phiweb_core::{Origin, Value, Variable, Variables};
use phiweb_phi::{Builder, BuilderMemory, Definition, Reaching, Simplifier};

use crate::cells::{CellId, Cells, follow_copies};
use crate::plan::Plan;
use crate::scan::{Scan, Usage};
use crate::suspects::WrittenValues;

/// Besides its phis, the builder may keep this many landmarks and sources for each cell and edge.
const WORK_PER_ITEM: usize = 32;

#[derive(Clone, Debug, Default)]
pub(crate) struct Planner {
    pub scan: Scan,
    builder: BuilderMemory<CellId>,
    simplifier: Simplifier,
    pub plan: Plan,
}

/// Why there is no plan within the budget.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum OverBudget {
    /// Before all the phis were found.
    WhileBuilding,
    /// The plan's phis are all that are needed, and have too many sources.
    InTheEnd,
}

/// What the planner asks of the caller after the scan, in a form that is compiled only once.
struct Function<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    initial_value: &'a dyn Fn(Variable) -> Option<Value>,
    origin: &'a dyn Fn(Value) -> Origin,
}

impl Planner {
    /// Makes `self.plan`, if its phis have at most `budget` sources.
    pub fn run(
        &mut self,
        code: &impl Variables,
        cfg: &Cfg,
        dominators: &Dominators,
        budget: Option<usize>,
    ) -> Result<(), OverBudget> {
        self.scan.run(code, cfg, dominators, &mut self.plan);
        let initial_value = &|variable| code.initial_value(variable);
        let origin = &|value| match code.origin(value) {
            Origin::Block(home) if home >= cfg.block_bound() => {
                beyond_bound(home, cfg.block_bound(), "Variables::origin")
            }
            origin => origin,
        };
        let function = Function { cfg, dominators, initial_value, origin };
        let allowance = WORK_PER_ITEM * (self.plan.cells.len() + cfg.edge_count());
        self.place_phis(&function, budget.map_or(usize::MAX, |it| it.saturating_add(allowance)))?;
        self.finish(&function, budget)
    }

    /// Steps 2 to 4.
    fn place_phis(&mut self, function: &Function<'_>, limit: usize) -> Result<(), OverBudget> {
        let Plan { phis, cells, .. } = &mut self.plan;
        let mut builder = Builder::new(function.cfg, function.dominators, &mut self.builder, phis);
        for (variable, usage) in self.scan.usages.iter_mut_enumerated() {
            if usage.needs_builder() {
                fill_tops(function, &mut builder, cells, variable, usage);
                if builder.size() > limit {
                    return Err(OverBudget::WhileBuilding);
                }
            }
        }
        follow_copies(cells);
        for read in &mut self.scan.end_reads {
            let usage = &self.scan.usages[read.variable];
            let reaching = match usage.last_write.get() {
                _ if !function.dominators.is_reachable(read.block) => Reaching::Unreachable,
                Some(write) if !usage.needs_builder() => Reaching::Write(write),
                _ => builder.at_end(read.variable, read.block),
            };
            read.definition = function.define(cells, read.variable, reaching);
            if builder.size() > limit {
                return Err(OverBudget::WhileBuilding);
            }
        }
        let is_done = builder.find_sources(limit, |variable, source| {
            if source == Reaching::Initial {
                self.scan.usages[variable].is_suspect = true;
            }
            function.define(cells, variable, source)
        });
        if is_done { Ok(()) } else { Err(OverBudget::WhileBuilding) }
    }

    /// Step 5.
    fn finish(&mut self, function: &Function<'_>, budget: Option<usize>) -> Result<(), OverBudget> {
        let Plan { phis, reads, cells, .. } = &mut self.plan;
        if !phis.is_empty() {
            let is_suspect = |variable: Variable| self.scan.usages[variable].is_suspect;
            if self.simplifier.run_on(phis, is_suspect, function.dominators, function.origin) {
                cells.iter_mut().for_each(|cell| cell.definition = phis.resolve(cell.definition));
            }
            if budget
                .is_some_and(|it| phis.iter().map(|phi| phis.source_count(phi)).sum::<usize>() > it)
            {
                return Err(OverBudget::InTheEnd);
            }
            phis.complete_samples(function.cfg, function.dominators);
        }
        reads.iter_mut().for_each(|read| read.definition = cells[read.cell].definition);
        for mut read in self.scan.end_reads.drain(..) {
            read.definition = phis.resolve(read.definition);
            reads.push(read);
        }
        Ok(())
    }
}

/// Declares `variable`, and looks up each of its cells at the top of a block.
#[inline]
fn fill_tops(
    function: &Function<'_>,
    builder: &mut Builder<'_, CellId>,
    cells: &mut Cells,
    variable: Variable,
    usage: &mut Usage,
) {
    let writes = core::iter::successors(usage.last_write.get(), |&id| cells[id].previous.get());
    let mut values = WrittenValues::default();
    let writes = writes.inspect(|&id| values.add(&cells[id]));
    builder.declare(variable, writes.map(|id| (cells[id].block, Some(id))));
    usage.is_suspect = values.may_repeat;
    let mut next = usage.last_top;
    while let Some(top) = next.get() {
        match builder.at_top(variable, cells[top].block) {
            Reaching::Write(write) => cells[top].equals = write.into(),
            other => {
                cells[top].equals.take();
                cells[top].definition = function.define(cells, variable, other);
            }
        }
        next = cells[top].previous;
    }
}

impl Function<'_> {
    /// What the builder's answer stands for. For a write, copies must have been followed.
    #[inline]
    fn define(&self, cells: &Cells, variable: Variable, reaching: Reaching<CellId>) -> Definition {
        match reaching {
            Reaching::Write(cell) => cells[cell].definition,
            Reaching::Phi(phi) => Definition::Phi(phi),
            Reaching::Initial => {
                (self.initial_value)(variable).map_or(Definition::Undefined, Definition::Value)
            }
            Reaching::Unreachable => Definition::Undefined,
        }
    }
}
