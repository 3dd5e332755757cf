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
}

/// One class, weights from loop depth, and no other demands.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unconstrained;

impl Constraints for Unconstrained {}
