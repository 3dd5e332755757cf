//! Operations whose first operand is a float.
//!
//! They are computed in `f64`. It has more than twice the digits of `f32`, so rounding a sum, product
//! or quotient a second time gives what rounding once would (Figueroa, 1995).

use super::integer::all_ones;
use crate::{Op, Type};
use half::f16;

/// The number that a lane of type `ty` holds, unless `ty` is no float type.
#[inline]
pub fn to_f64(ty: Type, bits: u64) -> Option<f64> {
    ty.is_float().then(|| match ty.bits() {
        16 => f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    })
}

/// The lane of type `ty` that is nearest to `number`, unless `ty` is no float type. Every NaN gives
/// the positive quiet one.
pub fn from_f64(ty: Type, number: f64) -> Option<u64> {
    ty.is_float().then(|| match (ty.bits(), number.is_nan()) {
        (16, true) => 0x7e00,
        (32, true) => 0x7fc0_0000,
        (_, true) => 0x7ff8 << 48,
        (16, _) => f16::from_f32(round_to_odd(number)).to_bits().into(),
        (32, _) => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    })
}

/// Keeps in the lowest bit that something was cut off, so that the next rounding sees no false tie.
fn round_to_odd(number: f64) -> f32 {
    let nearest = number as f32;
    if f64::from(nearest) == number {
        return nearest;
    }
    let went_outwards = f64::from(nearest).abs() > number.abs();
    f32::from_bits((nearest.to_bits() - u32::from(went_outwards)) | 1)
}

pub(super) fn lane(op: Op, result: Type, ty: Type, operands: &[u64]) -> Option<u64> {
    let number = |position: usize| to_f64(ty, operands.get(position).copied().unwrap_or(0));
    let (a, b, c) = (number(0)?, number(1)?, number(2)?);
    let unordered = a.is_nan() || b.is_nan();
    let rounded = |exact: f64| {
        let is_nan = |bits: &u64| to_f64(ty, *bits).is_some_and(f64::is_nan);
        operands.iter().copied().filter(is_nan).max().or_else(|| from_f64(ty, exact))
    };
    Some(match op {
        Op::FAdd => rounded(a + b)?,
        Op::FSub => rounded(a - b)?,
        Op::FMul => rounded(a * b)?,
        Op::FDiv => rounded(a / b)?,
        Op::FRem | Op::FMod if b == 0.0 => return None,
        Op::FRem => rounded(a % b)?,
        Op::FMod => rounded(floored_remainder(a, b))?,
        Op::FNeg => operands[0] ^ 1 << (ty.bits() - 1),
        Op::FFma if ty.bits() == 32 => rounded((a as f32).mul_add(b as f32, c as f32).into())?,
        // With f16 operands, a sum that f64 cannot hold is far from any tie.
        Op::FFma => rounded(a.mul_add(b, c))?,
        Op::FEq => (a == b).into(),
        Op::FNe => (!unordered && a != b).into(),
        Op::FLt => (a < b).into(),
        Op::FLe => (a <= b).into(),
        Op::FGt => (a > b).into(),
        Op::FGe => (a >= b).into(),
        Op::FEqU => (unordered || a == b).into(),
        Op::FNeU => (a != b).into(),
        Op::FLtU => (unordered || a < b).into(),
        Op::FLeU => (unordered || a <= b).into(),
        Op::FGtU => (unordered || a > b).into(),
        Op::FGeU => (unordered || a >= b).into(),
        Op::IsNan => a.is_nan().into(),
        Op::IsInf => a.is_infinite().into(),
        Op::FToF => from_f64(result, a)?,
        Op::FToI => {
            let limit = 1 << (result.bits() - 1);
            truncated(a, -limit, limit - 1)?
        }
        Op::FToU => truncated(a, 0, all_ones(result.bits()).into())?,
        _ => return None,
    })
}

fn floored_remainder(a: f64, b: f64) -> f64 {
    let rest = a % b;
    if rest != 0.0 && (rest < 0.0) != (b < 0.0) { rest + b } else { rest.copysign(b) }
}

fn truncated(number: f64, least: i128, greatest: i128) -> Option<u64> {
    let whole = number as i128;
    (!number.is_nan() && (least..=greatest).contains(&whole)).then_some(whole as u64)
}
