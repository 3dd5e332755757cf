//! The description of an instruction to create.

use crate::{Destination, Flags, Op, Operand, Type};

/// An instruction's contents, borrowed, for [`Function::insert`](crate::Function::insert),
/// [`Function::replace`](crate::Function::replace) and [`Builder::insert`](crate::Builder::insert).
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Instruction<'a> {
    pub(crate) op: Op,
    pub(crate) ty: Type,
    pub(crate) operands: &'a [Operand],
    pub(crate) words: &'a [u32],
    pub(crate) destination: Option<Destination>,
    pub(crate) flags: Flags,
}

impl<'a> Instruction<'a> {
    /// `op` on `operands`, giving `ty`: see [`Function::result_type`](crate::Function::result_type).
    #[inline]
    pub fn new(op: Op, ty: Type, operands: &'a [Operand]) -> Self {
        Self { op, ty, operands, words: &[], destination: None, flags: Flags::empty() }
    }

    /// With the literal words that the operation asks for.
    #[inline]
    pub fn words(self, words: &'a [u32]) -> Self {
        Self { words, ..self }
    }

    /// Writing a register, or with `None` defining a value.
    #[inline]
    pub fn writing(self, destination: impl Into<Option<Destination>>) -> Self {
        Self { destination: destination.into(), ..self }
    }

    /// With `flags`.
    #[inline]
    pub fn flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }
}
