//! `fast-math`: the folds that may change a float result, as far as Vulkan lets a driver do the same.
//!
//! They take it that no operand is an infinity or a NaN and that the sign of zero does not matter,
//! and they regroup constants. None applies to a kernel, to an instruction that is `NoContraction`
//! or decorated, or where the module's float modes forbid contraction.

mod functions;
mod products;
mod rules;

use super::Rules;
use super::sweep::{is_plain, sweep};
use crate::{Context, PassError};
use phiweb_ir::numbers::capability;
use phiweb_ir::{Constant, Flags, Function, Globals, Operand, Type, eval};
use smallvec::SmallVec;
use std::sync::LazyLock;

/// Applies inexact float identities, and computes `GLSL.std.450` functions and matrix products of
/// constants.
pub fn fast_math(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    static RULES: LazyLock<Rules> = LazyLock::new(|| Rules::from_texts(rules::RULES));
    if globals.has_capability(capability::KERNEL) || !globals.may_optimize(function) {
        return Ok(false);
    }
    let (_, dominators) = context.analyses.dominators(function);
    Ok(sweep(function, dominators, |function, inst| {
        let ty = function.result_type(inst);
        let may_differ = ty.is_float()
            && globals.float_modes().allows_contraction(ty)
            && globals.allows_phi(ty)
            && function.destination(inst).is_none()
            && !function.flags(inst).contains(Flags::EXACT)
            && is_plain(function, inst);
        if !may_differ {
            return None;
        }
        (functions::fold(function, globals, inst))
            .or_else(|| products::fold(function, globals, inst))
            .or_else(|| RULES.rewrite_by_table(function, globals, inst))
    }))
}

/// The lanes of a float constant, at the widest precision.
type Lanes = SmallVec<[f64; 4]>;

fn lanes_of(constant: Constant) -> Option<Lanes> {
    let ty = Some(constant.ty()).filter(|ty| ty.is_float())?;
    constant
        .lanes()
        .iter()
        .map(|&bits| eval::to_f64(ty, bits).filter(|it| it.is_finite()))
        .collect()
}

/// The lanes that `operand` reads, if they are constant and finite.
fn constant_lanes(function: &Function, operand: Operand) -> Option<Lanes> {
    lanes_of(function.constant(operand)?)
}

/// `lanes` rounded to `ty`, if they fit it and stay finite.
fn rounded(ty: Type, lanes: &[f64]) -> Option<Constant> {
    let bits: SmallVec<[u64; 4]> =
        lanes.iter().map(|&it| eval::from_f64(ty, it)).collect::<Option<_>>()?;
    let constant = Constant::new(ty, bits);
    (lanes.len() == ty.lanes() && lanes_of(constant).is_some()).then_some(constant)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + a * b)
}
