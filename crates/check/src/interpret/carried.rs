//! The few carried SPIR-V instructions that mean something to one invocation: atomics and barriers.

use super::arithmetic::Arithmetic;
use super::data::Data;
use super::lanes::Lanes;
use super::machine::Machine;
use super::outcome::{Step, Stop};
use phiweb_ir::{Constant, Flags, Inst, Op, Operand, SpirvNames, Type};

impl Machine<'_, '_> {
    pub(super) fn run_carried(&mut self, inst: Inst) -> Step<Option<Data>> {
        let function = self.frame.function;
        let opcode = function.carried(inst).map_or(0, |carried| carried.opcode());
        let name = SpirvNames::Opcode.name(opcode.into()).unwrap_or("this instruction");
        let unsupported = || Stop::unsupported(format!("the interpreter cannot run {name}"));
        let result_type = function.result_type(inst);
        if matches!(name, "OpControlBarrier" | "OpMemoryBarrier") && result_type == Type::VOID {
            return Ok(None);
        }
        let (Some(atomic), &[pointer, _scope, _semantics, ref rest @ ..]) =
            (name.strip_prefix("OpAtomic"), function.operands(inst))
        else {
            return Err(unsupported());
        };
        // The verifier does not know a carried instruction's types.
        let ty = self.pointee(function.type_of(pointer))?;
        let gives = if atomic == "Store" { Type::VOID } else { ty };
        let is_well_typed = ty.is_int()
            && result_type == gives
            && rest.iter().rev().take(2).all(|&given| function.type_of(given) == ty);
        if !is_well_typed {
            return Err(unsupported());
        }
        let old = self.load(pointer)?;
        if atomic != "Load" {
            let held = old.lanes().copied().unwrap_or(Lanes::undefined(ty));
            let new = self.updated(atomic, held, rest).ok_or_else(unsupported)?;
            self.store(pointer, new.into())?;
        }
        Ok((gives != Type::VOID).then_some(old))
    }

    /// What memory holds after the atomic operation with this name.
    pub(super) fn updated(&self, atomic: &str, old: Lanes, operands: &[Operand]) -> Option<Lanes> {
        let ty = old.ty();
        let given = match (atomic, operands) {
            ("IIncrement" | "IDecrement", []) => Constant::splat(ty, 1).into(),
            ("CompareExchange", &[.., given, _]) | (_, &[given]) => self.read_lanes(given),
            _ => return None,
        };
        let apply = |op: Op, ty: Type, operands: &[Lanes]| {
            Arithmetic { op, ty, flags: Flags::empty(), portable_floats: false }
                .apply(operands)
                .ok()
        };
        let combine = |op: Op| apply(op, ty, &[old, given]);
        let keep_if = |op: Op| {
            let keeps = apply(op, Type::BOOL.with_lanes(ty.lanes()), &[old, given])?;
            apply(Op::Select, ty, &[keeps, old, given])
        };
        match atomic {
            "Store" | "Exchange" => Some(given),
            "IAdd" | "IIncrement" => combine(Op::IAdd),
            "ISub" | "IDecrement" => combine(Op::ISub),
            "And" => combine(Op::IAnd),
            "Or" => combine(Op::IOr),
            "Xor" => combine(Op::IXor),
            "CompareExchange" => {
                let expected = self.read_lanes(*operands.last()?);
                let matches = apply(Op::IEq, Type::BOOL.with_lanes(ty.lanes()), &[old, expected])?;
                apply(Op::Select, ty, &[matches, given, old])
            }
            "SMin" => keep_if(Op::ILt),
            "UMin" => keep_if(Op::ULt),
            "SMax" => keep_if(Op::IGt),
            "UMax" => keep_if(Op::UGt),
            _ => None,
        }
    }
}
