//! Types. Scalars and short vectors are encoded in the handle, so a pass needs no table to make one.

use crate::Global;
use std::fmt;

/// What the lanes of a scalar or vector hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// True or false, one bit wide.
    Bool = 1,
    /// An integer declared signed. Operations, not types, decide how the bits are read.
    Signed,
    /// An integer declared unsigned.
    Unsigned,
    /// An IEEE 754 binary number.
    Float,
}

/// A type: void, *numeric* (one to four lanes of a [`Kind`]), or declared by a global.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type(u32);

/// Below this, a handle is `kind << 5 | log2(bits) << 2 | lanes - 1`.
const FIRST_DECLARED: u32 = 256;

impl Type {
    /// The type of an instruction with no result.
    pub const VOID: Self = Self(0);
    /// `bool`
    pub const BOOL: Self = Self::encode(Kind::Bool, 1);
    /// `i32`
    pub const I32: Self = Self::encode(Kind::Signed, 32);
    /// `u32`
    pub const U32: Self = Self::encode(Kind::Unsigned, 32);
    /// `f32`
    pub const F32: Self = Self::encode(Kind::Float, 32);

    const fn encode(kind: Kind, bits: u32) -> Self {
        Self((kind as u32) << 5 | bits.ilog2() << 2)
    }

    /// A scalar: a 1-bit bool, an integer of 8, 16, 32 or 64 bits, or a float of 16, 32 or 64.
    #[inline]
    pub fn scalar(kind: Kind, bits: u32) -> Option<Self> {
        let exists = match kind {
            Kind::Bool => bits == 1,
            Kind::Signed | Kind::Unsigned => matches!(bits, 8 | 16 | 32 | 64),
            Kind::Float => matches!(bits, 16 | 32 | 64),
        };
        exists.then(|| Self::encode(kind, bits))
    }

    /// The type that `global` declares.
    #[inline]
    pub fn declared_by(global: Global) -> Self {
        Self(global.raw() + FIRST_DECLARED)
    }

    /// The global that declares this type, unless it is void or numeric.
    #[inline]
    pub fn declaration(self) -> Option<Global> {
        self.0.checked_sub(FIRST_DECLARED).map(Global::from_raw)
    }

    /// Whether this is a scalar or a vector of up to four lanes.
    #[inline]
    pub fn is_numeric(self) -> bool {
        (1..FIRST_DECLARED).contains(&self.0)
    }

    /// What the lanes hold, if the type is numeric.
    #[inline]
    pub fn kind(self) -> Option<Kind> {
        match self.0 >> 5 {
            1 => Some(Kind::Bool),
            2 => Some(Kind::Signed),
            3 => Some(Kind::Unsigned),
            4 => Some(Kind::Float),
            _ => None,
        }
    }

    /// Whether the lanes are booleans.
    #[inline]
    pub fn is_bool(self) -> bool {
        self.kind() == Some(Kind::Bool)
    }

    /// Whether the lanes are integers, signed or not.
    #[inline]
    pub fn is_int(self) -> bool {
        matches!(self.kind(), Some(Kind::Signed | Kind::Unsigned))
    }

    /// Whether the lanes are floats.
    #[inline]
    pub fn is_float(self) -> bool {
        self.kind() == Some(Kind::Float)
    }

    /// The width of one lane, or 0 if the type is not numeric.
    #[inline]
    pub fn bits(self) -> u32 {
        if self.is_numeric() { 1 << (self.0 >> 2 & 7) } else { 0 }
    }

    /// The number of lanes. A type that is not numeric counts as one.
    #[inline]
    pub fn lanes(self) -> usize {
        if self.is_numeric() { (self.0 & 3) as usize + 1 } else { 1 }
    }

    /// The same kind and width with `lanes` lanes. A type that is not numeric stays as it is.
    ///
    /// # Panics
    /// Unless `lanes` is 1 to 4.
    #[inline]
    pub fn with_lanes(self, lanes: usize) -> Self {
        assert!((1..=4).contains(&lanes), "a vector has 1 to 4 lanes, not {lanes}");
        if self.is_numeric() { Self(self.0 & !3 | (lanes as u32 - 1)) } else { self }
    }

    /// The type of one lane.
    #[inline]
    pub fn lane_type(self) -> Self {
        self.with_lanes(1)
    }

    /// A number that no other type of the module has.
    #[inline]
    pub fn to_word(self) -> u32 {
        self.0
    }

    #[inline]
    pub(crate) fn from_word(word: u32) -> Self {
        Self(word)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind(), self.declaration()) {
            (Some(Kind::Bool), _) => out.write_str("bool")?,
            (Some(Kind::Signed), _) => write!(out, "i{}", self.bits())?,
            (Some(Kind::Unsigned), _) => write!(out, "u{}", self.bits())?,
            (Some(Kind::Float), _) => write!(out, "f{}", self.bits())?,
            (None, Some(global)) => write!(out, "@{}", global.index())?,
            (None, None) => out.write_str("void")?,
        }
        if self.lanes() > 1 { write!(out, "x{}", self.lanes()) } else { Ok(()) }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
