//! Why an edit was refused.

use phiweb_ir::Value;
use std::fmt;

/// An edit would have made the function invalid, so nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EditError {
    /// The instruction, block or edge is not in the function.
    NotInFunction,
    /// A block cannot be split before a phi or a parameter.
    AmongPhis,
    /// This variable would leave the entry block.
    VariableLeavesEntry(Value),
    /// This image or sampler would be used outside the block that makes it.
    HandleLeavesBlock(Value),
    /// The edge is a structured loop's conditional back edge.
    ConditionalBackEdge,
    /// The edge leaves a structured loop from the block that has its back edge.
    BackEdgeBlockExit,
    /// The edge is a conditional break or continue, in a block with no selection merge.
    ConditionalBreak,
    /// The edge enters a switch case that another case falls into.
    FallenIntoCase,
    /// The region can be entered other than through its first block.
    RegionHasOtherEntry,
    /// The region's two ends are in different selections or loops.
    RegionCrossesConstruct,
    /// This value would be deleted but is still used, and its type has no undefined value.
    NoUndefined(Value),
}

impl fmt::Display for EditError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = match self {
            Self::NotInFunction => "the instruction, block or edge is not in the function",
            Self::AmongPhis => "a block cannot be split before a phi or a parameter",
            Self::VariableLeavesEntry(value) => {
                return write!(out, "{value} is a variable, and must stay in the entry block");
            }
            Self::HandleLeavesBlock(value) => {
                return write!(out, "{value} is an image or sampler, and must stay with its uses");
            }
            Self::ConditionalBackEdge => "a loop's conditional back edge cannot be split",
            Self::BackEdgeBlockExit => "the exit of a loop's back-edge block cannot be split",
            Self::ConditionalBreak => "a conditional break with no selection merge cannot be split",
            Self::FallenIntoCase => "the edge to a case that is also fallen into cannot be split",
            Self::RegionHasOtherEntry => "the region has an entry other than its first block",
            Self::RegionCrossesConstruct => "the region's ends are in different constructs",
            Self::NoUndefined(value) => {
                return write!(out, "{value} is used after the region, and cannot be undefined");
            }
        };
        out.write_str(cause)
    }
}

impl std::error::Error for EditError {}
