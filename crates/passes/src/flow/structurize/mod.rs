//! `structurize`: gives a function that has no merge annotations the structure that shaders need.
//!
//! `phiweb-structure` plans it. Then `wiring` makes the blocks and edges that the plan calls for,
//! `carriers` takes the phis' sources, the flag and the selector along the new edges, and
//! `entry_phis`, `reload` and `bridges` mend the uses that their definitions no longer dominate.

mod bridges;
mod carriers;
mod entry_phis;
mod limits;
mod prepare;
mod source_count;
mod wiring;

use super::prune::prune;
use super::reload;
use super::reload_handles::reload_out_of_scope;
use crate::{Context, PassError};
use bridges::Bridges;
use carriers::Carriers;
use entry_phis::{add_entry_phis, has_wide_junction};
use limits::check_limits;
use phiweb_ir::{Function, Globals, Op};
use phiweb_structure::{Step, Structurizer, Style, check_with};
use prepare::{FunctionHints, prepare};
use wiring::Wiring;

const STYLE: Style = Style::InnermostWithContinuing;

#[derive(Debug, Default)]
pub(crate) struct Scratch {
    hints: FunctionHints,
    structurizer: Structurizer,
    wiring: Wiring,
    carriers: Carriers,
    bridges: Bridges,
}

/// Turns any control flow into loops and selections with merge annotations, and deletes unreachable
/// blocks. A function that has annotations, or needs none, stays as it is.
///
/// # Errors
/// If the constructs would nest more deeply or have more cases than SPIR-V allows, or a value that
/// can neither pass through a phi nor be computed again would have to leave a loop by a flag, or
/// the phis do not fit in memory. The function is then not usable.
pub fn structurize(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    if is_structured(function) {
        return Ok(false);
    }
    let Scratch { hints, structurizer, wiring, .. } = &mut context.structurize;
    prepare(function, hints);
    let plan = structurizer.plan_with(function, STYLE, hints);
    if context.checks_plans {
        check_with(function, STYLE, hints, plan).map_err(|error| {
            let cause = format!("the plan for its structure is wrong: {error}");
            PassError::new(function, globals, cause)
        })?;
    }
    check_limits(plan.steps()).map_err(|cause| PassError::new(function, globals, cause))?;
    let reachable = plan.steps().iter().filter(|step| matches!(step, Step::Code(_))).count();
    if reachable < function.blocks().count() {
        prune(function, &mut context.analyses);
    }
    if wiring.build(function, plan.steps()) {
        let uses_flag = plan.uses_flag();
        mend_values(function, globals, context, uses_flag)?;
    }
    reload_out_of_scope(function, globals, context);
    Ok(true)
}

/// Takes the values through the junctions.
///
/// Dominance is lost only with the flag: its tests join paths that the old graph kept apart, and
/// lead to blocks below their common dominator. A dispatcher's entries were siblings in the tree already.
fn mend_values(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
    uses_flag: bool,
) -> Result<(), PassError> {
    let Scratch { wiring, carriers, .. } = &mut context.structurize;
    if uses_flag && has_wide_junction(function, wiring) {
        add_entry_phis(function, globals, wiring, context.analyses.dominators(function).1)
            .map_err(|lack| PassError::new(function, globals, lack))?;
    }
    carriers.mend_phis(function, wiring).map_err(|lack| PassError::new(function, globals, lack))?;
    if uses_flag {
        let uses = reload::mend_what_allows_no_phi(function, globals, context)?;
        let analyses = context.analyses.dominators(function);
        let outcome = context.structurize.bridges.mend(function, uses, analyses);
        outcome.map_err(|lack| PassError::new(function, globals, lack))?;
    }
    Ok(())
}

/// The verifier holds a shader's annotations to be complete, if it has any.
fn is_structured(function: &Function) -> bool {
    if function.blocks().any(|block| function.merge(block).is_some()) {
        return true;
    }
    let is_straight = |block| {
        function.successors(block).len() == 0
            || function.last_inst(block).is_some_and(|last| function.op(last) == Op::Jump)
    };
    // With no branch, the reachable blocks form a line that either ends or runs into itself.
    let mut line =
        std::iter::successors(Some(function.entry()), |&at| function.successors(at).next());
    function.blocks().all(is_straight) && line.nth(function.block_bound()).is_none()
}
