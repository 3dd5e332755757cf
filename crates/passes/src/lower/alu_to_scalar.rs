//! `alu-to-scalar`: vector arithmetic becomes one instruction a lane, and a `vec` of the results.
//!
//! Moves and `vec`s stay: they compute nothing. So do conversions of types declared for storage only,
//! whose lanes SPIR-V cannot take apart, and those that a rounding mode ties to their store.

use crate::{Context, PassError};
use phiweb_ir::meaning::Allows;
use phiweb_ir::numbers::{capability, decoration, glsl, op};
use phiweb_ir::{
    Arg, Builder, Cursor, Flags, Form, Function, GlobalDef, Globals, Inst, Instruction, Op,
    Operand, Type,
};
use smallvec::SmallVec;

type Operands = SmallVec<[Operand; 4]>;

/// Splits lane-by-lane operations, those of `GLSL.std.450` included, and expands `dot`, `all` and `any`.
pub fn alu_to_scalar(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    let before = function.revision();
    for inst in function.all_insts().collect::<Vec<_>>() {
        match function.op(inst) {
            _ if !function.allows(inst, Allows::MERGE) => {}
            Op::Dot => reduce(function, inst, Op::FAdd),
            Op::All => reduce(function, inst, Op::IAnd),
            Op::Any => reduce(function, inst, Op::IOr),
            _ if can_split(function, globals, inst) => split(function, inst),
            _ => continue,
        }
        context.check_room(function, globals)?;
    }
    Ok(function.revision() != before)
}

fn can_split(function: &Function, globals: &Globals, inst: Inst) -> bool {
    let (op, ty) = (function.op(inst), function.result_type(inst));
    let has_lanes = |other: Type| other.lanes() == ty.lanes() && globals.allows_phi(other);
    ty.lanes() > 1
        && (op == Op::Select
            || matches!(op.form(), Form::LaneWise(..))
            || is_lane_wise_glsl(function, globals, inst))
        && globals.allows_phi(ty)
        && function.operands(inst).iter().all(|&operand| has_lanes(function.type_of(operand)))
        && (function.allows(inst, Allows::PHI) || globals.has_capability(capability::KERNEL))
}

fn is_lane_wise_glsl(function: &Function, globals: &Globals, inst: Inst) -> bool {
    let Some(carried) = function.carried(inst).filter(|carried| carried.opcode() == op::EXT_INST)
    else {
        return false;
    };
    let &[Arg::Global(set), Arg::Word(number), ..] = carried.args() else { return false };
    let Some(GlobalDef::Carried(_, import)) = globals.get(set) else { return false };
    matches!(import.args(), [Arg::Text(name)] if &**name == "GLSL.std.450")
        && matches!(number, glsl::ROUND..=glsl::INVERSE_SQRT | glsl::F_MIN..=glsl::FMA | glsl::LDEXP | glsl::FIND_I_LSB..=glsl::FIND_U_MSB | glsl::N_MIN..=glsl::N_CLAMP)
}

fn lane_of_each(function: &Function, inst: Inst, lane: usize) -> Operands {
    function.operands(inst).iter().map(|&operand| function.lane(operand, lane)).collect()
}

fn split(function: &mut Function, inst: Inst) {
    let (op, ty, flags) = (function.op(inst), function.result_type(inst), function.flags(inst));
    let (words, decorations) = (function.words(inst).to_vec(), function.decorations(inst).to_vec());
    let destination = function.destination(inst);
    let lanes: SmallVec<[usize; 4]> = match destination.and_then(|to| to.mask()) {
        Some(mask) if !op.follows_mask() => mask.lanes().collect(),
        _ => (0..ty.lanes()).collect(),
    };
    let mut results = Operands::new();
    for &lane in &lanes {
        let operands = lane_of_each(function, inst, lane);
        let scalar = Instruction::new(op, ty.lane_type(), &operands).words(&words).flags(flags);
        let scalar = Builder::new(function, Cursor::Before(inst)).insert(scalar);
        if !decorations.is_empty() {
            function.decorations_mut(scalar).clone_from(&decorations);
        }
        results.push(scalar.value().into());
    }
    if !decorations.is_empty() {
        function.decorations_mut(inst).clear();
    }
    let joined =
        Instruction::new(Op::Vec, ty.with_lanes(lanes.len()), &results).writing(destination);
    function.replace(inst, joined.flags(flags & (Flags::RELAXED | Flags::NON_UNIFORM)));
}

/// Combines the lanes from first to last, which is the order that the evaluator uses.
fn reduce(function: &mut Function, inst: Inst, combine: Op) {
    let (ty, flags) = (function.result_type(inst), function.flags(inst));
    // Fast-math modes belong on the arithmetic, not on the move that is left.
    let decorations = function.decorations(inst).to_vec();
    let compute = |function: &mut Function, op: Op, operands: &[Operand]| -> Operand {
        let mut build = Builder::new(function, Cursor::Before(inst)).with_flags(flags);
        let value = build.op(op, ty, operands);
        if !decorations.is_empty() {
            let modes =
                decorations.iter().filter(|found| found.kind() == decoration::FP_FAST_MATH_MODE);
            function.decorations_mut(value).extend(modes.cloned());
        }
        value.into()
    };
    let mut total: Option<Operand> = None;
    for lane in 0..function.type_of(function.operands(inst)[0]).lanes() {
        let factors = lane_of_each(function, inst, lane);
        let term =
            if let [only] = factors[..] { only } else { compute(function, Op::FMul, &factors) };
        total = Some(total.map_or(term, |total| compute(function, combine, &[total, term])));
    }
    if !decorations.is_empty() {
        function
            .decorations_mut(inst)
            .retain(|found| found.kind() != decoration::FP_FAST_MATH_MODE);
    }
    if let Some(total) = total {
        function.replace_with_copy(inst, total);
    }
}
