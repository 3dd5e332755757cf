//! Folding of `mov`, `vec` and the other operations that only move lanes about.

use crate::opt::sweep::{Rewrite, defined_by, edit};
use phiweb_ir::{Constant, Function, Globals, Inst, Op, Operand, Swizzle};
use smallvec::SmallVec;

type Lanes = SmallVec<[Operand; 4]>;

/// Makes the operands of `inst` read past the moves and casts that change nothing for it.
pub(super) fn shorten_operands(function: &mut Function, globals: &Globals, inst: Inst) {
    let op = function.op(inst);
    for position in 0..function.operands(inst).len() {
        let operand = function.operands(inst)[position];
        let Some(definition) = operand.value().map(Inst::defining) else { continue };
        let shorter = match function.op(definition) {
            // A phi's source along a back edge is not final yet.
            _ if op == Op::Phi => None,
            Op::Vec if !operand.swizzle().is_whole() => {
                joined(function, &origins(function, operand))
            }
            Op::Bitcast if ignores_sign(op, position) => source_of(function, operand, Op::Bitcast)
                .filter(|&source| function.type_of(source).is_int()),
            _ => None,
        };
        if let Some(shorter) =
            shorter.filter(|&new| new != operand && globals.allows_phi(function.type_of(new)))
        {
            function.set_operand(inst, position, shorter);
        }
    }
}

/// Whether an operand may have either signedness. SPIR-V allows that in more places, but for a shift,
/// a conversion or a modulus naga goes by the operand's type rather than by the opcode.
fn ignores_sign(op: Op, position: usize) -> bool {
    use Op::*;
    match op {
        IAdd | ISub | IMul | INeg | IDiv | IRem | IAnd | IOr | IXor | INot => true,
        IEq | INe | ILt | ILe | IGt | IGe | ULt | ULe | UGt | UGe => true,
        IShl | IShr | UShr => position == 1,
        _ => false,
    }
}

/// The value that a one-operand `op` made `operand` from, lane for lane.
fn source_of(function: &Function, operand: Operand, op: Op) -> Option<Operand> {
    let source = function.operands(defined_by(function, operand, op)?)[0];
    source.value().map(|_| function.swizzled(source, operand.swizzle()))
}

pub(super) fn fold(function: &mut Function, inst: Inst) -> Option<Rewrite> {
    let index = |operand: Operand, vector: Operand| {
        let index = usize::try_from(function.constant(operand)?.lanes()[0]).ok()?;
        (index < function.type_of(vector).lanes()).then_some(index)
    };
    match (function.op(inst), function.operands(inst)) {
        (Op::Mov, &[source]) => {
            function.result(inst)?;
            source.value().map(|_| Rewrite::Same(source))
        }
        (Op::Vec, _) => fold_vec(function, inst),
        (Op::ExtractDynamic, &[vector, at]) => {
            Some(Rewrite::Same(function.lane(vector, index(at, vector)?)))
        }
        (Op::InsertDynamic, &[vector, scalar, at]) if function.result(inst).is_some() => {
            let mut lanes = lanes_of(function, vector);
            lanes[index(at, vector)?] = scalar;
            Some(edit(function, inst, Op::Vec, &lanes, &[]))
        }
        (Op::Select, &[condition, then, otherwise]) => {
            let condition = function.constant(condition)?;
            let pick = |(lane, &bit): (usize, &u64)| {
                function.lane(if bit == 0 { otherwise } else { then }, lane)
            };
            let lanes: Lanes = condition.lanes().iter().enumerate().map(pick).collect();
            Some(edit(function, inst, Op::Vec, &lanes, &[]))
        }
        (Op::Repack | Op::Bitcast, &[cast]) => fold_casts(function, inst, cast),
        (Op::All | Op::Any, &[truths]) => {
            let lanes = lanes_of(function, truths);
            lanes.iter().all(|&lane| lane == lanes[0]).then_some(Rewrite::Same(lanes[0]))
        }
        _ => None,
    }
}

/// Two casts are one or none. The table has those that keep the number of lanes.
fn fold_casts(function: &mut Function, inst: Inst, cast: Operand) -> Option<Rewrite> {
    let first = |op| source_of(function, cast, op).filter(|_| cast.swizzle().is_whole());
    let is_repack = function.op(inst) == Op::Repack;
    let source = first(Op::Repack).or_else(|| first(Op::Bitcast).filter(|_| is_repack))?;
    let (from, to) = (function.type_of(source), function.result_type(inst));
    if from == to {
        return Some(Rewrite::Same(source));
    }
    let op = if from.lanes() == to.lanes() { Op::Bitcast } else { Op::Repack };
    function.result(inst).map(|_| edit(function, inst, op, &[source], &[]))
}

/// Takes each lane from where it first came from, with neighbours from one source in one operand.
fn fold_vec(function: &mut Function, inst: Inst) -> Option<Rewrite> {
    let lanes: Lanes =
        function.operands(inst).iter().flat_map(|&part| origins(function, part)).collect();
    if let Some(whole) = joined(function, &lanes) {
        return Some(Rewrite::Same(whole));
    }
    let bits = lanes.iter().map(|&lane| Some(function.constant(lane)?.lanes()[0]));
    if let Some(bits) = bits.collect::<Option<SmallVec<[u64; 4]>>>() {
        return Some(Rewrite::Constant(Constant::new(function.result_type(inst), bits)));
    }
    let runs = lanes.chunk_by(|&a, &b| same_source(a, b));
    let parts: Lanes = runs.map(|run| joined(function, run)).collect::<Option<_>>()?;
    (parts[..] != *function.operands(inst)).then(|| edit(function, inst, Op::Vec, &parts, &[]))
}

fn lanes_of(function: &Function, operand: Operand) -> Lanes {
    (0..function.type_of(operand).lanes()).map(|lane| function.lane(operand, lane)).collect()
}

/// The lanes of `operand`, each traced through the `vec` that defines it.
fn origins(function: &Function, operand: Operand) -> Lanes {
    let lanes = lanes_of(function, operand);
    let Some(vec) = defined_by(function, operand, Op::Vec) else { return lanes };
    let parts: Lanes =
        function.operands(vec).iter().flat_map(|&part| lanes_of(function, part)).collect();
    let origin =
        |lane: Operand| Some(parts[lane.swizzle().lane(0)]).filter(|part| part.value().is_some());
    lanes.into_iter().map(|lane| origin(lane).unwrap_or(lane)).collect()
}

fn same_source(a: Operand, b: Operand) -> bool {
    a.with_swizzle(Swizzle::WHOLE) == b.with_swizzle(Swizzle::WHOLE)
}

/// One operand that reads `lanes`, if they have one source.
fn joined(function: &Function, lanes: &[Operand]) -> Option<Operand> {
    let swizzle = Swizzle::new(lanes.iter().map(|lane| lane.swizzle().lane(0)));
    (lanes.iter().all(|&lane| same_source(lane, lanes[0])))
        .then(|| function.swizzled(lanes[0].with_swizzle(Swizzle::WHOLE), swizzle))
}
