//! What the caller asks of a plan.

use phiweb_core::{Block, Edge, Value};

use crate::Class;

/// Which values get a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// Every value that the IR reports as defined.
    AllValues,
    /// Phis, their sources, values that must share, and what copies connect to those. The other
    /// values stay as they are.
    PhiWebs,
    /// Every value, in as few registers as the planner can find: values of one class share a
    /// register even if no copy connects them. That adds no move.
    ///
    /// Registers are numbered by how often they are named, the busiest first, after those of
    /// [pinned](Constraints::is_pinned) parameters. [`Plan::lower_bounds`](crate::Plan::lower_bounds)
    /// says how many each class needs at the least.
    Packed,
}

/// What a target asks of a plan. Every method has a default that asks for nothing.
#[allow(unused_variables)]
pub trait Constraints {
    /// The class of `value`. Only values of one class share a register, and a value is never read
    /// back from a register of another class, so "uniform" and "divergent" can be classes.
    fn class(&self, value: Value) -> Class {
        Class::default()
    }

    /// What a move in `block` costs. The costliest copies are removed first. With `None`, the cost
    /// is 1 outside loops and grows with their depth.
    fn weight(&self, block: Block) -> Option<u64> {
        None
    }

    /// Whether a block may be put on `edge`. This matters only where the edge passes a value that
    /// its terminator defines, or where repeated edges pass different arguments.
    fn can_split(&self, edge: Edge) -> bool {
        true
    }

    /// Calls `pair` for each two values that must get the same register.
    fn must_share(&self, pair: &mut dyn FnMut(Value, Value)) {}

    /// Calls `pair` for each two values that must not get the same register.
    fn never_share(&self, pair: &mut dyn FnMut(Value, Value)) {}

    /// Whether `parameter` arrives in a fixed register. The pinned parameters get registers 0, 1 and
    /// so on, in the order in which they are reported, whether or not they are read. Other values
    /// may use those registers afterwards.
    fn is_pinned(&self, parameter: Value) -> bool {
        false
    }

    /// The [`Argument::Constant`](phiweb_core::Argument::Constant) that each register of `class`
    /// holds when the function starts, unless a parameter is in it: zero, for Wasm's locals. A
    /// packed plan leaves out a move of that constant where this takes no further register.
    fn initial_constant(&self, class: Class) -> Option<u32> {
        None
    }

    /// Whether `value` can be thrown away where it is defined. If so, and no reachable code needs
    /// it, a packed plan gives it no register. Unreachable code may still name it.
    fn can_discard(&self, value: Value) -> bool {
        false
    }
}

/// One class, weights from loop depth, and no other demands.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unconstrained;

impl Constraints for Unconstrained {}
