//! What a validator can find wrong.

use core::fmt;

use phiweb_core::{Block, Site, Value, Variable};

/// A mistake in an adapter. Its message names the block, the trait method and the rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AdapterError {
    block: Option<Block>,
    method: &'static str,
    mistake: Mistake,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mistake {
    BoundTooLarge(usize),
    BlockBeyondBound(Block, usize),
    ValueBeyondBound(Value, usize),
    VariableBeyondBound(Variable, usize),
    ListedTwice(Block),
    NotListed(Block),
    /// With the rule that the call breaks.
    OutOfPlace(&'static str),
    NoTerminator,
    NotAPredecessor(Block),
    NoSuchSlot {
        slot: usize,
        count: usize,
    },
    NotAParameter {
        phi: Value,
        target: Block,
    },
    TwoSources(Value),
    DefinedTwice {
        value: Value,
        first: Block,
    },
    NotDefined(Value, Site),
    NotDominated {
        value: Value,
        home: Block,
    },
    ReservedResult(Value),
    InitialValueComesLate {
        variable: Variable,
        value: Value,
        home: Block,
    },
}

impl Mistake {
    /// As made by `method` while `block` was scanned.
    pub fn at(self, block: impl Into<Option<Block>>, method: &'static str) -> AdapterError {
        AdapterError { block: block.into(), method, mistake: self }
    }
}

impl AdapterError {
    /// The block at fault. There is none if a bound or a variable's initial value is.
    pub fn block(&self) -> Option<Block> {
        self.block
    }

    /// The method that was called wrongly or gave a wrong answer, such as `"Graph::successors"`.
    pub fn method(&self) -> &'static str {
        self.method
    }
}

impl fmt::Display for AdapterError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(block) = self.block {
            write!(f, "in {block}, ")?;
        }
        write!(f, "`{}` {}", self.method, self.mistake)
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::BoundTooLarge(bound) => write!(f, "gives {bound}, but a bound must fit 32 bits"),
            Self::BlockBeyondBound(block, bound) => {
                write!(f, "names {block}, but ids must be below `block_bound`, which is {bound}")
            }
            Self::ValueBeyondBound(value, bound) => {
                write!(f, "names {value}, but ids must be below `value_bound`, which is {bound}")
            }
            Self::VariableBeyondBound(variable, bound) => write!(
                f,
                "names {variable}, but ids must be below `variable_bound`, which is {bound}"
            ),
            Self::ListedTwice(block) => {
                write!(f, "lists {block} twice, but must list every block once")
            }
            Self::NotListed(block) => {
                write!(f, "names {block}, but `Program::blocks` does not list it, as it must")
            }
            Self::OutOfPlace(rule) => write!(f, "is called out of order: {rule}"),
            Self::NoTerminator => f.write_str(
                "is not called, but a block with several successors must report its terminator",
            ),
            Self::NotAPredecessor(from) => write!(
                f,
                "names {from}, which is not a predecessor: `Graph::successors` has no such edge"
            ),
            Self::NoSuchSlot { slot, count } => {
                write!(
                    f,
                    "names slot {slot}, but slots must be below the {count} of its successors"
                )
            }
            Self::NotAParameter { phi, target } => {
                write!(f, "passes to {phi}, which is not a phi of the edge's target, {target}")
            }
            Self::TwoSources(phi) => {
                write!(f, "gives {phi} a second, different source, but an edge may pass only one")
            }
            Self::DefinedTwice { value, first } => write!(
                f,
                "defines {value}, as {first} already does, but a value must be defined only once"
            ),
            Self::NotDefined(value, site) => write!(
                f,
                "uses {value} at {site}, but it is never defined: report its `define`, `phi` or \
                 `parameter`, or leave the use out"
            ),
            Self::NotDominated { value, home } => write!(
                f,
                "uses {value}, but its definition in {home} does not dominate the use, as it must"
            ),
            Self::ReservedResult(value) => {
                write!(f, "has the result {value}, but that must be below `u32::MAX`")
            }
            Self::InitialValueComesLate { variable, value, home } => write!(
                f,
                "gives {value} for {variable}, but it is defined in {home}, and an initial value \
                 must be usable anywhere"
            ),
        }
    }
}

impl core::error::Error for AdapterError {}

/// Passes on the `bound` that `method` gave, if every id below it fits 32 bits with one to spare.
pub(super) fn checked_bound(bound: usize, method: &'static str) -> Result<usize, AdapterError> {
    u32::try_from(bound).map(|_| bound).map_err(|_| Mistake::BoundTooLarge(bound).at(None, method))
}
