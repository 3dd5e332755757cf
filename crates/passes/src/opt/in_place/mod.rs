//! `read-in-place` and `constant-tables`: reading data where it is, instead of from a copy.
//!
//! Both declare types or constants, so they are module passes, and run after the rounds of `-O`. Each
//! tidies the functions that it changes, which may show it more to do.

mod address;
mod copies;
mod fillings;
mod local;
mod origins;
mod parts;
mod shapes;
mod tables;

pub(crate) use shapes::Conversion;

use super::{dce, simplify};
use crate::pointers::PointerTypes;
use crate::ssa::vars_to_ssa;
use crate::{Context, PassError};
use phiweb_ir::{Function, Globals, Module};

/// A round takes at least one link of every chain of copies.
const MOST_ROUNDS: usize = 16;

/// Loads only the parts of a struct or an array that are used, and reads a local copy's original in
/// its place where that cannot have changed. Then simplifies the functions that it changed.
pub fn read_in_place(module: &mut Module, context: &mut Context) -> Result<bool, PassError> {
    let (mut sizes, mut pointers) = (shapes::Sizes::default(), None);
    let find = |function: &Function, globals: &Globals, context: &mut Context| {
        let redirected = copies::find(function, globals, context, &mut sizes);
        // One load may be in both lists, so the second waits for a later round.
        let narrowed = match redirected.is_empty() {
            true => parts::find(function, globals, &mut sizes),
            false => Vec::new(),
        };
        (redirected.len() + narrowed.len() > 0).then_some((redirected, narrowed))
    };
    settle(module, context, find, |function, globals, (redirected, narrowed)| {
        let pointers = pointers.get_or_insert_with(|| PointerTypes::new(globals));
        redirected.iter().for_each(|read| read.apply(function, globals, pointers));
        narrowed.iter().for_each(|load| load.apply(function, globals, pointers));
    })
}

/// Gives an initializer, in place of its stores, to each local that only ever holds one constant, and
/// merges equal ones. Then simplifies the functions that it changed.
pub fn constant_tables(module: &mut Module, context: &mut Context) -> Result<bool, PassError> {
    let mut constants = None;
    let find =
        |function: &Function, globals: &Globals, _: &mut Context| tables::find(function, globals);
    settle(module, context, find, |function, globals, found| {
        let constants = constants.get_or_insert_with(|| tables::Constants::new(globals));
        tables::apply(function, globals, constants, found);
    })
}

/// Applies what `find` gives for each function, until that is nothing. All are searched before any is
/// edited, since a new global makes the next question about types cost a walk over the module.
fn settle<Edits>(
    module: &mut Module,
    context: &mut Context,
    mut find: impl FnMut(&Function, &Globals, &mut Context) -> Option<Edits>,
    mut apply: impl FnMut(&mut Function, &mut Globals, Edits),
) -> Result<bool, PassError> {
    let (globals, functions) = module.parts_mut();
    let mut unsettled: Vec<&mut Function> =
        functions.iter_mut().filter(|function| globals.may_optimize(function)).collect();
    for round in 0..MOST_ROUNDS {
        let mut found = Vec::new();
        unsettled
            .retain(|function| find(function, globals, context).map(|it| found.push(it)).is_some());
        if found.is_empty() {
            return Ok(round > 0);
        }
        for (function, edits) in unsettled.iter_mut().zip(found) {
            apply(function, globals, edits);
            context.check_room(function, globals)?;
        }
        for function in &mut unsettled {
            tidy(function, globals, context)?;
        }
    }
    Ok(true)
}

/// A variable whose last whole or dynamic access has gone can now be promoted.
fn tidy(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<(), PassError> {
    for _ in 0..MOST_ROUNDS {
        context.check_room_for_pass(function, globals)?;
        simplify(function, globals, context)?;
        dce(function, globals, context)?;
        if !vars_to_ssa(function, globals, context)? {
            break;
        }
    }
    Ok(())
}
