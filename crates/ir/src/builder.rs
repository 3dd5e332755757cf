//! Inserting instructions one after another.

use crate::{
    Block, Carried, Constant, Cursor, Destination, Flags, Function, Global, Inst, Instruction,
    Location, Op, Operand, Type, Value,
};
use smallvec::SmallVec;

/// Inserts instructions at a cursor, each after the last. They take the source location of the
/// instruction that the cursor names.
#[derive(Debug)]
pub struct Builder<'f> {
    function: &'f mut Function,
    cursor: Cursor,
    location: Option<Location>,
    flags: Flags,
}

impl<'f> Builder<'f> {
    /// A builder that starts at `cursor`.
    #[inline]
    pub fn new(function: &'f mut Function, cursor: Cursor) -> Self {
        let location = match cursor {
            Cursor::Before(inst) | Cursor::After(inst) => function.location(inst),
            _ => None,
        };
        Self { function, cursor, location, flags: Flags::empty() }
    }

    /// Adds `flags` to all that it builds.
    #[must_use]
    pub fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    /// The function being edited.
    pub fn function(&mut self) -> &mut Function {
        self.function
    }

    /// Goes on at `cursor`.
    pub fn move_to(&mut self, cursor: Cursor) {
        self.cursor = cursor;
    }

    /// Any instruction.
    #[inline]
    pub fn insert(&mut self, instruction: Instruction<'_>) -> Inst {
        let inst =
            self.function.insert(self.cursor, instruction.flags(instruction.flags | self.flags));
        if self.location.is_some() {
            self.function.set_location(inst, self.location);
        }
        self.cursor = Cursor::After(inst);
        inst
    }

    /// An operation that has no words.
    #[inline]
    pub fn op(&mut self, op: Op, ty: Type, operands: &[Operand]) -> Value {
        self.insert(Instruction::new(op, ty, operands)).value()
    }

    /// A numeric constant.
    pub fn constant(&mut self, constant: impl Into<Constant>) -> Value {
        let inst = self.undef(Type::VOID);
        self.function.replace_with_constant(Inst::defining(inst), constant.into());
        inst
    }

    /// An undefined value.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.op(Op::Undef, ty, &[])
    }

    /// The value of `global`, which has type `ty`.
    pub fn global(&mut self, global: Global, ty: Type) -> Value {
        self.insert(Instruction::new(Op::Global, ty, &[]).words(&[global.raw()])).value()
    }

    /// A copy, as a new value.
    pub fn mov(&mut self, source: impl Into<Operand>) -> Value {
        let source = source.into();
        self.op(Op::Mov, self.function.type_of(source), &[source])
    }

    /// A copy into a register.
    #[inline]
    pub fn assign(
        &mut self,
        destination: impl Into<Destination>,
        source: impl Into<Operand>,
    ) -> Inst {
        let source = source.into();
        let ty = self.function.type_of(source);
        self.insert(Instruction::new(Op::Mov, ty, &[source]).writing(destination.into()))
    }

    /// The lanes of `parts`, joined.
    ///
    /// # Panics
    /// Unless they come to between one and four.
    pub fn vec(&mut self, parts: &[Operand]) -> Value {
        let lanes = parts.iter().map(|&part| self.function.type_of(part).lanes()).sum();
        self.op(Op::Vec, self.function.type_of(parts[0]).with_lanes(lanes), parts)
    }

    /// A phi, with a source for each distinct predecessor.
    pub fn phi(&mut self, ty: Type, sources: impl IntoIterator<Item = (Block, Operand)>) -> Value {
        let phi = self.op(Op::Phi, ty, &[]);
        self.function.set_phi_sources(Inst::defining(phi), sources);
        phi
    }

    /// A call of `callee`, which returns `ty`.
    pub fn call(&mut self, callee: Global, ty: Type, arguments: &[Operand]) -> Inst {
        self.insert(Instruction::new(Op::Call, ty, arguments).words(&[callee.raw()]))
    }

    /// An instruction of one of the carrying operations, with an operand for each `Arg::Operand`.
    pub fn carried(&mut self, op: Op, ty: Type, carried: &Carried, operands: &[Operand]) -> Inst {
        self.insert(Instruction::new(op, ty, operands).words(&carried.to_words()))
    }

    /// `jump target`
    pub fn jump(&mut self, target: Block) -> Inst {
        self.insert(Instruction::new(Op::Jump, Type::VOID, &[]).words(&[target.raw()]))
    }

    /// `br condition, then, otherwise`
    pub fn branch(&mut self, condition: impl Into<Operand>, then: Block, otherwise: Block) -> Inst {
        let targets = [then.raw(), otherwise.raw()];
        self.insert(Instruction::new(Op::Branch, Type::VOID, &[condition.into()]).words(&targets))
    }

    /// `switch selector, default, cases`. A literal holds the selector's bits, zero-extended.
    pub fn switch(
        &mut self,
        selector: impl Into<Operand>,
        default: Block,
        cases: &[(u64, Block)],
    ) -> Inst {
        let mut words: SmallVec<[u32; 16]> = SmallVec::new();
        words.push(default.raw());
        words.extend(cases.iter().map(|(_, target)| target.raw()));
        words.extend(
            cases.iter().flat_map(|&(literal, _)| [literal as u32, (literal >> 32) as u32]),
        );
        self.insert(Instruction::new(Op::Switch, Type::VOID, &[selector.into()]).words(&words))
    }

    /// `ret`, with or without a result.
    pub fn ret(&mut self, result: Option<Operand>) -> Inst {
        self.insert(Instruction::new(Op::Return, Type::VOID, result.as_slice()))
    }

    /// `unreachable`
    pub fn unreachable(&mut self) -> Inst {
        self.insert(Instruction::new(Op::Unreachable, Type::VOID, &[]))
    }
}
