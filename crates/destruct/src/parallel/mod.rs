//! Turns copies that happen at the same moment into steps that happen one after another.
//!
//! The solver works on any location type and takes linear time. It spends one move on each copy
//! that changes something, and one more on each cycle that no copy of the same class leads out of,
//! which is the minimum. A move from memory to memory takes two.
//!
//! ```
//! use phiweb_destruct::Class;
//! use phiweb_destruct::parallel::{Machine, ParallelCopy, Source, Step};
//!
//! struct OneSpare;
//! impl Machine<char> for OneSpare {
//!     fn temporary(&mut self, _: Class) -> Option<char> {
//!         Some('t')
//!     }
//! }
//!
//! let mut copy = ParallelCopy::new();
//! copy.add('a', Source::Location('b'));
//! copy.add('b', Source::Location('a'));
//! copy.add('c', Source::Constant(7));
//! let mov = |destination, source| Step::Move { destination, source };
//! assert_eq!(
//!     copy.solve(&mut OneSpare)?,
//!     [
//!         mov('t', Source::Location('b')),
//!         mov('b', Source::Location('a')),
//!         mov('a', Source::Location('t')),
//!         mov('c', Source::Constant(7)),
//!     ]
//! );
//! # Ok::<(), phiweb_destruct::parallel::Error<char>>(())
//! ```

mod solver;

use core::fmt;

use crate::Class;
pub use solver::ParallelCopy;

/// What a copy reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source<L, C> {
    /// The contents of a location.
    Location(L),
    /// A constant.
    Constant(C),
}

/// One step of a solution. No step touches memory twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step<L, C> {
    /// Overwrites one location.
    Move {
        /// What is written.
        destination: L,
        /// What is read.
        source: Source<L, C>,
    },
    /// Exchanges two locations of one class. Used only where the machine offers no temporary.
    Swap(L, L),
}

/// What the solver may use. Temporaries and scratches are asked for only when they are needed.
#[allow(unused_variables)]
pub trait Machine<L> {
    /// A free location of `class` that holds a value while a cycle is turned, or `None` for swaps.
    fn temporary(&mut self, class: Class) -> Option<L>;

    /// The class of `location`. A value is never read back from a location of another class than
    /// the one it started in, so a uniform value never comes from a divergent register.
    fn class(&self, location: L) -> Class {
        Class::default()
    }

    /// Whether `location` is in memory, and so cannot be moved straight to memory.
    fn is_memory(&self, location: L) -> bool {
        false
    }

    /// A free register of `class`, other than the temporary, for moves from memory to memory.
    fn scratch(&mut self, class: Class) -> Option<L> {
        None
    }
}

/// Why a parallel copy has no solution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error<L> {
    /// This location is given two different sources.
    WrittenTwice(L),
    /// This location is in a cycle that crosses classes, which swaps cannot turn.
    NoTemporary(L),
    /// This location moves to memory from memory, and the machine offers no scratch register.
    NoScratch(L),
    /// This temporary or scratch takes part in the copy, or is offered as both.
    NotFree(L),
}

impl<L: fmt::Debug> fmt::Display for Error<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WrittenTwice(at) => write!(f, "{at:?} is given two different sources"),
            Self::NoTemporary(at) => {
                write!(f, "{at:?} is in a cycle that crosses classes, and there is no temporary")
            }
            Self::NoScratch(at) => {
                write!(f, "{at:?} moves from memory to memory, and there is no scratch register")
            }
            Self::NotFree(at) => write!(f, "{at:?} is offered as free, but is in use"),
        }
    }
}

impl<L: fmt::Debug> core::error::Error for Error<L> {}
