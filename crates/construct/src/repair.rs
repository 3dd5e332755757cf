//! SSA repair: each damaged value is treated as a variable, and promoted again.

use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::tables::{IndexVec, Packed, refill, reported};
use phiweb_core::{
    AccessVisitor, Argument, Block, Graph, Origin, Program, Site, Ssa, SsaVisitor, Value, Variable,
    Variables,
};
use phiweb_phi::Definition;

use crate::Plan;
use crate::crossing_uses::{CrossingUses, UseKind};
use crate::planner::Planner;

/// Plans the phis that make every use dominated by its definition again.
///
/// A use then gives the definition that ran last, or undefined if none has. In the [`Plan`], a
/// variable has the index of the value that it stands for, and the reads are the operands that
/// change. Keep one, and later runs allocate almost nothing.
#[derive(Clone, Debug, Default)]
pub struct Repairer {
    cfg: Cfg,
    dominators: Dominators,
    work: Work,
}

#[derive(Clone, Debug, Default)]
struct Work {
    crossing: CrossingUses,
    roles: IndexVec<Value, Role>,
    planner: Planner,
    budget: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Role {
    damaged: bool,
    /// The value that this one is another definition of.
    original: Packed<Value>,
}

impl Repairer {
    /// A planner with no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Limits the sources that the phis of later plans may have in all. A plan that would need more is
    /// empty, and has every variable as [left out](Plan::left_out). By default there is no limit.
    pub fn set_phi_budget(&mut self, sources: Option<usize>) {
        self.work.budget = sources;
    }

    /// Plans for `code`.
    ///
    /// Each pair `(original, clone)` makes `clone` one more definition of `original`, as after
    /// duplicating a block: a use of `original` then gives whichever ran last. A use of `clone`
    /// still means `clone` alone. With no pairs, only broken dominance is mended.
    ///
    /// # Panics
    ///
    /// If a clone is paired with two originals, or an id is at or past its bound.
    pub fn plan(&mut self, code: &impl Ssa, clones: &[(Value, Value)]) -> &Plan {
        self.cfg.compute_program(code);
        self.dominators.compute(&self.cfg);
        self.work.run(code, clones, &self.cfg, &self.dominators)
    }

    /// [`plan`](Self::plan), with analyses that the caller already has.
    ///
    /// # Panics
    ///
    /// Also if `cfg` was not scanned as a [`Program`].
    pub fn plan_with(
        &mut self,
        code: &impl Ssa,
        clones: &[(Value, Value)],
        cfg: &Cfg,
        dominators: &Dominators,
    ) -> &Plan {
        crate::require_whole_program(cfg, "Repairer::plan_with");
        self.work.run(code, clones, cfg, dominators)
    }

    /// Another name for [`plan`](Self::plan).
    pub fn run(&mut self, code: &impl Ssa, clones: &[(Value, Value)]) -> &Plan {
        self.plan(code, clones)
    }

    /// Another name for [`plan_with`](Self::plan_with).
    pub fn run_with(
        &mut self,
        code: &impl Ssa,
        clones: &[(Value, Value)],
        cfg: &Cfg,
        dominators: &Dominators,
    ) -> &Plan {
        self.plan_with(code, clones, cfg, dominators)
    }
}

impl Work {
    fn run(
        &mut self,
        code: &impl Ssa,
        clones: &[(Value, Value)],
        cfg: &Cfg,
        dominators: &Dominators,
    ) -> &Plan {
        self.crossing.scan(code, dominators);
        if self.find_damage(clones, dominators) {
            let damaged = Damaged { code, roles: &self.roles, origins: &self.crossing.origins };
            if self.planner.run(&damaged, cfg, dominators, self.budget).is_err() {
                let damaged = self.roles.iter_enumerated().filter(|(_, role)| role.damaged);
                self.planner.plan.give_up(damaged.map(|(value, _)| value));
            }
            self.planner.plan.reads.retain(|read| {
                let unchanged = Definition::Value(Value::new(read.variable.index()));
                read.definition != unchanged && dominators.is_reachable(read.block)
            });
        } else {
            self.planner.plan.clear();
        }
        &self.planner.plan
    }

    fn find_damage(&mut self, clones: &[(Value, Value)], dominators: &Dominators) -> bool {
        let CrossingUses { origins, uses } = &self.crossing;
        refill(&mut self.roles, origins.len(), Role::default());
        for &(original, clone) in clones {
            reported(&mut self.roles, original, "Repairer::plan").damaged = true;
            let before =
                reported(&mut self.roles, clone, "Repairer::plan").original.replace(original);
            assert!(
                before.is_none_or(|it| it == original),
                "`Repairer::plan`: {clone} has two originals"
            );
        }
        let mut any = !clones.is_empty();
        for found in uses {
            let Origin::Block(home) = origins[found.value] else { continue };
            let too_early = home == found.block && found.kind != UseKind::Edge;
            if too_early || !dominators.dominates(home, found.block) {
                self.roles[found.value].damaged = true;
                any = true;
            }
        }
        any
    }
}

/// The damaged values of `code`, seen as variables.
struct Damaged<'a, C> {
    code: &'a C,
    roles: &'a IndexVec<Value, Role>,
    origins: &'a IndexVec<Value, Origin>,
}

impl<C: Ssa> Graph for Damaged<'_, C> {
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

impl<C: Ssa> Program for Damaged<'_, C> {
    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.code.blocks()
    }
}

impl<C: Ssa> Variables for Damaged<'_, C> {
    fn variable_bound(&self) -> usize {
        self.roles.len()
    }

    fn scan_accesses(&self, block: Block, visitor: &mut impl AccessVisitor) {
        self.code.scan_block(block, &mut Translator { visitor, roles: self.roles, block });
    }

    fn initial_value(&self, variable: Variable) -> Option<Value> {
        let value = Value::new(variable.index());
        (self.origin(value) == Origin::Outside).then_some(value)
    }

    fn origin(&self, value: Value) -> Origin {
        match self.origins[value] {
            Origin::Unknown => Origin::Outside,
            known => known,
        }
    }
}

struct Translator<'a, V> {
    visitor: &'a mut V,
    roles: &'a IndexVec<Value, Role>,
    block: Block,
}

impl<V> Translator<'_, V> {
    fn variable(&self, value: Value) -> Option<Variable> {
        self.roles[value].damaged.then(|| Variable::new(value.index()))
    }
}

impl<V: AccessVisitor> SsaVisitor for Translator<'_, V> {
    fn phi(&mut self, value: Value) {
        self.define(value);
    }

    fn phi_source(&mut self, predecessor: Block, source: Argument, site: Site) {
        if let Argument::Value(value) = source
            && let Some(variable) = self.variable(value)
        {
            self.visitor.read_at_end(predecessor, variable, site);
        }
    }

    fn read(&mut self, value: Value, site: Site) {
        if let Some(variable) = self.variable(value) {
            self.visitor.read(variable, site);
        }
    }

    fn debug_read(&mut self, value: Value, site: Site) {
        self.read(value, site);
    }

    fn define(&mut self, value: Value) {
        if let Some(variable) = self.variable(value) {
            self.visitor.write(variable, value);
        }
        if let Some(original) = self.roles[value].original.get() {
            self.visitor.write(Variable::new(original.index()), value);
        }
    }

    fn edge_argument(&mut self, _: usize, _: Value, source: Argument, site: Site) {
        self.phi_source(self.block, source, site);
    }
}
