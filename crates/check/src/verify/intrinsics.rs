//! The back-end intrinsics.

use super::{Body, Rule};
use phiweb_ir::{Inst, Op, Type};

fn is_word(ty: Type) -> bool {
    ty.is_int() && ty.bits() == 32 && ty.lanes() == 1
}

impl Body<'_> {
    pub(super) fn check_intrinsic(self, inst: Inst) -> Rule {
        let function = self.function;
        let (op, operands) = (function.op(inst), function.operands(inst));
        self.check_word_count(
            inst,
            if matches!(op, Op::StoreOutput | Op::AtomicCounter) { 2 } else { 1 },
        )?;
        let offset = operands.first().map(|&offset| function.type_of(offset));
        require!(offset.is_none_or(is_word), "the offset must be one integer of 32 bits");
        match op {
            Op::StoreOutput => {
                let [_, stored] = self.operand_types(inst)?;
                let fits =
                    stored.is_numeric() && function.words(inst)[1] as usize <= 4 - stored.lanes();
                require!(fits, "the value must be a scalar or vector that ends by the fourth lane");
                return Ok(());
            }
            Op::AtomicCounter => {
                self.check_operand_count(inst, operands.len().clamp(1, 3))?;
                let mut types = operands.iter().map(|&operand| function.type_of(operand));
                require!(
                    is_word(function.result_type(inst)) && types.all(is_word),
                    "a counter is one integer of 32 bits"
                );
            }
            Op::SystemValue => self.check_operand_count(inst, operands.len().min(1))?,
            _ => self.check_operand_count(inst, 1)?,
        }
        self.numeric_result(inst).map(drop)
    }
}
