//! How many phi sources promotion may add to a function.
//!
//! A thousand variables that change across a thousand joins need a million sources. Real code needs
//! about one for each access. So a plan is first made within a budget in proportion to the code. If
//! that fails, dead code goes, as variables that feed only themselves are the usual cause. The plan
//! is then made within a fixed allowance, and what does not fit is not promoted.

use crate::opt::dce;
use crate::{Context, PassError};
use phiweb_cfg::Cfg;
use phiweb_ir::{Function, Globals, room};

/// So many sources for each access and edge are always allowed.
const SOURCES_PER_ITEM: usize = 32;

/// Or an equal share of this many for each function, so that none waits for another.
const MODULE_ALLOWANCE: usize = 4_000_000;

/// The memory that a source takes on its way into SSA, and with the plans checked. Twice what was
/// measured, as a table may have just doubled.
const BYTES_PER_SOURCE: [usize; 2] = [80, 160];

/// How many sources a plan may have.
pub(super) struct Budget {
    pub sources: usize,
    is_short_of_memory: bool,
}

impl Budget {
    /// A budget can ask for gigabytes. To run out of memory would end the process, so the budget
    /// shrinks until that much can be reserved.
    fn within_memory(wanted: usize, checks_plans: bool) -> Self {
        let each = BYTES_PER_SOURCE[usize::from(checks_plans)];
        let fits = |sources: usize| room::ask(sources.saturating_mul(each)).is_ok();
        let mut sources = wanted;
        while !fits(sources) {
            sources = sources / 4 * 3;
        }
        Self { sources, is_short_of_memory: sources < wanted }
    }

    /// Fails if more memory might have let them in, since no result may depend on the machine.
    pub fn may_leave_variables_out(
        &self,
        function: &Function,
        globals: &Globals,
    ) -> Result<(), PassError> {
        if self.is_short_of_memory { Err(self.exceeded(function, globals)) } else { Ok(()) }
    }

    /// The last resort of a pass that can leave nothing out.
    pub fn all_of_memory(checks_plans: bool) -> Self {
        /// Operands are numbered in 32 bits.
        const MOST_SOURCES: usize = 1 << 30;
        Self::within_memory(MOST_SOURCES, checks_plans)
    }

    pub fn exceeded(&self, function: &Function, globals: &Globals) -> PassError {
        let cause = format!("there is no room for phis with more than {} sources", self.sources);
        PassError::new(function, globals, cause)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Attempt {
    /// Promote all the variables or none.
    First,
    /// Promote those that fit.
    Last,
}

/// What came of an attempt.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Done,
    /// The first attempt did not fit. The function is still valid.
    OverBudget,
}

impl Attempt {
    /// The budget for variables with so many `accesses`.
    pub fn budget(
        self,
        function: &Function,
        globals: &Globals,
        cfg: &Cfg,
        accesses: usize,
        checks_plans: bool,
    ) -> Budget {
        Budget::within_memory(self.sources(function, globals, cfg, accesses), checks_plans)
    }

    fn sources(self, function: &Function, globals: &Globals, cfg: &Cfg, accesses: usize) -> usize {
        let proportionate = SOURCES_PER_ITEM * (accesses + cfg.edge_count());
        if self == Self::First {
            return proportionate;
        }
        // Phis that exist count, or each round of passes would renew the allowance.
        let phis = function.blocks().flat_map(|block| function.phis(block));
        let spent: usize = phis.map(|phi| function.operands(phi).len()).sum();
        let share = MODULE_ALLOWANCE / globals.function_count().max(1);
        share.max(proportionate).saturating_sub(spent)
    }
}

/// Makes the attempts with `promote`, and says whether the function changed.
pub(super) fn promote_within_budget(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
    promote: impl Fn(&mut Function, &mut Context, Attempt) -> Result<Outcome, PassError>,
) -> Result<bool, PassError> {
    let before = function.revision();
    if promote(function, context, Attempt::First)? == Outcome::OverBudget {
        dce(function, globals, context)?;
        promote(function, context, Attempt::Last)?;
    }
    Ok(function.revision() != before)
}
