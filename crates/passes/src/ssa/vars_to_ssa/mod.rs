//! `vars-to-ssa`: local variables become SSA values.
//!
//! A variable that is only loaded and stored whole is promoted directly. One that is reached through
//! access chains or copied is first split into registers, a part each. What escapes, is volatile or
//! is indexed dynamically stays in memory. Control flow is untouched. A promoted variable's
//! `DebugDeclare` gives way to a `DebugValue` at each write.

mod debug_values;
mod entry_stores;
mod parts;
mod pending;
mod scan;
mod split;
mod whole;

pub(super) use pending::Pending;
pub(super) use scan::Scan;

use super::phi_budget::{Attempt, promote_within_budget};
use super::regs_to_ssa::promote_registers;
use crate::growth::Growth;
use crate::{Context, PassError};
use debug_values::Scopes;
use phiweb_ir::{Function, Globals, Register};

/// Promotes local variables, and their members, elements and lanes that constant indices reach.
///
/// A variable that is loaded or stored whole as well as in parts is split into at most 256 parts;
/// one that needs more stays in memory. So does one whose accesses average more than 8 parts, if
/// splitting it would take the function past 100,000 instructions, or its share of two million.
///
/// Phis may have 32 sources for each access and edge of the function. If they need more, dead code
/// is removed first. They may then also have the function's share of four million, and the costliest
/// variables that do not fit stay in memory.
pub fn vars_to_ssa(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    if !globals.may_optimize(function) {
        return Ok(false);
    }
    let first_part = Register::new(function.register_bound());
    let scan = &mut context.into_ssa.scan;
    scan.run(function, globals);
    let scopes = if scan.has_descriptions { Scopes::of(function) } else { Scopes::default() };
    let (mut changed, mut growth) = (false, None);
    for variable in scan.accessed_in_parts().collect::<Vec<_>>() {
        let growth = growth.get_or_insert_with(|| Growth::of(function, globals));
        changed |= split::split_variable(function, globals, &scopes, variable, growth, context)?;
    }
    if changed {
        // Splitting turns copies into loads and stores, some of them of other variables.
        context.into_ssa.scan.run(function, globals);
    }
    changed |= promote_within_budget(function, globals, context, |function, context, attempt| {
        if attempt == Attempt::Last {
            context.into_ssa.scan.run(function, globals);
        }
        whole::promote(function, globals, &scopes, context, attempt)
    })?;
    if function.register_bound() > first_part.index() {
        promote_registers(function, globals, context, first_part)?;
    }
    Ok(changed)
}
