//! `dead-capabilities`: removes the capabilities that nothing in the module needs, and the
//! extensions that only brought them.
//!
//! Only the capabilities of the table can go. Any other is taken to be needed.

mod contents;
mod table;

use super::strip::remove_extensions;
use crate::{Context, PassError};
use contents::Contents;
use hashbrown::HashSet;
use phiweb_ir::numbers::{implied_capabilities, op};
use phiweb_ir::{Arg, Carried, Effects, Module};
use table::{EXTENSIONS, is_needed};

/// Removes unused capabilities and their extensions. A type that is declared counts as used, so run
/// [`dead_globals`](super::dead_globals) first.
pub fn dead_capabilities(module: &mut Module, _: &mut Context) -> Result<bool, PassError> {
    if module.globals().hidden_id_bound().is_some() {
        return Ok(false);
    }
    let contents = Contents::of(module);
    let globals = module.globals_mut();
    let declared = globals.directives().iter().filter_map(declared_capability);
    let (mut kept, dropped): (Vec<u32>, Vec<u32>) =
        declared.partition(|&it| is_needed(it, &contents));
    if dropped.is_empty() {
        return Ok(false);
    }
    // A capability that goes may be all that declared another.
    let mut added = Vec::new();
    for implied in with_implied(&dropped) {
        if is_needed(implied, &contents) && !with_implied(&kept).contains(&implied) {
            kept.push(implied);
            added.push(Carried::new(op::CAPABILITY, Effects::empty(), vec![Arg::Word(implied)]));
        }
    }
    let directives = globals.directives_mut();
    directives
        .retain(|directive| declared_capability(directive).is_none_or(|it| kept.contains(&it)));
    directives.splice(0..0, added);
    let left = with_implied(&kept);
    for (extension, brought) in EXTENSIONS {
        if brought.iter().any(|it| dropped.contains(it))
            && !brought.iter().any(|it| left.contains(it))
        {
            remove_extensions(globals, &[extension]);
        }
    }
    Ok(true)
}

fn declared_capability(directive: &Carried) -> Option<u32> {
    match (directive.opcode(), directive.args()) {
        (op::CAPABILITY, &[Arg::Word(capability)]) => Some(capability),
        _ => None,
    }
}

/// `capabilities` and all that they declare, the nearest first.
fn with_implied(capabilities: &[u32]) -> Vec<u32> {
    let (mut all, mut next) = (capabilities.to_vec(), 0);
    let mut seen: HashSet<u32> = all.iter().copied().collect();
    while let Some(&capability) = all.get(next) {
        all.extend(implied_capabilities(capability).iter().filter(|&&it| seen.insert(it)));
        next += 1;
    }
    all
}
