//! Dot products and matrix products with constants. The order of their sums is the device's choice.

use super::{Lanes, constant_lanes, dot, lanes_of, rounded};
use crate::opt::sweep::{Rewrite, defined_by};
use phiweb_ir::numbers::op;
use phiweb_ir::{Constant, Function, GlobalDef, Globals, Inst, Op, Operand};

pub(super) fn fold(function: &Function, globals: &Globals, inst: Inst) -> Option<Rewrite> {
    let &[left, right] = function.operands(inst) else { return None };
    let ty = function.result_type(inst);
    if function.op(inst) == Op::Dot {
        return picked_lane(function, left, right).or_else(|| picked_lane(function, right, left));
    }
    let product: Option<Lanes> = match function.carried_opcode(inst)? {
        op::MATRIX_TIMES_VECTOR => {
            let (vector, columns) =
                (constant_lanes(function, right)?, columns(function, globals, left)?);
            let row =
                |at: usize| columns.iter().map(|it| it.get(at).copied()).collect::<Option<Lanes>>();
            (0..ty.lanes()).map(|at| Some(dot(&row(at)?, &vector))).collect()
        }
        op::VECTOR_TIMES_MATRIX => {
            let (vector, columns) =
                (constant_lanes(function, left)?, columns(function, globals, right)?);
            Some(columns.iter().map(|column| dot(&vector, column)).collect())
        }
        _ => None,
    };
    rounded(ty, &product?).map(Rewrite::Constant)
}

/// The dot product with weights that are all zero, but perhaps for a single one.
fn picked_lane(function: &Function, vector: Operand, weights: Operand) -> Option<Rewrite> {
    let weights = constant_lanes(function, weights)?;
    let mut counted = weights.iter().enumerate().filter(|&(_, &weight)| weight != 0.0);
    match (counted.next(), counted.next()) {
        (None, _) => {
            Some(Rewrite::Constant(Constant::splat(function.type_of(vector).lane_type(), 0)))
        }
        (Some((lane, 1.0)), None) => Some(Rewrite::Same(function.lane(vector, lane))),
        _ => None,
    }
}

fn columns(function: &Function, globals: &Globals, matrix: Operand) -> Option<Vec<Lanes>> {
    if let Some(construct) = defined_by(function, matrix, Op::Construct) {
        return function
            .operands(construct)
            .iter()
            .map(|&it| constant_lanes(function, it))
            .collect();
    }
    match globals.get(function.global_of(defined_by(function, matrix, Op::Global)?)?)? {
        GlobalDef::Composite(_, parts) => {
            parts.iter().map(|&it| lanes_of(globals.constant(it)?)).collect()
        }
        _ => None,
    }
}
