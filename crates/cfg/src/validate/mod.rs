//! Finds the mistakes of an adapter: an implementation of the traits of `phiweb-core`.
//!
//! The algorithms trust what an adapter reports, so its mistakes give wrong plans. Nothing here
//! trusts it. An id is looked up before it is passed back to the adapter, and no table is sized by
//! a bound, which may be absurd.

mod error;
mod graph;
mod ssa;
mod variables;

use phiweb_core::{Ssa, Variables};

pub use error::AdapterError;

/// Checks that `code` implements [`Ssa`] as documented, and is in SSA form. Call it in your tests.
///
/// - Every id is below its bound, and [`blocks`](phiweb_core::Program::blocks) lists the entry and
///   every successor, once.
/// - The visitor is called in the order given at [`SsaVisitor`](phiweb_core::SsaVisitor).
/// - A block with several successors reports its terminator. The algorithms let a terminator that
///   reads nothing go unreported, but that cannot be told from one that was forgotten.
/// - A phi's sources name predecessors, and an edge's arguments name its slot and a parameter of
///   its target. No edge passes two different things to one phi.
/// - No value is defined twice. Each read in reachable code, other than a debug read, is dominated
///   by a definition: report a value from outside as a parameter, or not at all.
///
/// It never panics, unless the adapter does. Time is O(n log n) in what the adapter reports.
///
/// # Errors
/// The first mistake that is found.
pub fn validate_ssa(code: &impl Ssa) -> Result<(), AdapterError> {
    ssa::validate(code, Rules::All)
}

/// Checks that `code` implements [`Variables`] as documented. Call it in your tests.
///
/// - Every id is below its bound, and [`blocks`](phiweb_core::Program::blocks) lists the entry and
///   every successor, once.
/// - A [`read_at_end`](phiweb_core::AccessVisitor::read_at_end) names a predecessor of its block,
///   or the block itself.
/// - No two loads have the same result, and a load dominates each reachable write of its result.
/// - An [`origin`](Variables::origin) dominates each reachable write of its value, and an
///   [`initial_value`](Variables::initial_value) exists when the function starts.
///
/// It never panics, unless the adapter does. Time is O(n log n) in what the adapter reports.
///
/// # Errors
/// The first mistake that is found.
pub fn validate_variables(code: &impl Variables) -> Result<(), AdapterError> {
    variables::validate(code, Rules::All)
}

/// How much is asked of an adapter. Each level includes those before it.
///
/// This serves the checkers of phiweb's other crates, and is not part of the promised API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rules {
    /// What the traits demand, except that definitions need not dominate their uses.
    Shape,
    /// All that the traits demand.
    Dominance,
    /// Also against what they allow but is usually a slip: a fork with no terminator, and a read
    /// of a value that nothing defines.
    All,
}

impl Rules {
    /// [`validate_ssa`], by these rules.
    pub fn validate_ssa(self, code: &impl Ssa) -> Result<(), AdapterError> {
        ssa::validate(code, self)
    }

    /// [`validate_variables`], by these rules.
    pub fn validate_variables(self, code: &impl Variables) -> Result<(), AdapterError> {
        variables::validate(code, self)
    }
}
