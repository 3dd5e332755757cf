//! Numeric operations on lanes that may be undefined. `phiweb_ir::eval` computes the defined ones.

use super::lanes::Lanes;
use super::outcome::{Step, Stop};
use phiweb_ir::{Constant, Flags, Form, Op, Type, eval};

/// One numeric instruction.
#[derive(Clone, Copy)]
pub(super) struct Arithmetic {
    pub(super) op: Op,
    pub(super) ty: Type,
    pub(super) flags: Flags,
    pub(super) portable_floats: bool,
}

impl Arithmetic {
    pub(super) fn apply(self, operands: &[Lanes]) -> Step<Lanes> {
        let ty = self.ty;
        let lane_at = |index: &Lanes, vector: &Lanes| {
            index.index().filter(|&at| at < vector.ty().lanes() as u64).map(|at| at as usize)
        };
        Ok(match (self.op, operands) {
            (Op::Vec, _) => {
                let mut lanes = operands.iter().flat_map(Lanes::iter);
                Lanes::from_fn(ty, |_| lanes.next().flatten())
            }
            (Op::Select, [condition, then, otherwise]) => Lanes::from_fn(ty, |at| {
                if condition.get(at)? != 0 { then.get(at) } else { otherwise.get(at) }
            }),
            (Op::Repack, [source]) => repack(source, ty),
            (Op::ExtractDynamic, [vector, index]) => {
                Lanes::from_fn(ty, |_| vector.get(lane_at(index, vector)?))
            }
            (Op::InsertDynamic, [vector, lane, index]) => Lanes::from_fn(ty, |at| {
                if lane_at(index, vector)? == at { lane.get(0) } else { vector.get(at) }
            }),
            (Op::All, [vector]) => self.reduce(Op::IAnd, vector),
            (Op::Any, [vector]) => self.reduce(Op::IOr, vector),
            (Op::Dot, [a, _]) => {
                self.reduce(Op::FAdd, &Self { op: Op::FMul, ty: a.ty(), ..self }.apply(operands)?)
            }
            (op, [first, ..]) if matches!(op.form(), Form::LaneWise(..)) => {
                let mut result = Lanes::undefined(ty);
                for at in 0..ty.lanes() {
                    let mut lanes = [None; 3];
                    lanes.iter_mut().zip(operands).for_each(|(lane, from)| *lane = from.get(at));
                    self.check_division(lanes[0], lanes[1])?;
                    result.set(at, self.lane(first.ty(), &lanes[..operands.len()]));
                }
                result
            }
            _ => return Err(Stop::unsupported("the interpreter does not know this operation")),
        })
    }

    fn reduce(self, op: Op, vector: &Lanes) -> Lanes {
        let join = |a, b| Self { op, ..self }.lane(self.ty, &[a, b]);
        Lanes::from_fn(self.ty, |_| vector.iter().reduce(join).flatten())
    }

    fn all_ones(self) -> u64 {
        u64::MAX >> (64 - self.ty.bits())
    }

    fn check_division(self, dividend: Option<u64>, divisor: Option<u64>) -> Step {
        let is_signed = matches!(self.op, Op::IDiv | Op::IRem | Op::IMod);
        if !is_signed && !matches!(self.op, Op::UDiv | Op::UMod) {
            return Ok(());
        }
        let may_be_least = dividend.is_none_or(|bits| bits == 1 << (self.ty.bits() - 1));
        match divisor {
            None => Err(Stop::undefined("division by an undefined value")),
            Some(0) => Err(Stop::undefined("division by zero")),
            Some(bits) if is_signed && may_be_least && bits == self.all_ones() => {
                Err(Stop::undefined("signed division overflows"))
            }
            Some(_) => Ok(()),
        }
    }

    fn lane(self, first: Type, lanes: &[Option<u64>]) -> Option<u64> {
        let absorbing = match self.op {
            Op::IAnd => Some(0),
            Op::IOr => Some(self.all_ones()),
            _ => None,
        };
        if absorbing.is_some() && lanes.contains(&absorbing) {
            return absorbing;
        }
        let mut bits = [0; 3];
        for (bits, lane) in bits.iter_mut().zip(lanes) {
            *bits = (*lane)?;
        }
        let result = eval::lane(self.op, self.ty, first, &bits[..lanes.len()])?;
        let is_open = self.portable_floats && !self.is_portable(bits[0], bits[1], result);
        (!is_open && !self.wraps_against_flags(bits[0], bits[1], result)).then_some(result)
    }

    fn wraps_against_flags(self, a: u64, b: u64, result: u64) -> bool {
        let wraps = |read: &dyn Fn(u64) -> i128| {
            let exact = match self.op {
                Op::IAdd => Some(read(a) + read(b)),
                Op::ISub => Some(read(a) - read(b)),
                Op::IMul => read(a).checked_mul(read(b)),
                Op::INeg => Some(-read(a)),
                Op::IShl => read(a).checked_mul(1 << b),
                _ => return false,
            };
            exact != Some(read(result))
        };
        self.flags.contains(Flags::NO_UNSIGNED_WRAP) && wraps(&i128::from)
            || self.flags.contains(Flags::NO_SIGNED_WRAP)
                && wraps(&|bits| Constant::splat(self.ty, bits).signed(0).into())
    }

    /// Whether every right compiler must give exactly `result`.
    fn is_portable(self, a: u64, b: u64, result: u64) -> bool {
        if !self.ty.is_float() || matches!(self.op, Op::Bitcast | Op::FNeg) {
            return true;
        }
        let number = |bits| eval::to_f64(self.ty, bits).unwrap_or(f64::NAN);
        let is_loose_product =
            matches!(self.op, Op::FMul | Op::FFma) && !self.flags.contains(Flags::EXACT);
        let is_unrounded = || {
            let product = eval::lane(Op::FMul, self.ty, self.ty, &[a, b]).map_or(f64::NAN, number);
            let (a, b) = (number(a), number(b));
            // The fused difference is the rounding error, unless that is too small to show.
            let hides_error = product.abs() < f64::MIN_POSITIVE / f64::EPSILON.powi(2);
            a.mul_add(b, -product) == 0.0 && (!hides_error || a == 0.0 || b == 0.0)
        };
        !number(result).is_nan() && (!is_loose_product || is_unrounded())
    }
}

/// A lane is defined if all the lanes that it overlaps are.
fn repack(source: &Lanes, ty: Type) -> Lanes {
    let (from, to) = (source.ty().bits() as usize, ty.bits() as usize);
    let filled = Constant::new(source.ty(), source.iter().map(|lane| lane.unwrap_or(0)));
    let repacked = eval::constant(Op::Repack, ty, &[filled]);
    Lanes::from_fn(ty, |at| {
        let mut overlapped = at * to / from..((at + 1) * to).div_ceil(from);
        overlapped.all(|lane| source.get(lane).is_some()).then_some(repacked?.lanes()[at])
    })
}
