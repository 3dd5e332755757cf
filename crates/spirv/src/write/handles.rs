//! Loads of images and samplers, and `OpSampledImage`, which must be in the block that uses them.

use super::body::Body;
use super::operands::{Nature, Written};
use crate::grammar::op;
use phiweb_ir::{Arg, Flags, Inst, Op, StorageClass, Type, TypeDef};

impl Body<'_, '_> {
    /// Whether `inst` makes an image or sampler, and can be repeated wherever its result is used.
    #[inline(always)]
    pub fn makes_handle(&self, inst: Inst) -> bool {
        !self.function.result_type(inst).is_numeric() && self.is_repeatable_handle(inst)
    }

    fn is_repeatable_handle(&self, inst: Inst) -> bool {
        let (function, globals) = (self.function, self.writer.globals);
        let Some(TypeDef::Carried(def)) = globals.type_def(function.result_type(inst)) else {
            return false;
        };
        let operands = function.operands(inst);
        let is_repeatable = match function.op(inst) {
            Op::Load => self.is_resource_pointer(function.type_of(operands[0])),
            // A load through an untyped pointer.
            Op::Carried if function.carried_opcode(inst) == Some(op::LOAD) => {
                operands.first().is_some_and(|&it| self.is_resource_pointer(function.type_of(it)))
                    && operands.iter().all(|&it| !self.is_handle_type(function.type_of(it)))
            }
            // Without this test of its operands, handles could nest without limit.
            Op::Carried => {
                function.carried_opcode(inst) == Some(op::SAMPLED_IMAGE)
                    && def.opcode() == op::TYPE_SAMPLED_IMAGE
                    && !operands.iter().any(|&it| self.is_sampled_image(function.type_of(it)))
            }
            // The copy that carries `NonUniform`. Copies of copies could nest without limit.
            Op::Mov => {
                function.flags(inst).contains(Flags::NON_UNIFORM)
                    && operands[0].value().map(Inst::defining).is_some_and(|source| {
                        function.op(source) != Op::Mov
                            && self.scratch.values[source].nature == Nature::Handle(source)
                    })
            }
            _ => false,
        };
        is_repeatable
            && self.is_handle_type(function.result_type(inst))
            && function.destination(inst).is_none()
            && operands.iter().all(|operand| operand.value().is_some())
    }

    /// Whether `ty` points to bound resources, which no instruction can change.
    fn is_resource_pointer(&self, ty: Type) -> bool {
        match self.writer.globals.type_def(ty) {
            Some(TypeDef::Pointer(class, _)) => *class == StorageClass::UNIFORM_CONSTANT,
            Some(TypeDef::Carried(def)) => {
                def.opcode() == op::TYPE_UNTYPED_POINTER_KHR
                    && def.args() == [Arg::Word(StorageClass::UNIFORM_CONSTANT.number())]
            }
            _ => false,
        }
    }

    fn is_handle_type(&self, ty: Type) -> bool {
        matches!(
            self.writer.globals.type_def(ty),
            Some(TypeDef::Carried(def)) if (op::TYPE_IMAGE..=op::TYPE_SAMPLED_IMAGE).contains(&def.opcode())
        )
    }

    fn is_sampled_image(&self, ty: Type) -> bool {
        let def = self.writer.globals.type_def(ty);
        matches!(def, Some(TypeDef::Carried(def)) if def.opcode() == op::TYPE_SAMPLED_IMAGE)
    }

    /// Writes a handle where it stands, unless only other blocks use it.
    pub fn define_handle(&mut self, inst: Inst) {
        let function = self.function;
        let mut users = function.uses(inst.value()).peekable();
        if users.peek().is_none()
            || users.any(|(user, _)| function.block_of(user) == Some(self.block))
        {
            self.locate(inst);
            self.handle(inst);
        }
        self.scratch.values[inst] = Written { id: 0, home: 0, nature: Nature::Handle(inst) };
    }

    /// This block's copy of a handle.
    pub fn handle(&mut self, inst: Inst) -> Written {
        match self.scratch.handles.get(&inst) {
            Some(&(block, copy)) if block == self.block => copy,
            _ => {
                let function = self.function;
                let copy = match function.op(inst) {
                    Op::Mov => {
                        let source = self.id(function.operands(inst)[0]);
                        self.emit(op::COPY_OBJECT, function.result_type(inst), &[source])
                    }
                    Op::Load => self.load_from_memory(inst),
                    _ => self.carried(inst),
                };
                self.annotate(inst, copy.id);
                self.latest = 0;
                self.scratch.handles.insert(inst, (self.block, copy));
                copy
            }
        }
    }
}
