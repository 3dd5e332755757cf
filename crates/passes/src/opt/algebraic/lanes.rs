//! Folding of `mov`, `vec` and the other operations that only move lanes about.

use crate::opt::sweep::{Rewrite, defined_by, edit, normalized};
use phiweb_ir::{Constant, Function, Globals, Inst, Op, Operand, Swizzle};
use smallvec::SmallVec;

type Lanes = SmallVec<[Operand; 4]>;

/// Makes the operands of `inst` read past the moves and casts that change nothing for it.
#[inline(always)]
pub(super) fn shorten_operands(function: &mut Function, globals: &Globals, inst: Inst) {
    let may_shorten = |operand: &Operand| match operand.value().map(|it| function.defining_op(it)) {
        Some(Op::Vec) => !operand.swizzle().is_whole(),
        definition => definition == Some(Op::Bitcast),
    };
    if function.operands(inst).iter().any(may_shorten) {
        shorten_each(function, globals, inst);
    }
}

#[inline(never)]
fn shorten_each(function: &mut Function, globals: &Globals, inst: Inst) {
    let op = function.op(inst);
    for position in 0..function.operands(inst).len() {
        let operand = function.operands(inst)[position];
        let Some(definition) = operand.value().map(Inst::defining) else { continue };
        let shorter = match function.op(definition) {
            // A phi's source along a back edge is not final yet.
            _ if op == Op::Phi => None,
            Op::Vec if !operand.swizzle().is_whole() => {
                let mut lanes = Lanes::new();
                push_origins(function, operand, &mut lanes);
                joined(function, &lanes)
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

#[inline(always)]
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
#[inline(never)]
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
#[inline(never)]
fn fold_vec(function: &mut Function, inst: Inst) -> Option<Rewrite> {
    if is_settled(function, function.operands(inst)) {
        debug_assert!(regroup(function, inst).is_none(), "a settled `vec` stays as it is");
        return None;
    }
    regroup(function, inst)
}

fn regroup(function: &mut Function, inst: Inst) -> Option<Rewrite> {
    let mut lanes = Lanes::new();
    function.operands(inst).iter().for_each(|&part| push_origins(function, part, &mut lanes));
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

/// Whether a `vec` of `parts` surely stays as it is, as most do: it has several sources, none is a
/// `vec`, not all are constants, and neighbours differ.
fn is_settled(function: &Function, parts: &[Operand]) -> bool {
    let is =
        |op| move |part: &Operand| part.value().is_some_and(|it| function.defining_op(it) == op);
    parts.len() > 1
        && !parts.iter().any(is(Op::Vec))
        && !parts.iter().all(is(Op::Const))
        && parts.iter().all(|&part| normalized(function, part) == part)
        && parts.windows(2).all(|pair| !same_source(pair[0], pair[1]))
}

fn lanes_of(function: &Function, operand: Operand) -> Lanes {
    (0..function.type_of(operand).lanes()).map(|lane| function.lane(operand, lane)).collect()
}

/// Adds the lanes of `operand`, each traced through the `vec` that defines it.
fn push_origins(function: &Function, operand: Operand, lanes: &mut Lanes) {
    let parts = defined_by(function, operand, Op::Vec).map_or(&[][..], |it| function.operands(it));
    for position in 0..function.type_of(operand).lanes() {
        let mut rest = operand.swizzle().lane(position);
        let mut holds_lane = |&&part: &&Operand| {
            rest.checked_sub(function.type_of(part).lanes()).map(|left| rest = left).is_none()
        };
        lanes.push(match parts.iter().find(&mut holds_lane) {
            Some(&part) if part.value().is_some() => function.lane(part, rest),
            _ => function.lane(operand, position),
        });
    }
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
