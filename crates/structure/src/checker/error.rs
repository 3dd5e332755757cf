//! Why a plan is wrong.

use core::fmt;

use phiweb_core::{Block, Edge};

/// What is wrong with a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// The step cannot stand where it does, or a construct is not closed.
    BadNesting,
    /// A label is opened twice, or a jump names no enclosing construct of the right kind.
    BadLabel,
    /// The target's style does not have this step here.
    NotInStyle,
    /// A reachable block is not in the plan.
    MissingBlock(Block),
    /// A block is placed twice, or is not reachable.
    ExtraBlock(Block),
    /// A block's code and its `Exit`, `If` or `Switch` do not stand together.
    BadTerminator(Block),
    /// A switch lacks a case, has one twice, or has one too many.
    BadCases,
    /// An edge does not pass its own moves exactly once, or they run when another is taken.
    BadMoves(Edge),
    /// The flag or the selector is tested, and has not been set since the last block.
    Unset,
    /// Control runs off the end of a case, of a labelled loop or of the plan.
    RunsOff,
    /// Control goes round for ever and reaches no block.
    Spins,
    /// Control reaches another block than the graph says.
    WrongTarget {
        /// Where the graph leads.
        expected: Block,
        /// Where the plan leads.
        found: Block,
    },
    /// The graph names this block, which is not below its `block_bound`.
    BeyondBound(Block),
}

/// A fault, and where [`check`](crate::check) found it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CheckError {
    pub(super) fault: Fault,
    pub(super) step: usize,
    pub(super) edge: Option<Edge>,
}

impl Fault {
    pub(super) fn at(self, step: usize) -> CheckError {
        CheckError { fault: self, step, edge: None }
    }
}

impl CheckError {
    /// What is wrong.
    pub fn fault(&self) -> Fault {
        self.fault
    }

    /// The step's position in the plan. It is the number of steps if one is missing.
    pub fn step(&self) -> usize {
        self.step
    }

    /// The edge that was being followed, if any.
    pub fn edge(&self) -> Option<Edge> {
        self.edge
    }
}

impl fmt::Display for CheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at step {}", self.step)?;
        if let Some(edge) = self.edge {
            write!(f, ", along edge {} of {}", edge.slot(), edge.from())?;
        }
        f.write_str(": ")?;
        match self.fault {
            Fault::BadNesting => f.write_str("the constructs do not nest"),
            Fault::BadLabel => f.write_str("the label does not name one enclosing construct"),
            Fault::NotInStyle => f.write_str("the style does not allow this step here"),
            Fault::MissingBlock(block) => write!(f, "{block} is reachable, but is not placed"),
            Fault::ExtraBlock(block) => write!(f, "{block} is placed twice, or is unreachable"),
            Fault::BadTerminator(block) => write!(f, "{block} is not followed by its terminator"),
            Fault::BadCases => f.write_str("the switch does not have each of its cases once"),
            Fault::BadMoves(edge) => write!(
                f,
                "the moves of edge {} of {} do not run exactly when it is taken",
                edge.slot(),
                edge.from()
            ),
            Fault::Unset => f.write_str("the flag or the selector is tested, but was not set"),
            Fault::RunsOff => f.write_str("control runs off the end"),
            Fault::Spins => f.write_str("control goes round and reaches no block"),
            Fault::WrongTarget { expected, found } => {
                write!(f, "control reaches {found}, not {expected}")
            }
            Fault::BeyondBound(block) => {
                write!(f, "the graph names {block}, but ids must be below `Graph::block_bound`")
            }
        }
    }
}

impl core::error::Error for CheckError {}
