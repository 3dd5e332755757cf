//! The functions of `GLSL.std.450` that each device approximates in its own way.
//!
//! Constants are computed in double precision and then rounded, which is within every bound that
//! Vulkan sets. Where the result is undefined or not finite, the instruction stays.

use super::{Lanes, constant_lanes, dot, rounded};
use crate::opt::const_fold::glsl_number;
use crate::opt::sweep::{Rewrite, edit};
use phiweb_ir::numbers::glsl;
use phiweb_ir::{Function, Globals, Inst, Op};
use smallvec::{SmallVec, smallvec};

pub(super) fn fold(function: &mut Function, globals: &Globals, inst: Inst) -> Option<Rewrite> {
    let (number, ty) = (glsl_number(function, globals, inst)?, function.result_type(inst));
    let operands = function.operands(inst);
    let constants: Option<SmallVec<[Lanes; 3]>> =
        operands.iter().map(|&operand| constant_lanes(function, operand)).collect();
    if let Some(constants) = constants {
        return rounded(ty, &compute(number, &constants)?).map(Rewrite::Constant);
    }
    if operands.iter().any(|&operand| function.type_of(operand) != ty) {
        return None;
    }
    let is = |operand, wanted: f64| {
        constant_lanes(function, operand).is_some_and(|lanes| lanes.iter().all(|&it| it == wanted))
    };
    match (number, operands) {
        (glsl::F_MIX, &[from, to, share]) if from == to || is(share, 0.0) => {
            Some(Rewrite::Same(from))
        }
        (glsl::F_MIX, &[_, to, share]) if is(share, 1.0) => Some(Rewrite::Same(to)),
        (glsl::F_MIX, &[from, to, share]) if is(from, 0.0) => {
            Some(edit(function, inst, Op::FMul, &[to, share], &[]))
        }
        (glsl::POW, &[base, power]) if is(power, 1.0) => Some(Rewrite::Same(base)),
        (glsl::POW, &[base, power]) if is(power, 2.0) => {
            Some(edit(function, inst, Op::FMul, &[base, base], &[]))
        }
        _ => None,
    }
}

fn compute(number: u32, operands: &[Lanes]) -> Option<Lanes> {
    let count = operands.first()?.len();
    if operands.iter().any(|operand| operand.len() != count) {
        return None;
    }
    let length = |vector: &[f64]| Some(dot(vector, vector).sqrt()).filter(|it| it.is_normal());
    match (number, operands) {
        (glsl::LENGTH, [vector]) => Some(smallvec![dot(vector, vector).sqrt()]),
        (glsl::DISTANCE, [a, b]) => {
            compute(glsl::LENGTH, &[a.iter().zip(b).map(|(a, b)| a - b).collect()])
        }
        (glsl::NORMALIZE, [vector]) => vector.iter().map(|it| Some(it / length(vector)?)).collect(),
        (glsl::CROSS, [a, b]) if count == 3 => {
            Some([(1, 2), (2, 0), (0, 1)].iter().map(|&(i, j)| a[i] * b[j] - b[i] * a[j]).collect())
        }
        _ => (0..count)
            .map(|at| lane(number, &operands.iter().map(|operand| operand[at]).collect::<Lanes>()))
            .collect(),
    }
}

fn lane(number: u32, operands: &[f64]) -> Option<f64> {
    Some(match (number, operands) {
        (glsl::RADIANS, [x]) => x.to_radians(),
        (glsl::DEGREES, [x]) => x.to_degrees(),
        (glsl::SIN, [x]) => x.sin(),
        (glsl::COS, [x]) => x.cos(),
        (glsl::TAN, [x]) => x.tan(),
        (glsl::ASIN, [x]) => x.asin(),
        (glsl::ACOS, [x]) => x.acos(),
        (glsl::ATAN, [x]) => x.atan(),
        (glsl::SINH, [x]) => x.sinh(),
        (glsl::COSH, [x]) => x.cosh(),
        (glsl::TANH, [x]) => x.tanh(),
        (glsl::ASINH, [x]) => x.asinh(),
        (glsl::ACOSH, [x]) => x.acosh(),
        (glsl::ATANH, [x]) => x.atanh(),
        (glsl::ATAN2, &[y, x]) if x != 0.0 || y != 0.0 => y.atan2(x),
        (glsl::POW, &[x, y]) if x > 0.0 || x == 0.0 && y > 0.0 => x.powf(y),
        (glsl::EXP, [x]) => x.exp(),
        (glsl::LOG, [x]) => x.ln(),
        (glsl::EXP2, [x]) => x.exp2(),
        (glsl::LOG2, [x]) => x.log2(),
        (glsl::SQRT, [x]) => x.sqrt(),
        (glsl::INVERSE_SQRT, [x]) => x.sqrt().recip(),
        (glsl::FRACT, [x]) => x - x.floor(),
        // The device chooses which way a half goes.
        (glsl::ROUND, [x]) if x.fract().abs() != 0.5 => x.round(),
        (glsl::F_SIGN, &[x]) => f64::from(i8::from(x > 0.0) - i8::from(x < 0.0)),
        (glsl::N_MIN, &[x, y]) => {
            if y < x {
                y
            } else {
                x
            }
        }
        (glsl::N_MAX, &[x, y]) => {
            if x < y {
                y
            } else {
                x
            }
        }
        (glsl::N_CLAMP, &[x, low, high]) if low <= high => x.clamp(low, high),
        (glsl::F_MIX, [from, to, share]) => from * (1.0 - share) + to * share,
        (glsl::STEP, [edge, x]) => f64::from(u8::from(x >= edge)),
        (glsl::SMOOTH_STEP, [low, high, x]) if low < high => {
            let share = ((x - low) / (high - low)).clamp(0.0, 1.0);
            share * share * (3.0 - 2.0 * share)
        }
        _ => return None,
    })
}
