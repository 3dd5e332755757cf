//! Ids, and the small traits through which phiweb reads any IR.

#![no_std]
#![forbid(unsafe_code)]

mod graph;
mod ids;
mod ssa;
mod variables;

pub use graph::{Edge, Graph, Program};
pub use ids::{Block, Value, Variable};
pub use ssa::{Argument, Site, Ssa, SsaVisitor};
pub use variables::{AccessVisitor, Origin, Variables};
