//! What an instruction reads, and which register it writes.

use crate::{Mask, Register, Swizzle, Value};
use std::fmt;

/// What an operand reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    /// An SSA value.
    Value(Value),
    /// A register, as it is when the instruction starts.
    Register(Register),
}

/// The element of an array register that an operand or destination names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Index {
    /// A literal.
    Number(u32),
    /// One integer lane of a value or of a register that is not an array.
    Dynamic(Operand),
}

/// What an operand is.
mod tag {
    pub const VALUE: u8 = 0;
    pub const REGISTER: u8 = 1;
    pub const ELEMENT_AT_NUMBER: u8 = 2;
    pub const ELEMENT_AT_VALUE: u8 = 3;
    pub const ELEMENT_AT_REGISTER: u8 = 4;
}

/// A value, a register or an element of an array register, with a swizzle.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Operand {
    id: u32,
    index: u32,
    /// From the lowest byte: the tag, the index's lane and the swizzle. As one word they are copied,
    /// compared and hashed in one step.
    shape: u32,
}

impl Operand {
    #[inline]
    fn whole(tag: u8, id: u32) -> Self {
        Self { id, index: 0, shape: tag.into() }
    }

    #[inline]
    fn tag(self) -> u8 {
        self.shape as u8
    }

    /// One more than the lane that a dynamic index reads; zero if it has no swizzle.
    #[inline]
    fn index_lane(self) -> u8 {
        (self.shape >> 8) as u8
    }

    /// An element of the array `register`.
    ///
    /// # Panics
    /// If the index is itself an array element.
    pub fn element(register: Register, index: Index) -> Self {
        let (tag, index, index_lane) = match index {
            Index::Number(number) => (tag::ELEMENT_AT_NUMBER, number, 0),
            Index::Dynamic(operand) => {
                let tag = match operand.tag() {
                    tag::VALUE => tag::ELEMENT_AT_VALUE,
                    tag::REGISTER => tag::ELEMENT_AT_REGISTER,
                    _ => panic!("an array index cannot be an array element"),
                };
                (tag, operand.id, operand.swizzle().lanes().next().map_or(0, |lane| lane as u8 + 1))
            }
        };
        Self { id: register.raw(), index, shape: u32::from(tag) | u32::from(index_lane) << 8 }
    }

    /// The value or register read.
    #[inline]
    pub fn source(self) -> Source {
        match self.tag() {
            tag::VALUE => Source::Value(Value::from_raw(self.id)),
            _ => Source::Register(Register::from_raw(self.id)),
        }
    }

    /// The value read, whatever the swizzle.
    #[inline]
    pub fn value(self) -> Option<Value> {
        (self.tag() == tag::VALUE).then(|| Value::from_raw(self.id))
    }

    /// The value read, if there is no swizzle.
    #[inline]
    pub fn whole_value(self) -> Option<Value> {
        (self.shape == u32::from(tag::VALUE)).then(|| Value::from_raw(self.id))
    }

    /// The register read, whatever the swizzle and index.
    #[inline]
    pub fn register(self) -> Option<Register> {
        (self.tag() != tag::VALUE).then(|| Register::from_raw(self.id))
    }

    /// The array index, if there is one.
    #[inline]
    pub fn index(self) -> Option<Index> {
        match self.tag() {
            tag::ELEMENT_AT_NUMBER => Some(Index::Number(self.index)),
            _ => self.dynamic_index().map(Index::Dynamic),
        }
    }

    /// The array index, if it is a value or a register.
    #[inline]
    pub fn dynamic_index(self) -> Option<Operand> {
        let tag = match self.tag() {
            tag::ELEMENT_AT_VALUE => tag::VALUE,
            tag::ELEMENT_AT_REGISTER => tag::REGISTER,
            _ => return None,
        };
        let swizzle = Swizzle::new(usize::from(self.index_lane()).checked_sub(1));
        Some(Self::whole(tag, self.index).with_swizzle(swizzle))
    }

    /// The lanes read.
    #[inline]
    pub fn swizzle(self) -> Swizzle {
        Swizzle::from_bits((self.shape >> 16) as u16)
    }

    /// The same source with `swizzle` in place of its own.
    /// [`Function::swizzled`](crate::Function::swizzled) composes the two instead.
    #[inline]
    pub fn with_swizzle(self, swizzle: Swizzle) -> Self {
        Self { shape: self.shape & 0xffff | u32::from(swizzle.to_bits()) << 16, ..self }
    }

    /// Passes the value read, or the value that is the array index, through `map`.
    #[inline(always)]
    pub(crate) fn map_value(&mut self, map: impl FnOnce(Value) -> Value) {
        if self.tag() == tag::VALUE {
            self.id = map(Value::from_raw(self.id)).raw();
        } else {
            std::hint::cold_path();
            if self.tag() == tag::ELEMENT_AT_VALUE {
                self.index = map(Value::from_raw(self.index)).raw();
            }
        }
    }

    pub(crate) fn with_dynamic_index(self, index: Operand) -> Self {
        Self::element(Register::from_raw(self.id), Index::Dynamic(index))
            .with_swizzle(self.swizzle())
    }
}

/// A register or an element of an array register, with a write mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Destination(pub(crate) Operand);

impl Destination {
    /// An element of the array `register`.
    ///
    /// # Panics
    /// If the index is itself an array element.
    pub fn element(register: Register, index: Index) -> Self {
        Self(Operand::element(register, index))
    }

    /// The same place, with only the lanes of `mask` written.
    pub fn masked(self, mask: Mask) -> Self {
        Self(self.0.with_swizzle(mask.swizzle()))
    }

    /// The register written.
    #[inline]
    pub fn register(self) -> Register {
        Register::from_raw(self.0.id)
    }

    /// The array index, if there is one.
    #[inline]
    pub fn index(self) -> Option<Index> {
        self.0.index()
    }

    /// The write mask, if there is one.
    #[inline]
    pub fn mask(self) -> Option<Mask> {
        Mask::from_rising(self.0.swizzle())
    }

    /// The operand that reads back exactly the lanes written.
    #[inline]
    pub fn operand(self) -> Operand {
        self.0
    }
}

impl From<Value> for Source {
    #[inline]
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<Register> for Source {
    #[inline]
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<Value> for Operand {
    #[inline]
    fn from(value: Value) -> Self {
        Self::whole(tag::VALUE, value.raw())
    }
}

impl From<Register> for Operand {
    #[inline]
    fn from(register: Register) -> Self {
        Self::whole(tag::REGISTER, register.raw())
    }
}

impl From<Register> for Destination {
    #[inline]
    fn from(register: Register) -> Self {
        Self(register.into())
    }
}

impl fmt::Debug for Operand {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", if self.tag() == tag::VALUE { '%' } else { '$' }, self.id)?;
        match self.index() {
            Some(Index::Number(number)) => write!(out, "[{number}]")?,
            Some(Index::Dynamic(index)) => write!(out, "[{index:?}]")?,
            None => {}
        }
        write!(out, "{}", self.swizzle())
    }
}
