//! A short cut for the instructions that make up most of any function. It writes what the general
//! path would, with words on the stack, and leaves every unusual case to that path.

use super::body::Body;
use super::operands::Written;
use crate::arithmetic;
use crate::grammar::op;
use phiweb_ir::{Block, Inst, Op, Operand};

impl Body<'_, '_> {
    /// Returns whether it wrote the instruction.
    #[inline(always)]
    pub fn write_common(&mut self, inst: Inst) -> bool {
        let function = self.function;
        let (op, ty) = (function.op(inst), function.result_type(inst));
        let is_value = function.result(inst).is_some();
        match (op, function.operands(inst)) {
            (Op::Const | Op::Variable, []) => is_value,
            (Op::Store, &[pointer, value]) if function.words(inst).is_empty() => {
                self.locate(inst);
                let words = [3 << 16 | u32::from(op::STORE), self.id(pointer), self.id(value)];
                self.code().words.extend_from_slice(&words);
                true
            }
            (Op::Load, &[pointer])
                if is_value && ty.is_numeric() && function.words(inst).is_empty() =>
            {
                self.define(inst, op::LOAD, [pointer]);
                true
            }
            (Op::Jump, []) if function.merge(self.block).is_none() => {
                self.locate(inst);
                self.scratch.blocks[self.block].end = self.code().words.len();
                let words = [2 << 16 | u32::from(op::BRANCH), self.label(function.words(inst)[0])];
                self.code().words.extend_from_slice(&words);
                true
            }
            (Op::Branch, &[condition])
                if let &[then, otherwise] = function.words(inst)
                    && then != otherwise =>
            {
                self.locate(inst);
                let head = 4 << 16 | u32::from(op::BRANCH_CONDITIONAL);
                let words = [head, self.id(condition), self.label(then), self.label(otherwise)];
                self.scratch.blocks[self.block].end = self.code().words.len();
                self.write_merge(op::BRANCH_CONDITIONAL);
                self.code().words.extend_from_slice(&words);
                true
            }
            (_, &[left, right])
                if is_value
                    && left.swizzle().is_whole()
                    && right.swizzle().is_whole()
                    && let Some(opcode) = arithmetic::opcode(op, false)
                    && arithmetic::binary(opcode).is_some()
                    && !function.type_of(left).is_bool() =>
            {
                self.define(inst, opcode, [left, right]);
                true
            }
            _ => false,
        }
    }

    #[inline(always)]
    fn label(&self, block: u32) -> u32 {
        self.scratch.blocks[Block::from_raw(block)].label
    }

    #[inline(always)]
    fn define<const N: usize>(&mut self, inst: Inst, opcode: u16, operands: [Operand; N]) {
        self.locate(inst);
        let mut words = [(3 + N as u32) << 16 | u32::from(opcode); 5];
        for (word, operand) in words[3..].iter_mut().zip(operands) {
            *word = self.id(operand);
        }
        words[1] = self.writer.type_id(self.function.result_type(inst));
        words[2] = self.writer.fresh_id();
        self.code().words.extend_from_slice(&words[..3 + N]);
        self.scratch.values[inst] = Written::computed(words[2], self.code().words.len());
        self.annotate(inst, words[2]);
    }
}
