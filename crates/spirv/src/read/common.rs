//! A short cut for the instructions that make up most of any function. It builds what the general
//! path would, with operands on the stack, and leaves every unusual case to that path.

use super::body::Body;
use super::ids::Def;
use super::raw::{Raw, Result};
use crate::arithmetic;
use crate::grammar::op;
use phiweb_ir::{Inst, Instruction, Op, Type};

impl Body<'_, '_> {
    /// Returns whether it read the instruction.
    #[inline(always)]
    pub fn read_common(&mut self, raw: Raw<'_>) -> Result<bool> {
        if !self.is_open || self.reader.has_exotic_types {
            return Ok(false);
        }
        match (raw.opcode, raw.operands) {
            (op::STORE, &[pointer, value]) => {
                let operands = [self.value(raw, pointer)?, self.value(raw, value)?];
                self.push(Instruction::new(Op::Store, Type::VOID, &operands));
                Ok(true)
            }
            (op::LOAD, &[ty, id, pointer]) => {
                let (ty, operands) = (self.reader.ty(raw, ty)?, [self.value(raw, pointer)?]);
                Ok(self.define(id, ty, Instruction::new(Op::Load, ty, &operands)))
            }
            (op::BRANCH, &[target]) => {
                let targets = [self.label(raw, target)?.raw()];
                self.push(Instruction::new(Op::Jump, Type::VOID, &[]).words(&targets));
                self.close_block();
                Ok(true)
            }
            (op::BRANCH_CONDITIONAL, &[condition, then, otherwise]) => {
                let operands = [self.value(raw, condition)?];
                let targets = [self.label(raw, then)?.raw(), self.label(raw, otherwise)?.raw()];
                self.push(Instruction::new(Op::Branch, Type::VOID, &operands).words(&targets));
                self.close_block();
                Ok(true)
            }
            (opcode, &[ty, id, left, right]) if let Some(op) = arithmetic::binary(opcode) => {
                let ty = self.reader.ty(raw, ty)?;
                let operands = [self.value(raw, left)?, self.value(raw, right)?];
                Ok(!self.function.type_of(operands[0]).is_bool()
                    && self.define(id, ty, Instruction::new(op, ty, &operands)))
            }
            _ => Ok(false),
        }
    }

    #[inline(always)]
    fn define(&mut self, id: u32, ty: Type, instruction: Instruction<'_>) -> bool {
        let is_usual = self.reader.ids.is_pending(id) && ty != Type::VOID;
        if is_usual {
            let inst = self.push(instruction);
            self.reader.ids.set(id, Def::Value(inst.value()));
        }
        is_usual
    }

    #[inline(always)]
    fn push(&mut self, instruction: Instruction<'_>) -> Inst {
        self.next_phi = None;
        let inst = self.function.append(self.block, instruction);
        if self.location.is_some() {
            self.function.set_location(inst, self.location);
        }
        inst
    }
}
