//! The evaluator against Rust's own arithmetic at each width, and against exact integer arithmetic.

use super::*;
use crate::Kind;

fn ty(kind: Kind, bits: u32) -> Type {
    Type::scalar(kind, bits).unwrap()
}

/// Seeded bits, with every scale of magnitude and the ends of each range.
fn samples() -> Vec<u64> {
    let mut bits = vec![0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 63, 64, u64::MAX, u64::MAX - 6];
    bits.extend([7, 15, 31, 63].into_iter().flat_map(|top| [1 << top, (1 << top) - 1]));
    bits.extend([0x7f80_0000, 0x7fc0_0001, 0x3f80_0000, 0x7ff << 52, 0x7ff8 << 48, 0x3ff << 52]);
    bits.extend((1..40u64).map(|n| n.pow(3).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (n % 3 * 20)));
    bits
}

fn pairs() -> impl Iterator<Item = (u64, u64)> {
    samples().into_iter().flat_map(|a| samples().into_iter().map(move |b| (a, b)))
}

macro_rules! integer_width {
    ($test:ident, $signed:ty, $unsigned:ty) => {
        #[test]
        fn $test() {
            let int = ty(Kind::Signed, <$signed>::BITS);
            for (a, b) in pairs() {
                let (u, v, x, y) = (a as $unsigned, b as $unsigned, a as $signed, b as $signed);
                let count = u32::try_from(u64::from(v)).unwrap_or(u32::MAX);
                let bits = |number: Option<$signed>| number.map(|number| number as $unsigned);
                let floored = x.checked_rem(y).map(|_| {
                    let (x, y) = (i128::from(x), i128::from(y));
                    (y.signum() * (x * y.signum()).rem_euclid(y.abs())) as $signed
                });
                let numbers = [
                    (Op::IAdd, Some(u.wrapping_add(v))),
                    (Op::ISub, Some(u.wrapping_sub(v))),
                    (Op::IMul, bits(Some(x.wrapping_mul(y)))),
                    (Op::UMulHigh, Some(u.carrying_mul(v, 0).1)),
                    (Op::IDiv, bits(x.checked_div(y))),
                    (Op::IRem, bits(x.checked_rem(y))),
                    (Op::IMod, bits(floored)),
                    (Op::UDiv, u.checked_div(v)),
                    (Op::UMod, u.checked_rem(v)),
                    (Op::IAnd, Some(u & v)),
                    (Op::IOr, Some(u | v)),
                    (Op::IXor, Some(u ^ v)),
                    (Op::IShl, u.checked_shl(count)),
                    (Op::UShr, u.checked_shr(count)),
                    (Op::IShr, bits(x.checked_shr(count))),
                ];
                let operands = [u64::from(u), u64::from(v)];
                for (op, expected) in numbers {
                    assert_eq!(
                        lane(op, int, int, &operands),
                        expected.map(u64::from),
                        "{op:?} {x} {y}"
                    );
                }
                let signed =
                    [(Op::ILt, x < y), (Op::ILe, x <= y), (Op::IGt, x > y), (Op::IGe, x >= y)];
                let unsigned =
                    [(Op::ULt, u < v), (Op::ULe, u <= v), (Op::UGt, u > v), (Op::UGe, u >= v)];
                let equality = [(Op::IEq, x == y), (Op::INe, x != y)];
                for (op, expected) in signed.into_iter().chain(unsigned).chain(equality) {
                    assert_eq!(
                        lane(op, Type::BOOL, int, &operands),
                        Some(expected.into()),
                        "{op:?} {x} {y}"
                    );
                }
                let unary = [
                    (Op::INeg, int, u64::from(u.wrapping_neg())),
                    (Op::INot, int, u64::from(!u)),
                    (Op::BitReverse, int, u64::from(u.reverse_bits())),
                    (Op::BitCount, Type::U32, u.count_ones().into()),
                    (Op::IToI, ty(Kind::Unsigned, 16), (x as u16).into()),
                    (Op::UToU, Type::I32, (u as u32).into()),
                    (Op::IToF, Type::F32, (x as f32).to_bits().into()),
                    (Op::UToF, ty(Kind::Float, 64), (u as f64).to_bits()),
                ];
                for (op, result, expected) in unary {
                    assert_eq!(lane(op, result, int, &operands[..1]), Some(expected), "{op:?} {x}");
                }
            }
        }
    };
}

integer_width!(integers_of_8_bits, i8, u8);
integer_width!(integers_of_16_bits, i16, u16);
integer_width!(integers_of_32_bits, i32, u32);
integer_width!(integers_of_64_bits, i64, u64);

macro_rules! float_width {
    ($test:ident, $float:ty, $bits:ty) => {
        #[test]
        fn $test() {
            use std::cmp::Ordering::{Equal, Greater, Less};
            let float = ty(Kind::Float, <$bits>::BITS);
            for (a, b) in pairs() {
                let (x, y) = (<$float>::from_bits(a as $bits), <$float>::from_bits(b as $bits));
                let operands = [x, y, -x].map(|number| u64::from(number.to_bits()));
                let numbers = [
                    (Op::FNeg, 1, -x),
                    (Op::FAdd, 2, x + y),
                    (Op::FSub, 2, x - y),
                    (Op::FMul, 2, x * y),
                    (Op::FDiv, 2, x / y),
                    (Op::FFma, 3, x.mul_add(y, -x)),
                ];
                for (op, count, expected) in numbers {
                    let found = lane(op, float, float, &operands[..count]).unwrap();
                    let found = <$float>::from_bits(found as $bits);
                    let both_nan = found.is_nan() && expected.is_nan();
                    assert!(both_nan || found.to_bits() == expected.to_bits(), "{op:?} {x} {y}");
                }
                let comparisons: [(Op, Op, &[_]); 6] = [
                    (Op::FEq, Op::FEqU, &[Equal]),
                    (Op::FNe, Op::FNeU, &[Less, Greater]),
                    (Op::FLt, Op::FLtU, &[Less]),
                    (Op::FLe, Op::FLeU, &[Less, Equal]),
                    (Op::FGt, Op::FGtU, &[Greater]),
                    (Op::FGe, Op::FGeU, &[Greater, Equal]),
                ];
                for (ordered, unordered, true_for) in comparisons {
                    let holds = x.partial_cmp(&y).map(|order| true_for.contains(&order));
                    for (op, if_nan) in [(ordered, false), (unordered, true)] {
                        let found = lane(op, Type::BOOL, float, &operands[..2]);
                        assert_eq!(found, Some(holds.unwrap_or(if_nan).into()), "{op:?} {x} {y}");
                    }
                }
            }
        }
    };
}

float_width!(floats_of_32_bits, f32, u32);
float_width!(floats_of_64_bits, f64, u64);

/// A positive f16 in units of 2^-24. Infinity gives 2^16, the value that decides overflow.
fn half_units(bits: u64) -> i128 {
    let (exponent, fraction) = (bits >> 10, i128::from(bits & 0x3ff));
    if exponent == 0 { fraction } else { (0x400 | fraction) << (exponent - 1) }
}

#[test]
fn half_arithmetic_gives_the_nearest_number() {
    let half = ty(Kind::Float, 16);
    for (a, b) in pairs().map(|(a, b)| (a % 0x7c00, b % 0x7bff + 1)) {
        let c = (a * 31 + b) % 0x7c00;
        let [x, y, z] = [a, b, c].map(half_units);
        let fractions = [
            (Op::FAdd, 2, x + y, 1),
            (Op::FMul, 2, x * y, 1 << 24),
            (Op::FDiv, 2, x << 24, y),
            (Op::FRem, 2, x % y, 1),
            (Op::FFma, 3, x * y + (z << 24), 1 << 24),
        ];
        for (op, count, numerator, denominator) in fractions {
            let found = lane(op, half, half, &[a, b, c][..count]).unwrap();
            let error =
                |bits: &u64| ((half_units(*bits) * denominator - numerator).abs(), bits & 1);
            let nearest = (found.saturating_sub(1)..=(found + 1).min(0x7c00)).min_by_key(error);
            assert_eq!(Some(found), nearest, "{op:?} {a:#x} {b:#x} {c:#x}");
        }
    }
}

#[test]
fn conversions_round_once() {
    let (half, double) = (ty(Kind::Float, 16), ty(Kind::Float, 64));
    for below in 0..0x7c00 {
        let tie = (half_units(below) + half_units(below + 1)) as f64 / f64::from(1 << 25);
        let narrow = |number: f64| lane(Op::FToF, half, double, &[number.to_bits()]).unwrap();
        let found = [tie.next_down(), tie, tie.next_up(), -tie.next_up()].map(narrow);
        assert_eq!(found, [below, below + below % 2, below + 1, 0x8001 + below]);
    }
    assert_eq!([1e300, 1e-300].map(|number| from_f64(half, number)), [Some(0x7c00), Some(0)]);
    let just_past_a_tie = (1 << 60) + (1 << 36) + 1;
    assert_eq!(
        lane(Op::UToF, Type::F32, ty(Kind::Unsigned, 64), &[just_past_a_tie]),
        Some(0x5d80_0001)
    );
}

#[test]
fn conversions_out_of_range_are_undefined() {
    let convert = |op: Op, bits: u32, number: f64| {
        lane(op, ty(Kind::Signed, bits), ty(Kind::Float, 64), &[number.to_bits()])
    };
    assert_eq!(
        [127.9, -128.9, 128.0, -129.0].map(|x| convert(Op::FToI, 8, x)),
        [Some(127), Some(128), None, None]
    );
    assert_eq!(
        [255.9, -0.9, 256.0, -1.0].map(|x| convert(Op::FToU, 8, x)),
        [Some(255), Some(0), None, None]
    );
    let edge = 2f64.powi(63);
    assert_eq!(
        [edge, -edge, f64::NAN, f64::INFINITY].map(|x| convert(Op::FToI, 64, x)),
        [None, Some(1 << 63), None, None]
    );
    assert_eq!([edge, 2.0 * edge].map(|x| convert(Op::FToU, 64, x)), [Some(1 << 63), None]);
}

#[test]
fn float_remainders_take_the_stated_sign() {
    let both = |a: f32, b: f32| {
        [Op::FRem, Op::FMod].map(|op| constant(op, Type::F32, &[a.into(), b.into()]))
    };
    let expect = |numbers: [f32; 2]| numbers.map(|number| Some(Constant::from(number)));
    assert_eq!(both(-5.5, 2.0), expect([-1.5, 0.5]));
    assert_eq!(both(5.5, -2.0), expect([1.5, -0.5]));
    assert_eq!(both(-4.0, 2.0), expect([-0.0, 0.0]));
    assert_eq!(both(1.0, 0.0), [None, None]);
}

#[test]
fn whole_vectors() {
    let floats =
        |lanes: [f32; 3]| Constant::new(Type::F32.with_lanes(3), lanes.map(|x| x.to_bits().into()));
    let (a, b) = (floats([1.0, 2.0, 3.0]), floats([4.0, 5.0, -6.0]));
    let less = constant(Op::FLt, Type::BOOL.with_lanes(3), &[a, b]).unwrap();
    assert_eq!(less.lanes(), [1, 1, 0]);
    assert_eq!(constant(Op::All, Type::BOOL, &[less]), Some(false.into()));
    assert_eq!(constant(Op::Any, Type::BOOL, &[less]), Some(true.into()));
    assert_eq!(constant(Op::Dot, Type::F32, &[a, b]), Some((-4.0).into()));
    assert_eq!(constant(Op::Select, a.ty(), &[less, a, b]), Some(floats([1.0, 2.0, -6.0])));
    assert_eq!(constant(Op::ExtractDynamic, Type::F32, &[a, 2.into()]), Some(3.0.into()));
    assert_eq!(constant(Op::ExtractDynamic, Type::F32, &[a, 3.into()]), None);
    assert_eq!(
        constant(Op::InsertDynamic, a.ty(), &[a, 9.0.into(), 1.into()]),
        Some(floats([1.0, 9.0, 3.0]))
    );
    assert_eq!(constant(Op::InsertDynamic, a.ty(), &[a, 9.0.into(), (-1).into()]), None);
    let bytes =
        constant(Op::Repack, ty(Kind::Unsigned, 8).with_lanes(4), &[0x0403_0201.into()]).unwrap();
    assert_eq!(bytes.lanes(), [1, 2, 3, 4]);
    assert_eq!(constant(Op::Repack, Type::I32, &[bytes]), Some(0x0403_0201.into()));
}

#[test]
fn every_lane_wise_operation_is_evaluated_and_no_mix_of_types_panics() {
    let types = [
        Type::VOID,
        Type::BOOL,
        Type::I32.with_lanes(2),
        ty(Kind::Signed, 64),
        ty(Kind::Float, 16),
    ];
    for &op in Op::ALL {
        let mut evaluated = false;
        for (result, first) in
            types.into_iter().flat_map(|result| types.map(|first| (result, first)))
        {
            for (count, bits) in (0..5).flat_map(|count| [0, 1, u64::MAX].map(|bits| (count, bits)))
            {
                evaluated |=
                    constant(op, result, &vec![Constant::splat(first, bits); count]).is_some();
            }
        }
        assert!(
            evaluated || !matches!(op.form(), Form::LaneWise(..) | Form::Reduction(..)),
            "{op:?}"
        );
    }
}
