//! `peephole-select`: turns a small two-way branch into straight code and selects.
//!
//! Both arms then always run, so they may hold only what has no effect, cannot trap, and does not
//! depend on other invocations. Only a branch whose two arms lead straight to the phi chooses it.
//! `DontFlatten` is honoured, and `Flatten` raises the size limit.

use super::safe_reads::is_safe_access;
use crate::flow::straighten::{Diamond, Straightener};
use crate::flow::structure::{Structure, merges_bind};
use crate::precision::are_relaxed;
use crate::{Context, PassError};
use phiweb_ir::meaning::Allows;
use phiweb_ir::numbers::selection_control;
use phiweb_ir::{
    Block, Builder, Cursor, Flags, Function, Globals, Inst, Op, Operand, Swizzle, Type, TypeDef,
};
use smallvec::SmallVec;

/// The cost of an operation or a select. A copy or a constant costs one.
const OPERATION: usize = 8;
const SMALL: usize = 16 * OPERATION;
const WHEN_ASKED: usize = 256 * OPERATION;

/// Replaces branches whose arms come to at most 16 operations, selects included, with selects.
pub fn peephole_select(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    if !globals.may_optimize(function) {
        return Ok(false);
    }
    if function.blocks().nth(2).is_none() {
        return Ok(false);
    }
    let cfg = context.analyses.cfg(function);
    let structure = Structure::of(function);
    if structure.is_partial(function, cfg) && merges_bind(globals) {
        return Ok(false);
    }
    let mut straightener = Straightener::new(function, cfg, structure);
    let mut changed = false;
    // Inner branches first, which can make the arms of an outer one straight.
    for &head in cfg.postorder() {
        changed |= flatten(function, globals, &mut straightener, head).is_some();
    }
    if changed {
        straightener.join_blocks(function, cfg.reverse_postorder());
    }
    Ok(changed)
}

fn flatten(
    function: &mut Function,
    globals: &Globals,
    straightener: &mut Straightener,
    head: Block,
) -> Option<()> {
    let branch = function.last_inst(head).filter(|&last| function.op(last) == Op::Branch)?;
    let control = function.merge(head).and_then(|merge| merge.control().first().copied());
    let mut budget = match control.unwrap_or(0) {
        control if control & selection_control::DONT_FLATTEN != 0 => return None,
        control if control & selection_control::FLATTEN != 0 => WHEN_ASKED,
        selection_control::NONE => SMALL,
        _ => return None,
    };
    let mut spend = |cost: usize| budget.checked_sub(cost).map(|left| budget = left);
    let diamond = straightener.diamond(function, head, |inst| {
        speculation_cost(function, globals, inst).and_then(&mut spend).is_some()
    })?;

    let mut choices: SmallVec<[(Inst, [Operand; 2]); 4]> = SmallVec::new();
    for phi in function.phis(diamond.join) {
        let mut source = |arm: usize| straightener.source(function, phi, diamond.ends[arm]);
        let sources = [source(0)?, source(1)?];
        if sources[0] != sources[1] {
            let may_trap = sources.iter().any(|source| source.dynamic_index().is_some());
            if may_trap
                // The select stands in for the phi, and takes none of its decorations.
|| !function.allows(phi, Allows::PHI | Allows::HOIST)
                || !can_select(globals, function.result_type(phi))
            {
                return None;
            }
            spend(OPERATION)?;
            choices.push((phi, sources));
        }
    }

    hoist_arms(function, &diamond, branch);
    for (phi, [then, otherwise]) in choices {
        let ty = function.result_type(phi);
        let spread = Swizzle::new(std::iter::repeat_n(0, ty.lanes()));
        let condition = function.swizzled(function.operands(branch)[0], spread);
        let mut flags = function.flags(phi) & (Flags::RELAXED | Flags::NON_UNIFORM);
        if !ty.is_bool() && are_relaxed(function, &[then, otherwise]) {
            flags |= Flags::RELAXED;
        }
        let mut build = Builder::new(function, Cursor::Before(branch)).with_flags(flags);
        let select = build.op(Op::Select, ty, &[condition, then, otherwise]);
        straightener.set_source(function, &diamond, phi, select.into());
    }
    straightener.bypass(function, &diamond);
    straightener.copy_phis(function, diamond.join);
    Some(())
}

/// None if `inst` must not run on a path that did not run it.
fn speculation_cost(function: &Function, globals: &Globals, inst: Inst) -> Option<usize> {
    let op = function.op(inst);
    if op == Op::Debug {
        return Some(0);
    }
    if is_safe_access(function, globals, inst) {
        return Some(OPERATION);
    }
    let is_safe = (function.effects(inst).is_empty() || is_safe_division(function, inst))
        && function.allows(inst, Allows::HOIST)
        && function.result(inst).is_some()
        && function.operands(inst).iter().all(|operand| operand.dynamic_index().is_none())
        // An index out of range is undefined behaviour in SPIR-V.
        && !matches!(op, Op::Phi | Op::AccessChain | Op::ExtractDynamic | Op::InsertDynamic)
        && (op.is_leaf() || globals.allows_phi(function.result_type(inst)));
    is_safe.then_some(if op.is_leaf() || op == Op::Mov { 1 } else { OPERATION })
}

/// Only 0 and -1 can make a division undefined.
fn is_safe_division(function: &Function, inst: Inst) -> bool {
    matches!(function.op(inst), Op::IDiv | Op::UDiv | Op::IRem | Op::IMod | Op::UMod)
        && function.constant(function.operands(inst)[1]).is_some_and(|divisor| {
            (0..divisor.lanes().len()).all(|lane| !matches!(divisor.signed(lane), 0 | -1))
        })
}

/// SPIR-V 1.4 can select composites, but naga cannot read that.
fn can_select(globals: &Globals, ty: Type) -> bool {
    globals.allows_phi(ty) && matches!(globals.type_def(ty), None | Some(TypeDef::Pointer(..)))
}

/// Debug information stays behind: it would describe a path that may not be taken.
fn hoist_arms(function: &mut Function, diamond: &Diamond, branch: Inst) {
    let insts = diamond.blocks.iter().flat_map(|&block| function.insts(block));
    let moved: Vec<Inst> =
        insts.filter(|&inst| !matches!(function.op(inst), Op::Debug | Op::Jump)).collect();
    for inst in moved {
        function.place(inst, Cursor::Before(branch));
        function.drop_claims(inst);
    }
}
