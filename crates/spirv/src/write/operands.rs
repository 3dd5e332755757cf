//! Turns operands into ids, and writes registers.

use super::body::Body;
use super::lanes::{Lane, Lanes};
use super::on_demand::unsigned;
use crate::grammar::op;
use crate::numbers::decoration;
use phiweb_ir::{
    Constant, Destination, Flags, GlobalDef, Index, Inst, Mask, Op, Operand, Register, Source,
    Swizzle, Type,
};

/// A value as SPIR-V has it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Written {
    /// Zero for a constant or an undefined value: they are declared only if they are used whole.
    pub id: u32,
    /// The first position at which it can be read.
    pub home: u32,
    pub nature: Nature,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Nature {
    #[default]
    Unwritten,
    Computed,
    /// A local variable or a parameter.
    Variable,
    Undefined(Type),
    /// A number or vector, by its index among the function's constants.
    Constant(u32),
    /// A struct, array or matrix that is a module-level constant.
    Aggregate,
    /// An image or sampler that this instruction must make again in each block that uses it.
    Handle(Inst),
}

impl Written {
    #[inline]
    pub fn computed(id: u32, home: usize) -> Self {
        Self { id, home: home as u32, nature: Nature::Computed }
    }

    pub fn undefined(ty: Type) -> Self {
        Self { id: 0, home: 0, nature: Nature::Undefined(ty) }
    }

    pub fn is_constant(self) -> bool {
        matches!(self.nature, Nature::Constant(_) | Nature::Aggregate)
    }
}

impl Body<'_, '_> {
    pub fn constant(&mut self, constant: Constant) -> Written {
        self.scratch.constants.push(constant);
        Written {
            id: 0,
            home: 0,
            nature: Nature::Constant(self.scratch.constants.len() as u32 - 1),
        }
    }

    #[inline(always)]
    pub fn id(&mut self, operand: Operand) -> u32 {
        if let Some(value) = operand.whole_value()
            && let id @ 1.. = self.scratch.values[Inst::defining(value)].id
        {
            return id;
        }
        self.new_id(operand)
    }

    /// An access chain's index. The validator refuses a negative constant, even where it never runs.
    #[inline]
    pub fn index_id(&mut self, index: Operand) -> u32 {
        let written = self.operand(index);
        if let Nature::Constant(number) = written.nature
            && let constant = self.scratch.constants[number as usize]
            && constant.ty().is_int()
            && constant.signed(0) < 0
        {
            let bits = constant.lanes()[0];
            return self.writer.constant_id(Constant::splat(unsigned(constant.ty()), bits));
        }
        // `id` remembers a constant's id, but would load a register again.
        if index.whole_value().is_some() { self.id(index) } else { self.id_of(written) }
    }

    #[inline(never)]
    fn new_id(&mut self, operand: Operand) -> u32 {
        let Some(inst) = operand.whole_value().map(Inst::defining) else {
            let written = self.operand(operand);
            return self.id_of(written);
        };
        let written = self.value(inst);
        let id = self.id_of(written);
        if matches!(written.nature, Nature::Constant(_)) {
            self.scratch.values[inst].id = id;
        }
        id
    }

    #[inline]
    pub fn id_of(&mut self, written: Written) -> u32 {
        match written.nature {
            _ if written.id != 0 => written.id,
            Nature::Constant(index) => {
                self.writer.constant_id(self.scratch.constants[index as usize])
            }
            Nature::Undefined(ty) => self.writer.shared_value(op::UNDEF, ty, &[]),
            Nature::Handle(inst) => self.handle(inst).id,
            _ => 0,
        }
    }

    #[inline]
    fn value(&mut self, inst: Inst) -> Written {
        let written = self.scratch.values[inst];
        if written.nature != Nature::Unwritten {
            return written;
        }
        if !self.function.op(inst).is_leaf() {
            // Only unreachable code reads a value before it is defined.
            return Written::undefined(self.function.result_type(inst));
        }
        self.scratch.values[inst] = self.leaf(inst);
        self.scratch.values[inst]
    }

    /// What a `const`, `undef` or `global` gives.
    pub fn leaf(&mut self, inst: Inst) -> Written {
        let undefined = Written::undefined(self.function.result_type(inst));
        if self.function.op(inst) == Op::Const {
            return self.function.constant_of(inst).map_or(undefined, |it| self.constant(it));
        }
        let Some(global) = self.function.global_of(inst) else { return undefined };
        let nature = match self.writer.globals.get(global) {
            Some(&GlobalDef::Constant(constant)) => return self.constant(constant),
            Some(GlobalDef::Undef(_)) => return undefined,
            Some(GlobalDef::Composite(..) | GlobalDef::Null(_)) => Nature::Aggregate,
            _ => Nature::Computed,
        };
        self.writer.usage.note(self.function.global(), global);
        // Its home is the prologue, which is not known while the variables are written.
        Written { id: self.writer.global_id(global), home: 0, nature }
    }

    /// The operand's source, whole. A register is loaded.
    #[inline]
    pub fn source(&mut self, operand: Operand) -> Written {
        match operand.source() {
            Source::Value(value) => self.value(Inst::defining(value)),
            Source::Register(register) => {
                let pointer = self.pointer_for_reading(register, operand);
                let loaded = self.load(pointer, self.function.register_type(register));
                // The mark counts only on the id that an access uses.
                if self.function.register_flags(register).contains(Flags::NON_UNIFORM) {
                    self.writer.decorate(loaded.id, None, decoration::NON_UNIFORM, &[]);
                }
                if self.function.register_flags(register).contains(Flags::RELAXED)
                    && self.writer.is_shader()
                {
                    self.writer.decorate(loaded.id, None, decoration::RELAXED_PRECISION, &[]);
                }
                loaded
            }
        }
    }

    /// A load is no instruction's result, so it takes no instruction's name.
    fn load(&mut self, pointer: u32, ty: Type) -> Written {
        let held = self.writer.variable_type(ty);
        let mut loaded = self.emit_typed(op::LOAD, held, &[pointer]);
        if held != self.writer.type_id(ty) {
            loaded = self.emit(op::COPY_LOGICAL, ty, &[loaded.id]);
        }
        self.latest = 0;
        loaded
    }

    pub fn source_type(&self, operand: Operand) -> Type {
        self.function.type_of(operand.with_swizzle(Swizzle::WHOLE))
    }

    pub fn operand(&mut self, operand: Operand) -> Written {
        let source = self.source(operand);
        self.swizzled(source, self.source_type(operand), operand.swizzle())
    }

    /// The address of a register, or of the element that `place` names.
    pub fn register_pointer(&mut self, place: Operand) -> u32 {
        let Some(register) = place.register() else { return 0 };
        let index = match place.index() {
            None => return self.scratch.registers[register],
            Some(Index::Number(number)) => self.writer.constant_id(number.into()),
            Some(Index::Dynamic(index)) => self.index_id(index),
        };
        self.element_pointer(register, index)
    }

    /// Reading past the end of an array register gives any value, but loading there is undefined
    /// behaviour. So the index is taken modulo the length.
    fn pointer_for_reading(&mut self, register: Register, place: Operand) -> u32 {
        let (Some(Index::Dynamic(index)), Some(length)) =
            (place.index(), self.function.array_length(register))
        else {
            return self.register_pointer(place);
        };
        let in_range = self.index_modulo(index, length);
        self.element_pointer(register, in_range)
    }

    /// Unlike a comparison and a select, this reads the index once, and so holds for an undefined one too.
    pub fn index_modulo(&mut self, index: Operand, length: u32) -> u32 {
        let (written, ty) = (self.operand(index), self.function.type_of(index));
        match written.nature {
            Nature::Undefined(_) => self.writer.constant_id(0u32.into()),
            Nature::Constant(number) => {
                let bits = self.scratch.constants[number as usize].lanes()[0];
                self.writer.constant_id(((bits % u64::from(length)) as u32).into())
            }
            _ => {
                let word = match ty.bits() {
                    32 => self.cast(written, ty, Type::U32),
                    _ => self.emit(op::U_CONVERT, Type::U32, &[written.id]),
                };
                let operands = [word.id, self.writer.constant_id(length.into())];
                self.emit(op::U_MOD, Type::U32, &operands).id
            }
        }
    }

    fn element_pointer(&mut self, register: Register, index: u32) -> u32 {
        let variable = self.scratch.registers[register];
        let element = self.writer.variable_type(self.function.register_type(register));
        let pointer = self.writer.local_pointer_type(element);
        self.emit_typed(op::ACCESS_CHAIN, pointer, &[variable, index]).id
    }

    /// Writes the result of `inst` through `pointer`, keeping the lanes outside the mask.
    pub fn store_result(&mut self, inst: Inst, to: Destination, pointer: u32, mut result: Written) {
        let ty = self.function.register_type(to.register());
        if let Some(mask) = to.mask().filter(|mask| mask.lanes().len() < ty.lanes()) {
            let picks =
                if self.function.op(inst).follows_mask() { Swizzle::WHOLE } else { mask.swizzle() };
            let new = self.lanes(result, self.function.result_type(inst), picks);
            result = self.merged(pointer, ty, mask, &new);
        }
        let (mut id, held) = (self.id_of(result), self.writer.variable_type(ty));
        if held != self.writer.type_id(ty) {
            id = self.emit_typed(op::COPY_LOGICAL, held, &[id]).id;
        }
        self.push(op::STORE, [pointer, id], &[]);
    }

    /// What `pointer` holds, with the lanes of `mask` replaced.
    pub fn merged(&mut self, pointer: u32, ty: Type, mask: Mask, new: &[Lane]) -> Written {
        let old = self.load(pointer, ty);
        let mut lanes: Lanes = self.lanes(old, ty, Swizzle::WHOLE);
        mask.lanes().zip(new).for_each(|(lane, &new)| lanes[lane] = new);
        self.compose(ty, &lanes)
    }
}
