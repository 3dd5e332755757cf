//! What a checker can find wrong.

use core::fmt;

use phiweb_cfg::AdapterError;
use phiweb_core::{Block, Site, Variable};
use phiweb_phi::{Definition, Phi};

/// A use that a plan gives a value to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// One of the caller's reads.
    Read {
        /// The site that the caller gave.
        site: Site,
        /// The block that it is read in.
        block: Block,
    },
    /// A source of a new phi.
    Source {
        /// The phi.
        phi: Phi,
        /// The predecessor, or `None` for entering the function.
        from: Option<Block>,
    },
}

/// Why a plan is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CheckError {
    /// On some path, the use does not get what its variable holds.
    WrongValue {
        /// The use.
        place: Place,
        /// The variable that it reads.
        variable: Variable,
        /// What the variable holds on that path.
        expected: Definition,
        /// What the plan gives.
        found: Definition,
    },
    /// The use gets something that does not dominate it, or that the plan deletes.
    Unavailable {
        /// The use.
        place: Place,
        /// What the plan gives.
        found: Definition,
    },
    /// The use is outside a loop that defines what it gets.
    LeavesLoop {
        /// The use.
        place: Place,
        /// What it gets.
        found: Definition,
        /// The loop's header.
        header: Block,
    },
    /// The code has this read and the plan does not.
    MissingRead(Place),
    /// The plan has this read and the code does not.
    UnknownRead(Place),
    /// The phi does not have exactly one source for each way into its block.
    WrongEdges(Phi),
    /// The code breaks the rules of its trait, so no plan for it can be trusted.
    Adapter(AdapterError),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read { site, block } => write!(f, "{site} in {block}"),
            Self::Source { phi, from: Some(from) } => write!(f, "the source of {phi} from {from}"),
            Self::Source { phi, from: None } => write!(f, "the source of {phi} on entry"),
        }
    }
}

impl fmt::Display for CheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WrongValue { place, variable, expected, found } => {
                write!(f, "{place} reads {variable}: expected {expected}, found {found}")
            }
            Self::Unavailable { place, found } => {
                write!(f, "{place} gets {found}, which is not available there")
            }
            Self::LeavesLoop { place, found, header } => {
                write!(f, "{place} gets {found} from inside the loop at {header}")
            }
            Self::MissingRead(place) => write!(f, "the plan gives no value to {place}"),
            Self::UnknownRead(place) => write!(f, "the plan changes {place}, which is not a read"),
            Self::Adapter(error) => error.fmt(f),
            Self::WrongEdges(phi) => {
                write!(f, "the sources of {phi} do not match its block's edges")
            }
        }
    }
}

impl core::error::Error for CheckError {}
