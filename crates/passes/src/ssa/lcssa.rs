//! `lcssa`: values leave a loop only through phis in its exit blocks.
//!
//! Constants move out of their loop instead, and values that SPIR-V lets through no phi stay as they are.
//! Control flow is untouched.

use super::reads_view::ReadsView;
use super::reroute::{reroute_reads, stuck_values};
use super::{IntoSsa, judge};
use crate::{Context, PassError};
use phiweb_ir::{Function, Globals};

/// Brings a function into loop-closed SSA form.
pub fn lcssa(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    let IntoSsa { loop_closer, values, .. } = &mut context.into_ssa;
    let (cfg, dominators, loops) = context.analyses.loops(function);
    let code = ReadsView(function);
    let plan = loop_closer.plan_with(&code, cfg, dominators, loops);
    judge(function, globals, context.checks_plans, || {
        phiweb_construct::check_loop_closed(&code, plan)
    })?;
    let stuck = stuck_values(function, globals, plan, true);
    Ok(reroute_reads(function, &stuck, values, plan, true))
}
