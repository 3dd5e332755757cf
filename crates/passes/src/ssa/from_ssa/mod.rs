//! Out of SSA form: values become registers and phis become moves, with as few as can be.
//!
//! Before: any verified function. After: the same control flow, and no phi but those of types that
//! SPIR-V cannot keep in a variable. Registers that were there already are left as they are.

mod apply;
mod marks;
mod plain_phis;
mod shown;
mod view;

use phiweb_destruct::{CheckError, Destructor, Error, Found, Scope};
use phiweb_ir::{Function, Globals, Inst, Value};

use crate::{Context, PassError};
pub use view::OutOfSsaView;

/// The memory that was measured for a phi in one long cycle of them.
const BYTES_PER_PHI: usize = 1300;

/// And for a source that needs a move of its own, without and with the plan checked.
const BYTES_PER_SOURCE: [usize; 2] = [260, 330];

#[derive(Debug, Default)]
pub(crate) struct Scratch {
    destructor: Destructor,
    shown: shown::Shown,
    applier: apply::Applier,
}

/// Removes the phis and puts every value in a register, except constants, parameters, and what
/// SPIR-V needs to see as a value, such as images and most pointers.
///
/// # Errors
/// If a value that a phi or a copy names is not in SSA form, the checker rejects the plan, or
/// memory runs short.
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

/// [`from_ssa`], with values that are never live together in one register. Values that no phi or
/// copy connects share one only if they agree in type, and in being relaxed or non-uniform.
///
/// # Errors
/// If a value is not in SSA form, the checker rejects the plan, or memory runs short.
pub fn from_ssa_packed(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    run(function, globals, context, Scope::Packed)
}

fn run(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
    scope: Scope,
) -> Result<bool, PassError> {
    let for_a_source = BYTES_PER_SOURCE[usize::from(context.checks_plans)];
    context.check_room_for_phis(function, globals, [BYTES_PER_PHI, for_a_source])?;
    let before = function.revision();
    let Scratch { destructor, shown, applier } = &mut context.from_ssa;
    let view = OutOfSsaView::reusing(function, globals, scope, std::mem::take(shown));
    let cfg = context.analyses.cfg(view.function());
    let fail = |cause: String| PassError::new(view.function(), globals, cause);
    let plan = destructor
        .plan_with(&view, cfg, &view, scope)
        .map_err(|error| fail(describe_refusal(&view, error)))?;
    if context.checks_plans {
        phiweb_destruct::check(&view, &view, plan)
            .map_err(|error| fail(describe_fault(&view, error)))?;
    }
    *shown = view.shown;
    applier.apply(function, globals, shown, plan, scope);
    Ok(function.revision() != before)
}

fn name(function: &Function, value: Value) -> String {
    match function.name(value) {
        Some(name) => format!("%{}", name.escape_debug()),
        None => format!("%{}", value.index()),
    }
}

fn describe_refusal(view: &OutOfSsaView<'_>, error: Error) -> String {
    match error {
        Error::NotDefined(value) | Error::NotDominated { value, .. } => {
            format!(
                "{} is used where it may not be defined",
                name(view.function(), view.value(value))
            )
        }
        _ => error.to_string(),
    }
}

fn describe_fault(view: &OutOfSsaView<'_>, error: CheckError) -> String {
    let CheckError::WrongValue { site, expected, found } = error else {
        return format!("the plan for leaving SSA is wrong: {error}");
    };
    let (function, user) = (view.function(), Inst::new(site.instruction()));
    let found = match found {
        Found::Value(value) => name(function, view.value(value)),
        Found::Constant(number) => name(function, Value::from_raw(number)),
        _ => found.to_string(),
    };
    format!(
        "the plan for leaving SSA is wrong: `{}` {} expects {} but finds {found}",
        function.op(user).name(),
        name(function, user.value()),
        name(function, view.value(expected)),
    )
}
