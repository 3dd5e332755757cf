//! A symbolic checker for plans. It shares no logic with the planner: it knows nothing of liveness,
//! interference or parallel copies, and only follows each read back through the moves.

mod error;
mod landmarks;
mod listing;
mod rules;
mod trace;

use phiweb_cfg::{Cfg, Rules};
use phiweb_core::Ssa;

use crate::{Constraints, Plan};
pub use error::{CheckError, Found};

/// Proves that, once `plan` is applied, every read gets the same value as before on every path, and
/// that the plan meets `constraints`. Debug reads count unless the plan gives them up.
///
/// It first checks `ssa` itself, as [`validate_ssa`](phiweb_cfg::validate_ssa) does, but lets a
/// terminator go unreported and a value be read that nothing defines.
///
/// # Errors
/// The first fault that is found.
pub fn check(
    ssa: &impl Ssa,
    constraints: &impl Constraints,
    plan: &Plan,
) -> Result<(), CheckError> {
    Rules::Dominance.validate_ssa(ssa).map_err(CheckError::Adapter)?;
    let cfg = Cfg::of_program(ssa);
    rules::check_shape(&cfg, ssa.value_bound(), plan, constraints)?;
    let listing = listing::Listing::new(ssa, &cfg, plan, constraints);
    rules::check_registers(&listing, plan, constraints)?;
    trace::check_reads(&listing, &cfg)
}
