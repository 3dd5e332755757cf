//! Keeps a plan within a phi budget, by leaving variables out of it.
//!
//! Leaving one out can add phis to others, as copies through it no longer fold. So the plan is made
//! again, and each time half of the variables that may be to blame go. That bounds the attempts by
//! a logarithm, and the planner bounds the time of each by the budget.

use alloc::vec::Vec;
use core::cmp::Reverse;

use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::tables::{IndexVec, indices};
use phiweb_core::{AccessVisitor, Block, Graph, Origin, Program, Site, Value, Variable, Variables};

use crate::Definition;
use crate::planner::{OverBudget, Planner};

/// Makes `planner.plan`, with phis that have at most `budget` sources.
pub(crate) fn plan_within(
    planner: &mut Planner,
    code: &impl Variables,
    cfg: &Cfg,
    dominators: &Dominators,
    budget: Option<usize>,
) {
    let mut outcome = planner.run(code, cfg, dominators, budget);
    let mut left_out = Vec::new();
    while let Err(cause) = outcome {
        left_out.extend(costlier_half(planner, cause));
        left_out.sort_unstable();
        outcome = planner.run(&Without { code, left_out: &left_out }, cfg, dominators, budget);
    }
    planner.plan.left_out = left_out;
}

#[cold]
fn costlier_half(planner: &Planner, cause: OverBudget) -> Vec<Variable> {
    let (usages, phis) = (&planner.scan.usages, planner.plan.phis());
    let mut sources: IndexVec<Variable, usize> = usages.iter().map(|_| 0).collect();
    for phi in indices(phis.bound())
        .filter(|&phi| phis.resolve(Definition::Phi(phi)) == Definition::Phi(phi))
    {
        // A phi whose sources were not yet found counts too.
        sources[phis.variable(phi)] += phis.source_count(phi).max(1);
    }
    let is_suspect = |&variable: &Variable| match cause {
        OverBudget::WhileBuilding => usages[variable].needs_builder(),
        OverBudget::InTheEnd => sources[variable] > 0,
    };
    let mut suspects = Vec::from_iter(usages.indices().filter(is_suspect));
    suspects.sort_by_key(|&variable| Reverse(sources[variable]));
    suspects.truncate(suspects.len().div_ceil(2));
    debug_assert!(!suspects.is_empty(), "only the phi builder spends the budget");
    suspects
}

/// `code`, as if the sorted variables `left_out` were never accessed.
pub(crate) struct Without<'a, C> {
    pub code: &'a C,
    pub left_out: &'a [Variable],
}

impl<C: Graph> Graph for Without<'_, C> {
    fn block_bound(&self) -> usize {
        self.code.block_bound()
    }

    fn entry(&self) -> Block {
        self.code.entry()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.code.successors(block)
    }
}

impl<C: Program> Program for Without<'_, C> {
    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.code.blocks()
    }
}

impl<C: Variables> Variables for Without<'_, C> {
    fn variable_bound(&self) -> usize {
        self.code.variable_bound()
    }

    fn scan_accesses(&self, block: Block, visitor: &mut impl AccessVisitor) {
        self.code.scan_accesses(block, &mut Filter { visitor, left_out: self.left_out });
    }

    fn initial_value(&self, variable: Variable) -> Option<Value> {
        self.code.initial_value(variable)
    }

    fn origin(&self, value: Value) -> Origin {
        self.code.origin(value)
    }
}

struct Filter<'a, V> {
    visitor: &'a mut V,
    left_out: &'a [Variable],
}

impl<V> Filter<'_, V> {
    fn pass_on(&mut self, variable: Variable, call: impl FnOnce(&mut V)) {
        if self.left_out.binary_search(&variable).is_err() {
            call(self.visitor);
        }
    }
}

impl<V: AccessVisitor> AccessVisitor for Filter<'_, V> {
    fn read(&mut self, variable: Variable, site: Site) {
        self.pass_on(variable, |visitor| visitor.read(variable, site));
    }

    fn load(&mut self, variable: Variable, result: Value, site: Site) {
        self.pass_on(variable, |visitor| visitor.load(variable, result, site));
    }

    fn read_at_end(&mut self, predecessor: Block, variable: Variable, site: Site) {
        self.pass_on(variable, |visitor| visitor.read_at_end(predecessor, variable, site));
    }

    fn write(&mut self, variable: Variable, value: Value) {
        self.pass_on(variable, |visitor| visitor.write(variable, value));
    }

    fn write_undefined(&mut self, variable: Variable) {
        self.pass_on(variable, |visitor| visitor.write_undefined(variable));
    }
}
