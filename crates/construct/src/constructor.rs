//! The public face of the [planner](crate::planner).

use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::Variables;

use crate::Plan;
use crate::budget::plan_within;
use crate::planner::Planner;

/// Plans the promotion of variables to SSA values.
///
/// It places no phi that pruned SSA would not, and none that merges a single definition, copies
/// being seen through. Keep one, and later runs allocate almost nothing.
#[derive(Clone, Debug, Default)]
pub struct Constructor {
    cfg: Cfg,
    dominators: Dominators,
    planner: Planner,
    phi_budget: Option<usize>,
}

impl Constructor {
    /// A planner with no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Limits each later plan to so many phi sources: one for each phi and distinct predecessor of
    /// its block. With `None`, as at first, there is no limit.
    ///
    /// Many variables that change across many joins need a number of sources that is quadratic in
    /// the size of the code. Within a budget, memory is linear in the code and the budget, and time
    /// nearly so. The plan then [leaves variables out](Plan::left_out), the costliest first, until
    /// the rest fit. It may leave out more than it must, and redundant phis count while they exist.
    pub fn set_phi_budget(&mut self, sources: Option<usize>) {
        self.phi_budget = sources;
    }

    /// Plans for `code`.
    ///
    /// # Panics
    ///
    /// If `code` names a block or a variable at or past its bound.
    pub fn plan(&mut self, code: &impl Variables) -> &Plan {
        self.cfg.compute_program(code);
        self.dominators.compute(&self.cfg);
        plan_within(&mut self.planner, code, &self.cfg, &self.dominators, self.phi_budget);
        &self.planner.plan
    }

    /// Plans for `code`, with analyses that the caller already has.
    ///
    /// # Panics
    ///
    /// Also if `cfg` was not scanned as a [`Program`](crate::Program).
    pub fn plan_with(
        &mut self,
        code: &impl Variables,
        cfg: &Cfg,
        dominators: &Dominators,
    ) -> &Plan {
        crate::require_whole_program(cfg, "Constructor::plan_with");
        plan_within(&mut self.planner, code, cfg, dominators, self.phi_budget);
        &self.planner.plan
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
