//! Computes again, where it is used, what no longer dominates that use and may pass through no phi:
//! pointers, images and samplers. The operands of each copy are mended in their turn.

use crate::flow::repeat::{is_repeatable, repeat};
use crate::phi_rules::may_pass_through_phi;
use crate::{Context, PassError};
use hashbrown::HashMap;
use phiweb_cfg::Dominators;
use phiweb_ir::{Block, Builder, Cursor, Function, Globals, Inst, Kind, Op, Type, Use, Value};

/// Gives the other uses that their definitions do not dominate.
pub(crate) fn mend_what_allows_no_phi(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<Vec<BrokenUse>, PassError> {
    let (_, dominators) = context.analyses.dominators(function);
    let mut pending = broken_uses(function, dominators);
    let mut others = Vec::new();
    // The first use in a block is mended first, so that its copy can serve the others.
    pending.sort_by_key(|broken| function.op(broken.user) == Op::Phi);
    pending.reverse();
    let (mut copies, mut is_stuck) = (HashMap::new(), HashMap::new());
    while let Some(broken @ BrokenUse { user, site, block, value }) = pending.pop() {
        // Constants and globals can move to the entry.
        if !*is_stuck.entry(value).or_insert_with(|| {
            !function.defining_op(value).is_leaf()
                && !may_pass_through_phi(function, globals, value)
        }) {
            others.push(broken);
            continue;
        }
        let copy = match copies.get(&(block, value)) {
            Some(&copy) => copy,
            None => {
                let is_phi = function.op(user) == Op::Phi;
                let at =
                    if is_phi { Cursor::BeforeTerminator(block) } else { Cursor::Before(user) };
                let copy = compute_again(function, globals, Inst::defining(value), at)
                    .ok_or_else(|| cannot_leave(function, globals, value))?;
                push_broken_uses(function, dominators, Inst::defining(copy), &mut pending);
                *copies.entry((block, value)).or_insert(copy)
            }
        };
        function.rewrite_use(site, copy);
    }
    Ok(others)
}

/// A use that its definition does not dominate.
#[derive(Clone, Copy)]
pub(crate) struct BrokenUse {
    pub user: Inst,
    pub site: Use,
    /// For a phi's source, the predecessor.
    pub block: Block,
    pub value: Value,
}

pub(super) fn broken_uses(function: &Function, dominators: &Dominators) -> Vec<BrokenUse> {
    let mut found = Vec::new();
    for &block in dominators.preorder() {
        for user in function.insts(block) {
            push_broken_uses(function, dominators, user, &mut found);
        }
    }
    found
}

#[inline(always)]
fn push_broken_uses(
    function: &Function,
    dominators: &Dominators,
    user: Inst,
    found: &mut Vec<BrokenUse>,
) {
    let (is_phi, own) = (function.op(user) == Op::Phi, function.block_of(user));
    for (site, operand) in function.reads(user) {
        if let Some(value) = operand.value()
            && let Some(home) = function.block_of(Inst::defining(value))
            && let Some(block) = if is_phi { function.block_of_use(user, site) } else { own }
            && !dominators.dominates(home, block)
        {
            found.push(BrokenUse { user, site, block, value });
        }
    }
}

fn compute_again(
    function: &mut Function,
    globals: &Globals,
    original: Inst,
    at: Cursor,
) -> Option<Value> {
    if is_repeatable(function, globals, original) {
        return Some(repeat(function, original, at).value());
    }
    let ty = function.result_type(original);
    widen(function, original, at).filter(|_| !globals.allows_phi(ty))
}

/// An 8- or 16-bit number that the module may only store travels as a 32-bit one.
fn widen(function: &mut Function, original: Inst, at: Cursor) -> Option<Value> {
    let narrow = function.result_type(original);
    let kind = narrow.kind().filter(|_| narrow.bits() < 32 && function.op(original) != Op::Phi)?;
    let convert = match kind {
        Kind::Float => Op::FToF,
        Kind::Signed => Op::IToI,
        _ => Op::UToU,
    };
    let wide = Type::scalar(kind, 32)?.with_lanes(narrow.lanes());
    let mut build = Builder::new(function, Cursor::After(original));
    let wide = build.op(convert, wide, &[original.value().into()]);
    build.move_to(at);
    Some(build.op(convert, narrow, &[wide.into()]))
}

fn cannot_leave(function: &Function, globals: &Globals, value: Value) -> PassError {
    let name = function.name(value);
    let name = name.map_or(value.index().to_string(), |name| name.escape_debug().to_string());
    let cause = format!(
        "%{name} is used after a loop that has several exits, and can neither pass through a phi \
         nor be computed again"
    );
    PassError::new(function, globals, cause)
}
