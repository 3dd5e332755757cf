//! `repair-ssa`: every use is dominated by its definition again.
//!
//! A use gives the value that its definition computed last, or undef if that has not run. This is
//! the one pass that accepts broken dominance. Control flow is untouched.

use super::phi_budget::{Attempt, Budget};
use super::reads_view::ReadsView;
use super::reroute::{reroute_reads, stuck_values};
use super::{IntoSsa, judge};
use crate::{Context, PassError};
use phiweb_ir::{Function, Globals, Value};

/// Inserts the phis that mend dominance after control flow has been edited.
///
/// # Errors
/// If that would take a phi of a value that allows none, such as an image, or more phis than fit
/// in memory.
pub fn repair_ssa(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    repair_ssa_with_clones(function, globals, context, &[])
}

/// As [`repair_ssa`], after duplicating code: each pair `(original, clone)` makes `clone` one more
/// definition of `original`, whose uses then give whichever ran last.
///
/// # Panics
/// If a clone is paired with two originals.
pub fn repair_ssa_with_clones(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
    clones: &[(Value, Value)],
) -> Result<bool, PassError> {
    repair(function, globals, context, clones, Attempt::Last)
}

/// As [`repair_ssa`], for an edit that is optional: it fails unless the phis are in proportion to the code.
pub(crate) fn repair_in_proportion(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    repair(function, globals, context, &[], Attempt::First)
}

fn repair(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
    clones: &[(Value, Value)],
    furthest: Attempt,
) -> Result<bool, PassError> {
    let IntoSsa { repairer, values, .. } = &mut context.into_ssa;
    let (cfg, dominators) = context.analyses.dominators(function);
    let code = ReadsView(function);
    let mut budget =
        Attempt::First.budget(function, globals, cfg, function.inst_bound(), context.checks_plans);
    repairer.set_phi_budget(Some(budget.sources));
    let mut plan = repairer.plan_with(&code, clones, cfg, dominators);
    if !plan.left_out().is_empty() && furthest == Attempt::Last {
        budget = Budget::all_of_memory(context.checks_plans);
        repairer.set_phi_budget(Some(budget.sources));
        plan = repairer.plan_with(&code, clones, cfg, dominators);
    }
    if !plan.left_out().is_empty() {
        return Err(budget.exceeded(function, globals));
    }
    judge(function, globals, context.checks_plans, || {
        phiweb_construct::check_repair(&code, clones, plan)
    })?;
    // A constant may be needed as one, and moves to the entry; but not if a clone may differ from it.
    let hoists_constants = clones.is_empty();
    let stuck = stuck_values(function, globals, plan, hoists_constants);
    if let Some(value) = stuck.first().map(|inst| inst.value()) {
        let name = function
            .name(value)
            .map_or(value.index().to_string(), |name| name.escape_debug().to_string());
        let is_type = !globals.allows_phi(function.type_of(value));
        let culprit = if is_type { "its type" } else { "what it is used for" };
        let cause = format!("%{name} does not dominate its uses, and {culprit} allows no phi");
        return Err(PassError::new(function, globals, cause));
    }
    Ok(reroute_reads(function, &stuck, values, plan, hoists_constants))
}
