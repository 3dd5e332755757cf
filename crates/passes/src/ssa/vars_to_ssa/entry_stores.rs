//! A short cut for the many loads that can see only a store in the entry block: those in the entry,
//! and those of a variable that no other block stores to, as most parameters' are. The entry dominates
//! every block and no edge leads back to it, so such a load gives the entry's last store before it.
//!
//! A plan then has only the other accesses, and many functions need no plan and no graph. Under
//! `--verify` a plan for all the accesses is made too, and compared.

use super::pending::Pending;
use super::scan::{Access, Action, Scan};
use crate::replacements::Replacements;
use phiweb_core::tables::Packed;
use phiweb_ir::Function;
use std::hint::select_unpredictable;

/// Starts `replacements` afresh, gives each such load, reachable or not, its store, and lists the
/// rest as `pending`. It gives up, with false, on a move, on debug information, and on a load in the
/// entry with no store before it.
pub(super) fn try_forward(
    function: &Function,
    scan: &mut Scan,
    pending: &mut Pending,
    replacements: &mut Replacements,
) -> bool {
    let variables = scan.variables.as_mut_slice();
    replacements.reset(function);
    // To spare a branch, each index is written down, and stays only if its access is pending.
    pending.indices.resize(scan.accesses.len(), 0);
    let (indices, mut count) = (&mut pending.indices[..], 0);
    let mut index = 0;
    while let Some(&Access { inst, variable, action, value }) = scan.accesses.get(index)
        && function.block_of(inst) == Some(function.entry())
    {
        let local = &mut variables[variable];
        if action == Action::Store {
            local.held = replacements.get(value).into();
            indices[count] = index as u32;
            count += usize::from(local.is_stored_later);
        } else if let (Action::Load, Some(held)) = (action, local.held.get()) {
            replacements.set(value, held);
        } else if action != Action::Keep {
            return false;
        }
        index += 1;
    }
    for (index, &Access { inst, variable, action, .. }) in
        (index as u32..).zip(&scan.accesses[index..])
    {
        if !matches!(action, Action::Load | Action::Store | Action::Keep) {
            return false;
        }
        let local = &variables[variable];
        // What is not promoted holds nothing, so only a load can find something here.
        let held = select_unpredictable(local.is_stored_later, Packed::NONE, local.held);
        debug_assert!(held.is_none() || action == Action::Load);
        replacements.set(inst.value(), held.get_or(inst.value()));
        indices[count] = index;
        count += usize::from(held.is_none() & (action != Action::Keep));
    }
    pending.indices.truncate(count);
    true
}
