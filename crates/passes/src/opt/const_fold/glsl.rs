//! The functions of `GLSL.std.450` that have one right result.
//!
//! The others, such as `Pow` and `Sin`, stay: each device approximates them in its own way.

use phiweb_ir::numbers::op;
use phiweb_ir::{Arg, Constant, Function, GlobalDef, Globals, Inst, Op, SpirvNames, Type, eval};
use smallvec::SmallVec;

pub(super) fn fold(
    function: &Function,
    globals: &Globals,
    inst: Inst,
    operands: &[Constant],
) -> Option<Constant> {
    let (ty, modes) = (function.result_type(inst), globals.float_modes());
    let name = SpirvNames::Glsl.name(glsl_number(function, globals, inst)?)?;
    let fits =
        |operand: &Constant| (operand.ty().lanes(), operand.ty().bits()) == (ty.lanes(), ty.bits());
    if !operands.iter().all(fits) || modes.flushes_denormals(ty) {
        return None;
    }
    let lanes = (0..ty.lanes()).map(|position| {
        let bits: SmallVec<[u64; 3]> =
            operands.iter().map(|operand| operand.lanes()[position]).collect();
        lane(name, ty, &bits)
    });
    Some(Constant::new(ty, lanes.collect::<Option<SmallVec<[u64; 4]>>>()?))
}

/// Which function of `GLSL.std.450` `inst` is.
pub(crate) fn glsl_number(function: &Function, globals: &Globals, inst: Inst) -> Option<u32> {
    function.carried_opcode(inst).filter(|&opcode| opcode == op::EXT_INST)?;
    let mut args = function.carried_args(inst);
    let (Arg::Global(set), Arg::Word(number)) = (args.next()?, args.next()?) else { return None };
    let GlobalDef::Carried(_, import) = globals.get(set)? else { return None };
    matches!(import.args(), [Arg::Text(name)] if &**name == "GLSL.std.450").then_some(number)
}

fn lane(name: &str, ty: Type, operands: &[u64]) -> Option<u64> {
    if operands.iter().any(|&bits| eval::to_f64(ty, bits).is_some_and(f64::is_nan)) {
        return None;
    }
    let order = if name.starts_with('S') { Op::ILt } else { Op::ULt };
    let less = |a: u64, b: u64| match eval::to_f64(ty, a).zip(eval::to_f64(ty, b)) {
        // Here -0 is less than +0, which it is not for `flt`.
        Some((a, b)) => Some(a.total_cmp(&b).is_lt()),
        None => Some(eval::lane(order, Type::BOOL, ty, &[a, b])? == 1),
    };
    let min = |a: u64, b: u64| Some(if less(b, a)? { b } else { a });
    let max = |a: u64, b: u64| Some(if less(a, b)? { b } else { a });
    let float =
        |bits: u64, apply: fn(f64) -> f64| eval::from_f64(ty, apply(eval::to_f64(ty, bits)?));
    match (name, operands) {
        ("FMin" | "SMin" | "UMin", &[a, b]) => min(a, b),
        ("FMax" | "SMax" | "UMax", &[a, b]) => max(a, b),
        ("FClamp" | "SClamp" | "UClamp", &[x, low, high]) if !less(high, low)? => {
            min(max(x, low)?, high)
        }
        ("SAbs", &[x]) => max(x, eval::lane(Op::INeg, ty, ty, &[x])?),
        ("FAbs", &[x]) => float(x, f64::abs),
        ("Floor", &[x]) => float(x, f64::floor),
        ("Ceil", &[x]) => float(x, f64::ceil),
        ("Trunc", &[x]) => float(x, f64::trunc),
        ("RoundEven", &[x]) => float(x, f64::round_ties_even),
        _ => None,
    }
}
