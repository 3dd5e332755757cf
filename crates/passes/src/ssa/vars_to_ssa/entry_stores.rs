//! A short cut for the many small functions that store only in their entry block. Nothing merges in
//! them, so they need no graph and no plan: the entry dominates every block and no edge leads back to
//! it, so a load gives the last store before it. Under `--verify` a plan is made too, and compared.

use super::scan::{Access, Action, Scan};
use crate::replacements::Replacements;
use phiweb_ir::Function;

/// Starts `replacements` afresh and gives each load, reachable or not, the store before it. It gives
/// up, with false, on a store outside the entry, a load with no store, a move or debug information.
pub(super) fn try_forward(
    function: &Function,
    scan: &mut Scan,
    replacements: &mut Replacements,
) -> bool {
    let later = &scan.accesses[scan.accesses_in(function.entry()).len()..];
    if !later.iter().all(|access| matches!(access.action, Action::Load | Action::Keep)) {
        return false;
    }
    replacements.reset(function);
    for &Access { variable, action, value, .. } in &scan.accesses {
        let held = &mut scan.variables[variable].held;
        match (action, *held) {
            (Action::Load, Some(held)) => replacements.set(value, held),
            (Action::Store, _) => *held = Some(replacements.get(value)),
            (Action::Keep, _) => {}
            _ => return false,
        }
    }
    true
}
