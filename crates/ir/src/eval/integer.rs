//! Operations whose first operand is an integer or a boolean, and `bitcast`.

use super::float::from_f64;
use crate::{Op, Type};

/// The mask of a lane of 1 to 64 bits.
pub(super) fn all_ones(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

/// The result may have stray bits above its width.
pub(super) fn lane(op: Op, result: Type, first: Type, a: u64, b: u64) -> Option<u64> {
    let width = first.bits();
    let signed = |bits: u64| (bits as i64) << (64 - width) >> (64 - width);
    let (signed_a, signed_b) = (signed(a), signed(b));
    let overflows = signed_b == -1 && signed_a == i64::MIN >> (64 - width);
    let divisor = (signed_b != 0 && !overflows).then_some(signed_b);
    let count = (b < width.into()).then_some(b);
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UMulHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::INeg => a.wrapping_neg(),
        Op::IDiv => (signed_a / divisor?) as u64,
        Op::IRem => (signed_a % divisor?) as u64,
        Op::IMod => match signed_a % divisor? {
            rest if rest != 0 && (rest < 0) != (signed_b < 0) => (rest + signed_b) as u64,
            rest => rest as u64,
        },
        Op::UDiv => a.checked_div(b)?,
        Op::UMod => a.checked_rem(b)?,
        Op::IAnd => a & b,
        Op::IOr => a | b,
        Op::IXor => a ^ b,
        Op::INot => !a,
        Op::IShl => a << count?,
        Op::IShr => (signed_a >> count?) as u64,
        Op::UShr => a >> count?,
        Op::BitCount => a.count_ones().into(),
        Op::BitReverse => a.reverse_bits() >> (64 - width),
        Op::IEq => (a == b).into(),
        Op::INe => (a != b).into(),
        Op::ILt => (signed_a < signed_b).into(),
        Op::ILe => (signed_a <= signed_b).into(),
        Op::IGt => (signed_a > signed_b).into(),
        Op::IGe => (signed_a >= signed_b).into(),
        Op::ULt => (a < b).into(),
        Op::ULe => (a <= b).into(),
        Op::UGt => (a > b).into(),
        Op::UGe => (a >= b).into(),
        Op::IToI => signed_a as u64,
        Op::UToU | Op::Bitcast => a,
        Op::IToF => to_float(signed_a.into(), result)?,
        Op::UToF => to_float(a.into(), result)?,
        _ => return None,
    })
}

fn to_float(number: i128, result: Type) -> Option<u64> {
    // Going through f64 would round twice for f32. What f64 cannot hold is infinite in f16 anyway.
    from_f64(result, if result.bits() == 32 { (number as f32).into() } else { number as f64 })
}
