//! Computes operations on constants.
//!
//! - Specialization constants are not constants.
//! - What is undefined, such as a division by zero, stays as it is.
//! - So does what a rounding mode, a denormal mode or a decoration could change.
//! - The control flow stays, but a phi ignores the edges that constant branches never take.
//! - A loop's phi is constant if its first value, taken round the loop, gives itself again.

mod glsl;

pub(crate) use glsl::glsl_number;

use super::live_edges::LiveEdges;
use super::propagation::Findings;
use super::sweep::{Rewrite, defined_by, edit, is_plain, sweep};
use crate::{Context, PassError};
use phiweb_ir::{
    Constant, FloatModes, Function, Global, GlobalDef, Globals, Inst, Op, Operand, Type, eval,
};
use smallvec::SmallVec;

/// Replaces operations on constants, and parts of constant composites, by their results.
pub fn const_fold(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    if !globals.may_optimize(function) {
        return Ok(false);
    }
    let (cfg, dominators) = context.analyses.dominators(function);
    let before = function.revision();
    Findings::of(function, globals, cfg, &|_| false).fold_phis(function);
    let mut edges = LiveEdges::new(cfg, dominators);
    sweep(function, dominators, |function, inst| {
        let phi = edges.rewrite(function, inst);
        phi.filter(|found| matches!(found, Rewrite::Constant(_)))
            .or_else(|| fold(function, globals, inst))
    });
    Ok(function.revision() != before)
}

#[inline(always)]
pub(super) fn fold(function: &mut Function, globals: &Globals, inst: Inst) -> Option<Rewrite> {
    let starts_with_leaf = match function.operands(inst).first() {
        Some(first) => function.defining_op(first.value()?).is_leaf(),
        None => function.op(inst) == Op::Global,
    };
    if starts_with_leaf && globals.allows_phi(function.result_type(inst)) {
        fold_leaves(function, globals, inst)
    } else {
        None
    }
}

#[inline(never)]
fn fold_leaves(function: &mut Function, globals: &Globals, inst: Inst) -> Option<Rewrite> {
    if !is_plain(function, inst) {
        return None;
    }
    match function.op(inst) {
        Op::Global => globals.constant(function.global_of(inst)?).map(Rewrite::Constant),
        Op::Extract => fold_extract(function, globals, inst),
        // This is how a constant gets into a register.
        Op::Mov if function.destination(inst).is_some() => None,
        Op::Phi => None,
        _ => {
            let is_constant = |operand: &Operand| {
                operand.value().is_some_and(|value| function.defining_op(value) == Op::Const)
            };
            function.operands(inst).iter().all(is_constant).then_some(())?;
            let operands =
                function.operands(inst).iter().map(|&operand| function.constant(operand));
            let operands: SmallVec<[Constant; 4]> = operands.collect::<Option<_>>()?;
            compute(function, globals, inst, &operands).map(Rewrite::Constant)
        }
    }
}

/// What `inst` gives for these operands, if every device gives the same.
pub(super) fn compute(
    function: &Function,
    globals: &Globals,
    inst: Inst,
    operands: &[Constant],
) -> Option<Constant> {
    let (op, ty) = (function.op(inst), function.result_type(inst));
    if op == Op::Carried {
        return glsl::fold(function, globals, inst, operands);
    }
    let result = evaluate(globals.float_modes(), op, ty, operands)?;
    // SPIR-V gives a remainder's sign only where it is not zero, so the device decides.
    let is_unspecified = matches!(op, Op::FRem | Op::FMod)
        && globals.spirv_version().is_some()
        && result.lanes().contains(&(1 << (ty.bits() - 1)));
    (!is_unspecified).then_some(result)
}

/// What the evaluator gives, if that is also right under the module's float modes.
pub(super) fn evaluate(
    modes: FloatModes,
    op: Op,
    ty: Type,
    operands: &[Constant],
) -> Option<Constant> {
    let result = eval::constant(op, ty, operands)?;
    let moves_bits = matches!(
        op,
        Op::Mov
            | Op::Vec
            | Op::Select
            | Op::Bitcast
            | Op::Repack
            | Op::ExtractDynamic
            | Op::InsertDynamic
    );
    let may_flush = |constant: &Constant| {
        // A dot product has intermediate results that are not seen here.
        modes.flushes_denormals(constant.ty()) && (op == Op::Dot || has_denormal(constant))
    };
    let may_round = op != Op::FNeg && modes.rounds_directed(ty);
    (moves_bits || !(may_round || operands.iter().chain([&result]).any(may_flush)))
        .then_some(result)
}

/// The least normal number counts too, since a denormal may have been rounded up to it.
fn has_denormal(constant: &Constant) -> bool {
    let bits = constant.ty().bits();
    let least_normal = match bits {
        16 => 1 << 10,
        32 => 1 << 23,
        _ => 1 << 52,
    };
    constant.lanes().iter().any(|lane| (1..=least_normal).contains(&(lane & !(1 << (bits - 1)))))
}

fn fold_extract(function: &mut Function, globals: &Globals, inst: Inst) -> Option<Rewrite> {
    let ty = function.result_type(inst);
    let mut part: Global =
        function.global_of(defined_by(function, function.operands(inst)[0], Op::Global)?)?;
    let mut path = function.words(inst);
    loop {
        match (globals.get(part)?, path) {
            (GlobalDef::Constant(constant), []) => return Some(Rewrite::Constant(*constant)),
            (GlobalDef::Constant(constant), &[lane]) => {
                return Some(Rewrite::Constant(Constant::splat(
                    ty,
                    *constant.lanes().get(lane as usize)?,
                )));
            }
            (GlobalDef::Null(_), _) if ty.is_numeric() => {
                return Some(Rewrite::Constant(Constant::splat(ty, 0)));
            }
            (GlobalDef::Undef(_), _) => return Some(edit(function, inst, Op::Undef, &[], &[])),
            (GlobalDef::Composite(..) | GlobalDef::Null(_), []) => {
                return Some(edit(function, inst, Op::Global, &[], &[part.raw()]));
            }
            (GlobalDef::Composite(_, parts), [index, rest @ ..]) => {
                (part, path) = (*parts.get(*index as usize)?, rest);
            }
            _ => return None,
        }
    }
}
