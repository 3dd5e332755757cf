//! Choosing what an instruction reads and writes.

use super::body::Body;
use crate::Features;
use phiweb_ir::{
    Constant, Destination, Flags, Index, Instruction, Mask, Op, Operand, Register, Swizzle, Type,
    Value,
};

impl Body<'_, '_> {
    /// An instruction that defines a value, which later code may read too.
    pub(super) fn value(&mut self, op: Op, ty: Type, operands: &[Operand]) -> Operand {
        let value = self.build().op(op, ty, operands);
        self.scope.values.push(value);
        value.into()
    }

    /// An instruction that defines a value or writes a register.
    pub(super) fn define(&mut self, op: Op, ty: Type, operands: &[Operand], words: &[u32]) {
        let destination = self.generator.random.percent(55).then(|| self.destination(op, ty));
        let instruction = Instruction::new(op, ty, operands).words(words).flags(self.flags(op));
        let inst = self.build().insert(instruction.writing(destination.flatten()));
        self.scope.values.extend(self.function.result(inst));
    }

    fn flags(&mut self, op: Op) -> Flags {
        let (flag, chance) = match op {
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FNeg | Op::Dot => (Flags::EXACT, 35),
            Op::IAdd | Op::ISub | Op::IMul | Op::IShl => {
                (self.generator.random.one_of([Flags::NO_SIGNED_WRAP, Flags::NO_UNSIGNED_WRAP]), 15)
            }
            _ => (Flags::RELAXED, if op.follows_mask() { 5 } else { 0 }),
        };
        if self.generator.sometimes(Features::FLAGS, chance) { flag } else { Flags::empty() }
    }

    pub(super) fn values_where(&self, wanted: impl Fn(Type) -> bool) -> Vec<Value> {
        let values = self.scope.values.iter().copied();
        values.filter(|&value| wanted(self.function.type_of(value))).collect()
    }

    fn register_where(&mut self, wanted: impl Fn(Type) -> bool) -> Option<Register> {
        let registers = self.registers.iter().copied();
        let registers = registers.filter(|&register| wanted(self.function.register_type(register)));
        self.generator.random.pick(&registers.collect::<Vec<_>>())
    }

    pub(super) fn scalar_where(&mut self, wanted: impl Fn(Type) -> bool) -> Option<Type> {
        let scalars = self.generator.scalars.iter().copied().filter(|&ty| wanted(ty));
        self.generator.random.pick(&scalars.collect::<Vec<_>>())
    }

    /// The register, or one of its elements. This inserts no instruction.
    pub(super) fn place(&mut self, register: Register) -> Destination {
        let Some(length) = self.function.array_length(register) else { return register.into() };
        let index = match self.existing_index().filter(|_| self.generator.random.percent(60)) {
            Some(index) => Index::Dynamic(index),
            None => Index::Number(self.generator.random.below(length as usize) as u32),
        };
        Destination::element(register, index)
    }

    /// Where `op` could put a `ty`. This inserts no instruction.
    pub(super) fn destination(&mut self, op: Op, ty: Type) -> Option<Destination> {
        let holds = |held: Type| {
            held == ty
                || op.follows_mask()
                    && held.lane_type() == ty.lane_type()
                    && held.lanes() > ty.lanes()
        };
        let register = self.register_where(holds)?;
        let (place, held) = (self.place(register), self.function.register_type(register));
        if held == ty && (ty.lanes() == 1 || self.generator.random.percent(60)) {
            return Some(place);
        }
        let masks = (1..1 << held.lanes())
            .filter(|bits: &u8| !op.follows_mask() || bits.count_ones() as usize == ty.lanes());
        let bits = self.generator.random.pick(&masks.collect::<Vec<_>>())?;
        Some(place.masked(Mask::from_bits(bits)?))
    }

    /// Something of type `ty`: mostly what is already there.
    pub(super) fn operand(&mut self, ty: Type) -> Operand {
        if self.generator.globals.pointer(ty).is_some() {
            return self.pointer_of_type(ty);
        }
        if self.generator.sometimes(Features::UNDEFINED, 2) {
            return self.value(Op::Undef, ty, &[]);
        }
        if self.generator.random.percent(14) {
            return self.constant(ty);
        }
        let serves = |held: Type| held.lane_type() == ty.lane_type();
        let values = self.values_where(serves);
        let value = self.generator.random.recent(&values);
        let whole = match (self.register_where(serves), value) {
            (Some(register), None) => self.place(register).operand(),
            (Some(register), _) if self.generator.random.percent(50) => {
                self.place(register).operand()
            }
            (_, Some(value)) => value.into(),
            (None, None) => return self.first_of_type(ty),
        };
        let held = self.function.type_of(whole);
        if held == ty && !(ty.is_numeric() && self.generator.sometimes(Features::VECTORS, 15)) {
            return whole;
        }
        let lanes = (0..ty.lanes()).map(|_| self.generator.random.below(held.lanes()));
        whole.with_swizzle(Swizzle::new(lanes))
    }

    pub(super) fn constant(&mut self, ty: Type) -> Operand {
        let value = if ty.is_numeric() {
            let constant = self.generator.random.constant(ty);
            self.build().constant(constant)
        } else {
            let global = self.generator.global_constant(ty);
            self.build().global(global, ty)
        };
        // At the far end of the scope, so that constants do not crowd out what was computed.
        self.scope.values.insert(0, value);
        value.into()
    }

    /// Derives a type that nothing has yet from the integers, so that it depends on the input.
    fn first_of_type(&mut self, ty: Type) -> Operand {
        if ty.is_bool() {
            self.comparison(ty.lanes())
        } else if ty.is_numeric() {
            let source = self.operand(Type::I32.with_lanes(ty.lanes()));
            let op = match ty.bits() {
                _ if ty.is_float() => Op::IToF,
                32 => Op::Bitcast,
                _ => Op::IToI,
            };
            self.value(op, ty, &[source])
        } else {
            let parts = self.parts(ty);
            self.value(Op::Construct, ty, &parts)
        }
    }

    pub(super) fn parts(&mut self, ty: Type) -> Vec<Operand> {
        self.generator.part_types(ty).into_iter().map(|part| self.operand(part)).collect()
    }

    pub(super) fn comparison(&mut self, lanes: usize) -> Operand {
        let operands = [(); 2].map(|()| self.operand(Type::I32.with_lanes(lanes)));
        let op = self.generator.random.one_of([Op::ILt, Op::ILt, Op::ILt, Op::INe, Op::IEq]);
        self.value(op, Type::BOOL.with_lanes(lanes), &operands)
    }

    fn existing_index(&mut self) -> Option<Operand> {
        let register = self.index_register.filter(|_| self.generator.random.percent(40));
        let value = self.generator.random.recent(&self.scope.indices);
        register.map(Operand::from).or(value.map(Operand::from))
    }

    /// A value that is 0 or 1.
    pub(super) fn new_index(&mut self) -> Operand {
        let operands = [self.operand(Type::I32), self.build().constant(1).into()];
        let index = self.build().op(Op::IAnd, Type::I32, &operands);
        self.scope.indices.push(index);
        index.into()
    }

    /// A value or register that is 0 or 1.
    pub(super) fn dynamic_index(&mut self) -> Operand {
        let existing = self.existing_index().filter(|_| self.generator.random.percent(60));
        existing.unwrap_or_else(|| self.new_index())
    }

    /// An index into `count` parts, which are at least two.
    pub(super) fn index(&mut self, count: usize) -> Operand {
        if self.generator.sometimes(Features::UNDEFINED, 3) {
            self.literal_index(count)
        } else if self.generator.sometimes(Features::UNDEFINED | Features::DYNAMIC_INDICES, 4) {
            self.operand(Type::I32)
        } else if self.generator.sometimes(Features::DYNAMIC_INDICES, 35) {
            self.dynamic_index()
        } else {
            let position = self.generator.random.below(count);
            self.literal_index(position)
        }
    }

    pub(super) fn literal_index(&mut self, position: usize) -> Operand {
        let ty = self.scalar_where(Type::is_int).unwrap_or(Type::I32);
        self.build().constant(Constant::splat(ty, position as u64)).into()
    }
}
