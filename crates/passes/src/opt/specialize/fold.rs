//! The value of an `OpSpecConstantComposite` or an `OpSpecConstantOp`.
//!
//! The verifier does not know the types of their operands, so every step here checks them.

use super::carried;
use crate::opt::const_fold::evaluate;
use phiweb_ir::numbers::{arithmetic, op};
use phiweb_ir::{Arg, Constant, Global, GlobalDef, Globals, Op, Type, TypeDef};

pub(super) fn fold(globals: &Globals, def: &GlobalDef) -> Option<GlobalDef> {
    let &GlobalDef::Carried(Some(ty), ref spec) = def else { return None };
    let folded = match (spec.opcode(), spec.args()) {
        (op::SPEC_CONSTANT_COMPOSITE, parts) => {
            composite(globals, ty, parts.iter().map(Arg::global).collect::<Option<_>>()?)
        }
        (op::SPEC_CONSTANT_OP, [Arg::Word(opcode), args @ ..]) => {
            let operands: Vec<Global> = args.iter().map_while(Arg::global).collect();
            let literal = |arg: &Arg| if let Arg::Word(word) = *arg { Some(word) } else { None };
            let literals: Vec<u32> =
                args[operands.len()..].iter().map(literal).collect::<Option<_>>()?;
            operation(globals, u16::try_from(*opcode).ok()?, ty, &operands, &literals)
        }
        _ => None,
    }?;
    let may_exist = !ty.is_numeric() || globals.allows_phi(ty);
    (folded.value_type() == Some(ty) && may_exist).then_some(folded)
}

fn is_final(def: &GlobalDef) -> bool {
    matches!(
        def,
        GlobalDef::Constant(_)
            | GlobalDef::Composite(..)
            | GlobalDef::Null(_)
            | GlobalDef::Undef(_)
    )
}

fn final_def(globals: &Globals, global: Global) -> Option<GlobalDef> {
    globals.get(global).filter(|def| is_final(def)).cloned()
}

fn composite(globals: &Globals, ty: Type, parts: Vec<Global>) -> Option<GlobalDef> {
    let defs: Vec<&GlobalDef> = parts
        .iter()
        .map(|&part| globals.get(part).filter(|def| is_final(def)))
        .collect::<Option<_>>()?;
    if matches!(globals.type_def(ty), Some(TypeDef::Carried(_))) {
        return Some(carried(
            ty,
            op::CONSTANT_COMPOSITE,
            parts.into_iter().map(Arg::Global).collect(),
        ));
    }
    let fits = |(def, index): (&&GlobalDef, u64)| def.value_type() == globals.part_type(ty, index);
    if globals.part_count(ty)? != parts.len() as u64 || !defs.iter().zip(0..).all(fits) {
        return None;
    }
    if !ty.is_numeric() {
        return Some(GlobalDef::Composite(ty, parts));
    }
    let lanes = parts.iter().map(|&part| Some(number(globals, part)?.lanes()[0]));
    Some(GlobalDef::Constant(Constant::new(ty, lanes.collect::<Option<Vec<_>>>()?)))
}

/// A final scalar or vector. Zero stands for an undefined one.
fn number(globals: &Globals, global: Global) -> Option<Constant> {
    match *globals.get(global)? {
        GlobalDef::Undef(ty) if ty.is_numeric() => Some(Constant::splat(ty, 0)),
        _ => globals.constant(global),
    }
}

fn operation(
    globals: &Globals,
    opcode: u16,
    ty: Type,
    operands: &[Global],
    literals: &[u32],
) -> Option<GlobalDef> {
    match (opcode, operands, literals) {
        (op::COMPOSITE_EXTRACT, &[whole], path) => extract(globals, ty, whole, path),
        (op::COMPOSITE_INSERT, &[part, whole], &[index]) => {
            insert(globals, part, whole, index as usize)
        }
        (op::VECTOR_SHUFFLE, &[first, second], picks)
            if ty.is_numeric() && picks.len() == ty.lanes() =>
        {
            let lanes =
                [number(globals, first)?.lanes(), number(globals, second)?.lanes()].concat();
            // The greatest index picks an undefined lane.
            let pick = |&index: &u32| {
                lanes.get(index as usize).copied().or((index == u32::MAX).then_some(0))
            };
            Some(GlobalDef::Constant(Constant::new(
                ty,
                picks.iter().map(pick).collect::<Option<Vec<_>>>()?,
            )))
        }
        (op::SELECT, &[condition, then, otherwise], [])
            if number(globals, condition)?.ty() == Type::BOOL =>
        {
            final_def(
                globals,
                if number(globals, condition)?.lanes() == [0] { otherwise } else { then },
            )
        }
        (_, _, []) => {
            let operands: Vec<Constant> =
                operands.iter().map(|&operand| number(globals, operand)).collect::<Option<_>>()?;
            let operation = match opcode {
                op::SELECT => Op::Select,
                op::BITCAST if operands.first()?.ty().bits() == ty.bits() => Op::Bitcast,
                _ => arithmetic::operation(opcode)?.0,
            };
            evaluate(globals.float_modes(), operation, ty, &operands).map(GlobalDef::Constant)
        }
        _ => None,
    }
}

/// The composites on the way need not be final, as long as the part is.
fn extract(globals: &Globals, ty: Type, mut whole: Global, mut path: &[u32]) -> Option<GlobalDef> {
    while let Some(index) = path.split_off_first().map(|&index| index as usize) {
        whole = match globals.get(whole)? {
            GlobalDef::Composite(_, parts) => *parts.get(index)?,
            GlobalDef::Carried(_, it) if it.opcode() == op::SPEC_CONSTANT_COMPOSITE => {
                it.args().get(index)?.global()?
            }
            GlobalDef::Constant(vector) if path.is_empty() => {
                let lane = Constant::splat(vector.ty().lane_type(), *vector.lanes().get(index)?);
                return Some(GlobalDef::Constant(lane));
            }
            GlobalDef::Null(_) if ty.is_numeric() => {
                return Some(GlobalDef::Constant(Constant::splat(ty, 0)));
            }
            GlobalDef::Null(_) if ty != Type::VOID => return Some(GlobalDef::Null(ty)),
            _ => return None,
        };
    }
    final_def(globals, whole)
}

fn insert(globals: &Globals, part: Global, whole: Global, index: usize) -> Option<GlobalDef> {
    if let Some(GlobalDef::Composite(ty, parts)) = globals.get(whole) {
        let mut parts = parts.clone();
        *parts.get_mut(index)? = part;
        return composite(globals, *ty, parts);
    }
    let vector = number(globals, whole)?;
    let mut lanes = vector.lanes().to_vec();
    *lanes.get_mut(index)? = number(globals, part)?.lanes()[0];
    Some(GlobalDef::Constant(Constant::new(vector.ty(), lanes)))
}
