//! `lower-idiv`: 32-bit division and remainder by multiplication, exact for every input.
//!
//! Newton's iteration, in integers, gives a reciprocal `z` with `2³² - 2y <= y·z < 2³²`. The quotient
//! estimate `x·z >> 32` is then at most two too small, and two corrections make it exact. No float is
//! involved, so nothing depends on a target's rounding or on the precision of its reciprocal.

use crate::{Context, PassError};
use phiweb_ir::{Builder, Constant, Cursor, Function, Globals, Inst, Op, Operand, Type};

/// The first guess is right to one bit, and each step doubles that. Trying all 2³² divisors confirms
/// that five steps meet the bound in spite of truncation.
const NEWTON_STEPS: usize = 5;

/// Replaces 32-bit `idiv`, `udiv`, `irem`, `imod` and `umod`, scalar or vector.
pub fn lower_idiv(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    let is_division = |&inst: &Inst| {
        matches!(function.op(inst), Op::IDiv | Op::UDiv | Op::IRem | Op::IMod | Op::UMod)
            && function.result_type(inst).bits() == 32
    };
    let divisions: Vec<Inst> = function.all_insts().filter(is_division).collect();
    for &inst in &divisions {
        let (op, ty) = (function.op(inst), function.result_type(inst));
        let &[x, y] = function.operands(inst) else { continue };
        let unsigned = Type::U32.with_lanes(ty.lanes());
        let mut math = Math { build: Builder::new(function, Cursor::Before(inst)), ty: unsigned };
        let (x, y) = (math.cast(x, unsigned), math.cast(y, unsigned));
        let result = match op {
            Op::UDiv | Op::UMod => math.unsigned(x, y, op == Op::UDiv),
            _ => math.signed(op, x, y),
        };
        let result = math.cast(result, ty);
        function.replace_with_copy(inst, result);
        context.check_room(function, globals)?;
    }
    Ok(!divisions.is_empty())
}

/// Arithmetic on one unsigned type.
struct Math<'f> {
    build: Builder<'f>,
    ty: Type,
}

impl Math<'_> {
    fn op(&mut self, op: Op, operands: &[Operand]) -> Operand {
        self.build.op(op, self.ty, operands).into()
    }

    fn test(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        self.build.op(op, Type::BOOL.with_lanes(self.ty.lanes()), &[a, b]).into()
    }

    fn number(&mut self, number: u64) -> Operand {
        self.build.constant(Constant::splat(self.ty, number)).into()
    }

    fn cast(&mut self, operand: Operand, ty: Type) -> Operand {
        if self.build.function().type_of(operand) == ty {
            operand
        } else {
            self.build.op(Op::Bitcast, ty, &[operand]).into()
        }
    }

    fn reciprocal(&mut self, y: Operand) -> Operand {
        // The first guess is 2 to the number of leading zeros: smear the top bit down, and count the rest.
        let mut smeared = y;
        for distance in [1, 2, 4, 8, 16] {
            let distance = self.number(distance);
            let shifted = self.op(Op::UShr, &[smeared, distance]);
            smeared = self.op(Op::IOr, &[smeared, shifted]);
        }
        let above = self.op(Op::INot, &[smeared]);
        let (one, leading_zeros) = (self.number(1), self.op(Op::BitCount, &[above]));
        let mut z = self.op(Op::IShl, &[one, leading_zeros]);
        let minus_y = self.op(Op::INeg, &[y]);
        for _ in 0..NEWTON_STEPS {
            let error = self.op(Op::IMul, &[minus_y, z]);
            let step = self.op(Op::UMulHigh, &[z, error]);
            z = self.op(Op::IAdd, &[z, step]);
        }
        z
    }

    /// The quotient, or else the remainder.
    fn unsigned(&mut self, x: Operand, y: Operand, wants_quotient: bool) -> Operand {
        let z = self.reciprocal(y);
        let mut quotient = self.op(Op::UMulHigh, &[x, z]);
        let product = self.op(Op::IMul, &[quotient, y]);
        let mut remainder = self.op(Op::ISub, &[x, product]);
        for is_last in [false, true] {
            let too_small = self.test(Op::UGe, remainder, y);
            if wants_quotient {
                let one = self.number(1);
                let larger = self.op(Op::IAdd, &[quotient, one]);
                quotient = self.op(Op::Select, &[too_small, larger, quotient]);
            }
            if !(wants_quotient && is_last) {
                let smaller = self.op(Op::ISub, &[remainder, y]);
                remainder = self.op(Op::Select, &[too_small, smaller, remainder]);
            }
        }
        if wants_quotient { quotient } else { remainder }
    }

    fn signed(&mut self, op: Op, x: Operand, y: Operand) -> Operand {
        let zero = self.number(0);
        let (x_is_negative, y_is_negative) =
            (self.test(Op::ILt, x, zero), self.test(Op::ILt, y, zero));
        let (x_size, y_size) = (self.negate_if(x_is_negative, x), self.negate_if(y_is_negative, y));
        let size = self.unsigned(x_size, y_size, op == Op::IDiv);
        if op == Op::IRem {
            return self.negate_if(x_is_negative, size);
        }
        let signs_differ = self.test(Op::INe, x_is_negative, y_is_negative);
        if op == Op::IDiv {
            return self.negate_if(signs_differ, size);
        }
        let remainder = self.negate_if(x_is_negative, size);
        let is_inexact = self.test(Op::INe, size, zero);
        let has_wrong_sign = self.test(Op::IAnd, signs_differ, is_inexact);
        let wrapped = self.op(Op::IAdd, &[remainder, y]);
        self.op(Op::Select, &[has_wrong_sign, wrapped, remainder])
    }

    fn negate_if(&mut self, condition: Operand, value: Operand) -> Operand {
        let negated = self.op(Op::INeg, &[value]);
        self.op(Op::Select, &[condition, negated, value])
    }
}
