//! `lcssa`: values leave a loop only through phis in its exit blocks.
//!
//! Constants move out of their loop instead, and values that SPIR-V lets through no phi stay as they are.
//! Control flow is untouched.

use super::phi_budget::{Attempt, Budget};
use super::reads_view::ReadsView;
use super::reroute::{reroute_reads, stuck_values};
use super::{IntoSsa, judge};
use crate::{Context, PassError};
use phiweb_ir::{Function, Globals};

/// Brings a function into loop-closed SSA form.
///
/// # Errors
/// If the phis would not fit in memory.
pub fn lcssa(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    let IntoSsa { loop_closer, values, .. } = &mut context.into_ssa;
    let (cfg, dominators, loops) = context.analyses.loops(function);
    let code = ReadsView(function);
    let budget =
        Attempt::First.budget(function, globals, cfg, function.inst_bound(), context.checks_plans);
    loop_closer.set_phi_budget(Some(budget.sources));
    let mut plan = loop_closer.plan_with(&code, cfg, dominators, loops);
    if !plan.left_out().is_empty() {
        let budget = Budget::all_of_memory(context.checks_plans);
        loop_closer.set_phi_budget(Some(budget.sources));
        plan = loop_closer.plan_with(&code, cfg, dominators, loops);
        if !plan.left_out().is_empty() {
            return Err(budget.exceeded(function, globals));
        }
    }
    judge(function, globals, context.checks_plans, || {
        phiweb_construct::check_loop_closed(&code, plan)
    })?;
    let stuck = stuck_values(function, globals, plan, true);
    Ok(reroute_reads(function, &stuck, values, plan, true))
}
