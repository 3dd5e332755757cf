//! Out of SSA form: values become registers and phis become moves, with as few as can be.
//!
//! Before: any verified function. After: the same control flow, and no phi but those of types that
//! SPIR-V cannot keep in a variable. Registers that were there already are left as they are.

mod apply;
mod plain_phis;
mod view;

use phiweb_destruct::{CheckError, Destructor, Found, Scope};
use phiweb_ir::{Function, Globals, Value};

use super::reads_view::use_at;
use crate::{Context, PassError};
pub use view::OutOfSsaView;

#[derive(Debug, Default)]
pub(crate) struct Scratch {
    destructor: Destructor,
    applier: apply::Applier,
}

/// Removes the phis and puts every value in a register, except constants, parameters, and what
/// SPIR-V needs to see as a value, such as images and most pointers.
///
/// # Errors
/// If a value that a phi or a copy names is not in SSA form, or the checker rejects the plan.
pub fn from_ssa(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    run(function, globals, context, Scope::AllValues)
}

/// Removes the phis, and puts in registers only the values that phis and copies connect to them.
///
/// # Errors
/// As for [`from_ssa`].
pub fn from_ssa_phi_webs(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    if function.blocks().all(|block| function.phis(block).next().is_none()) {
        return Ok(false);
    }
    run(function, globals, context, Scope::PhiWebs)
}

fn run(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
    scope: Scope,
) -> Result<bool, PassError> {
    let before = function.revision();
    let Scratch { destructor, applier } = &mut context.from_ssa;
    let view = OutOfSsaView::new(function, globals);
    let plan = destructor
        .plan(&view, &view, scope)
        .map_err(|error| PassError::new(view.function(), globals, error))?;
    if context.checks_plans
        && let Err(error) = phiweb_destruct::check(&view, &view, plan)
    {
        return Err(PassError::new(function, globals, describe(function, error)));
    }
    applier.apply(function, globals, plan);
    Ok(function.revision() != before)
}

fn describe(function: &Function, error: CheckError) -> String {
    let name = |value: Value| match function.name(value) {
        Some(name) => format!("%{}", name.escape_debug()),
        None => format!("%{}", value.index()),
    };
    let CheckError::WrongValue { site, expected, found } = error else {
        return format!("the plan for leaving SSA is wrong: {error}");
    };
    let found = match found {
        Found::Value(value) => name(value),
        Found::Constant(number) => name(Value::from_raw(number)),
        Found::Nothing => found.to_string(),
    };
    let (user, expected) = (use_at(site).0, name(expected));
    let (op, user) = (function.op(user).name(), name(user.value()));
    format!("the plan for leaving SSA is wrong: `{op}` {user} expects {expected} but finds {found}")
}
