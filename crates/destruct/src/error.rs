//! Why there is no plan.

use core::fmt;

use phiweb_core::{Block, Edge, Site, Value};

/// Why a function has no plan.
///
/// The planner is not a verifier: it notices broken SSA only in the values that it coalesces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// This value is used or constrained, but nothing defines it.
    NotDefined(Value),
    /// This value has two definitions.
    DefinedTwice(Value),
    /// A value is needed where its definition does not dominate.
    NotDominated {
        /// The value.
        value: Value,
        /// A block in which it is needed but may not yet be defined.
        block: Block,
    },
    /// An edge argument is passed to something other than a parameter of the edge's target.
    NotAParameter {
        /// What the argument is passed to.
        value: Value,
        /// The argument.
        site: Site,
    },
    /// These must share a register, but they or the values tied to them are live together.
    CannotShare(Value, Value),
    /// This value must never share a register with itself.
    CannotSeparate(Value),
    /// An edge that may not be split needs a move of its own.
    CannotSplit {
        /// The edge.
        edge: Edge,
        /// The phi that the move is for.
        phi: Value,
        /// The argument that the edge passes to it.
        site: Site,
    },
    /// These must share a register, but they differ in class.
    ClassesDiffer(Value, Value),
    /// These must share a register, but they or the values tied to them must never share one.
    KeptApart(Value, Value),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NotDefined(value) => write!(f, "{value} is used but never defined"),
            Self::DefinedTwice(value) => write!(f, "{value} is defined twice"),
            Self::NotDominated { value, block } => {
                write!(f, "{value} is needed in {block}, where its definition does not dominate")
            }
            Self::NotAParameter { value, site } => {
                write!(f, "{site} is passed to {value}, which is no parameter of the edge's target")
            }
            Self::CannotShare(a, b) => write!(
                f,
                "{a} and {b} must share a register, but they or the values tied to them are live \
                 together"
            ),
            Self::ClassesDiffer(a, b) => {
                write!(f, "{a} and {b} must share a register, but they differ in class")
            }
            Self::KeptApart(a, b) => write!(
                f,
                "{a} and {b} must share a register, but `never_share` keeps them or the values \
                 tied to them apart"
            ),
            Self::CannotSeparate(value) => write!(f, "{value} cannot be kept apart from itself"),
            Self::CannotSplit { edge, phi, site } => write!(
                f,
                "edge {} of {} may not be split, but needs a move to pass {site} to {phi}",
                edge.slot(),
                edge.from()
            ),
        }
    }
}

impl core::error::Error for Error {}
