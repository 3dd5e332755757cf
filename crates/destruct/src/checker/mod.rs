//! A symbolic checker for plans. It shares no logic with the planner: it knows nothing of liveness,
//! interference or parallel copies, and only follows each read back through the moves.

mod error;
mod landmarks;
mod listing;
mod rules;
mod trace;

use phiweb_cfg::Cfg;
use phiweb_core::Ssa;

use crate::{Constraints, Plan};
pub use error::{CheckError, Found};

/// Proves that, once `plan` is applied, every read gets the same value as before on every path, and
/// that the plan meets `constraints`. Debug reads count unless the plan gives them up.
///
/// `ssa` must be in strict SSA form: each definition dominates its reachable uses.
///
/// # Errors
/// The first fault that is found.
///
/// # Panics
/// If `ssa` or `constraints` names a block or a value at or past the bounds that `ssa` gives.
pub fn check(
    ssa: &impl Ssa,
    constraints: &impl Constraints,
    plan: &Plan,
) -> Result<(), CheckError> {
    let cfg = Cfg::of_program(ssa);
    rules::check_shape(&cfg, ssa.value_bound(), plan, constraints)?;
    let listing = listing::Listing::new(ssa, &cfg, plan);
    rules::check_registers(&listing, plan, constraints)?;
    trace::check_reads(&listing, &cfg)
}
