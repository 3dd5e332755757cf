//! What the passes that build SSA share.

use super::live_lanes::LaneScratch;
use super::planned_values::PlannedValues;
use super::vars_to_ssa::{Pending, Scan};
use crate::PassError;
use crate::replacements::Replacements;
use phiweb_construct::{CheckError, Constructor, LoopCloser, Repairer};
use phiweb_ir::{Function, Globals};

/// Their scratch memory.
#[derive(Debug, Default)]
pub(crate) struct IntoSsa {
    pub(super) scan: Scan,
    pub(super) pending: Pending,
    pub(super) constructor: Constructor,
    pub(super) lanes: LaneScratch,
    pub(super) repairer: Repairer,
    pub(super) loop_closer: LoopCloser,
    pub(super) values: PlannedValues,
    pub(super) replacements: Replacements,
}

/// Runs a plan's checker, if that is `wanted`.
pub(super) fn judge(
    function: &Function,
    globals: &Globals,
    wanted: bool,
    check: impl FnOnce() -> Result<(), CheckError>,
) -> Result<(), PassError> {
    let verdict = if wanted { check() } else { Ok(()) };
    verdict.map_err(|error| {
        PassError::new(function, globals, format!("the plan for building SSA is wrong: {error}"))
    })
}
