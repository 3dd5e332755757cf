//! The one evaluator of numeric operations, shared by the constant folder and the interpreter.
//!
//! `None` means *undefined*: integer division by zero, `INT_MIN / -1`, a float remainder by zero, a
//! shift by the width or more, a conversion out of range, or operands that do not fit the operation.
//! Nothing here panics.
//!
//! Floats round once, to nearest even, and keep denormals. Results are the same on every host: of
//! several NaN operands the one with the greatest bits comes through unchanged, and a new NaN is the
//! positive quiet one.
//!
//! ```
//! use phiweb_ir::{Constant, Op, Type, eval};
//!
//! let quotient = |a: i32, b: i32| eval::constant(Op::IDiv, Type::I32, &[a.into(), b.into()]);
//! assert_eq!(quotient(-7, 2), Some(Constant::from(-3)));
//! assert_eq!(quotient(1, 0), None);
//! ```

mod float;
mod integer;
#[cfg(test)]
mod tests;

pub use float::{from_f64, to_f64};

use crate::{Class, Constant, Form, Op, Type};

/// One lane of a [lane-wise](Form::LaneWise) operation that gives `result`. `first` is the type of
/// the first operand. Each lane holds its bits, zero-extended; the types' lane counts do not matter.
pub fn lane(op: Op, result: Type, first: Type, operands: &[u64]) -> Option<u64> {
    let Form::LaneWise(classes, _) = op.form() else { return None };
    if classes.len() != operands.len() || !result.is_numeric() || !first.is_numeric() {
        return None;
    }
    let operand = |position: usize| operands.get(position).copied().unwrap_or(0);
    let bits = match classes[0] {
        Class::Float => float::lane(op, result, first, operands)?,
        _ => integer::lane(op, result, first, operand(0), operand(1))?,
    };
    Some(bits & integer::all_ones(result.bits()))
}

/// A whole operation on numeric constants, unless any lane is undefined: every lane-wise operation
/// and reduction, `mov`, `vec`, `select`, `repack`, `extract_dynamic` and `insert_dynamic`.
pub fn constant(op: Op, result: Type, operands: &[Constant]) -> Option<Constant> {
    let first = *operands.first()?;
    let at = |operand: &Constant, position: usize| operand.lanes().get(position).copied();
    match (op, operands) {
        (Op::Mov | Op::Vec, _) => by_lane(result, |position| {
            operands.iter().flat_map(Constant::lanes).nth(position).copied()
        }),
        (Op::Select, [condition, then, otherwise]) => by_lane(result, |position| {
            at(if at(condition, position)? != 0 { then } else { otherwise }, position)
        }),
        (Op::Repack, [source]) => repack(*source, result),
        (Op::ExtractDynamic, [vector, index]) => {
            by_lane(result, |_| at(vector, usize::try_from(at(index, 0)?).ok()?))
        }
        (Op::InsertDynamic, [vector, scalar, index]) => {
            let index = usize::try_from(at(index, 0)?).ok()?;
            at(vector, index)?;
            by_lane(
                result,
                |position| {
                    if position == index { at(scalar, 0) } else { at(vector, position) }
                },
            )
        }
        (Op::All, [_]) => Some(first.lanes().iter().all(|&bit| bit != 0).into()),
        (Op::Any, [_]) => Some(first.lanes().iter().any(|&bit| bit != 0).into()),
        (Op::Dot, [a, b]) => by_lane(result, |_| dot(a, b)),
        _ => by_lane(result, |position| {
            let mut bits = [0; 3];
            let bits = bits.get_mut(..operands.len())?;
            for (bits, operand) in bits.iter_mut().zip(operands) {
                *bits = at(operand, position)?;
            }
            lane(op, result, first.ty(), bits)
        }),
    }
}

fn by_lane(ty: Type, mut compute: impl FnMut(usize) -> Option<u64>) -> Option<Constant> {
    let mut lanes = [0; 4];
    for (position, lane) in lanes[..ty.lanes()].iter_mut().enumerate() {
        *lane = compute(position)?;
    }
    ty.is_numeric().then(|| Constant::new(ty, lanes))
}

/// Each product and each sum is rounded, from the first lane to the last.
fn dot(a: &Constant, b: &Constant) -> Option<u64> {
    let apply = |op: Op, x: u64, y: u64| lane(op, a.ty(), a.ty(), &[x, y]);
    let products = a.lanes().iter().zip(b.lanes()).map(|(&x, &y)| apply(Op::FMul, x, y));
    products.reduce(|sum, product| apply(Op::FAdd, sum?, product?))?
}

fn repack(source: Constant, result: Type) -> Option<Constant> {
    let (from, to) = (source.ty().bits() as usize / 8, result.bits() as usize / 8);
    if from == 0 || from * source.lanes().len() != to * result.lanes() {
        return None;
    }
    let mut bytes =
        source.lanes().iter().flat_map(|lane| lane.to_le_bytes().into_iter().take(from));
    by_lane(result, |_| (0..to).map(|byte| Some(u64::from(bytes.next()?) << (8 * byte))).sum())
}
