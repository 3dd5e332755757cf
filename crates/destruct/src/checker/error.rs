//! What the checker reports.

use core::fmt;

use phiweb_cfg::AdapterError;
use phiweb_core::{Site, Value};

use crate::{Place, Register};

/// What a register holds in place of the expected value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Found {
    /// This value.
    Value(Value),
    /// The constant with this number.
    Constant(u32),
    /// It has never been written.
    Nothing,
}

/// Why a plan is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CheckError {
    /// On some path, a read gets the wrong value.
    WrongValue {
        /// The read.
        site: Site,
        /// The value that it names.
        expected: Value,
        /// What it gets on that path.
        found: Found,
    },
    /// This value has no register, but it is a phi or must share one. In a packed plan, only a value
    /// that can be discarded and is never read may have none.
    NoRegister(Value),
    /// This register is used but not declared.
    UnknownRegister(Register),
    /// The function has no such place, or it is an edge that may not be split.
    BadPlace(Place),
    /// This value is in a register of another class.
    WrongClass(Value),
    /// A move changes class as no phi does, or reads a value back from another class.
    WrongConversion {
        /// Where the move is.
        place: Place,
        /// What it writes.
        destination: Register,
    },
    /// These must share a register, and do not.
    NotShared(Value, Value),
    /// These must never share a register, and do.
    Shared(Value, Value),
    /// The function is not reported as the traits demand, so no plan for it can be trusted.
    Adapter(AdapterError),
    /// This pinned parameter is not in the register that its position gives it.
    NotPinned(Value),
}

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) => write!(f, "{value}"),
            Self::Constant(number) => write!(f, "constant number {number}"),
            Self::Nothing => write!(f, "a register that was never written"),
        }
    }
}

impl fmt::Display for CheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WrongValue { site, expected, found } => {
                write!(f, "{site} expects {expected}, but on some path finds {found}")
            }
            Self::NoRegister(value) => write!(f, "{value} needs a register and has none"),
            Self::UnknownRegister(register) => write!(f, "{register} is not declared"),
            Self::BadPlace(place) => write!(f, "no moves can go at {place}"),
            Self::WrongClass(value) => write!(f, "{value} is in a register of another class"),
            Self::WrongConversion { place, destination } => {
                write!(f, "at {place}, {destination} gets its value through the wrong class")
            }
            Self::NotShared(a, b) => write!(f, "{a} and {b} must share a register, and do not"),
            Self::Shared(a, b) => write!(f, "{a} and {b} must never share a register, and do"),
            Self::Adapter(error) => error.fmt(f),
            Self::NotPinned(value) => {
                write!(f, "{value} is not in the register that it is pinned to")
            }
        }
    }
}

impl core::error::Error for CheckError {}
