//! SSA, optimisation and lowering passes over phiweb's IR.
//!
//! A pass is a plain function that returns whether it changed anything. It takes verified input, in
//! any mix of values and registers, and leaves verified output. Most take one [`Function`], with the
//! module's [`Globals`] to read and a [`Context`] that holds analyses and scratch memory; the others
//! take the whole module.
//!
//! [`Function`]: phiweb_ir::Function
//! [`Globals`]: phiweb_ir::Globals

#![forbid(unsafe_code)]

mod analyses;
mod constant_operands;
mod context;
mod error;
pub mod flow;
pub mod lower;
pub mod opt;
mod pointers;
mod replacements;
pub mod ssa;

pub use analyses::Analyses;
pub use context::Context;
pub use error::PassError;
