//! Proptest strategies and behaviour checks for passes over phiweb's IR.
//!
//! [`programs`] generates valid programs that end and are mostly defined. [`preserves_behaviour`]
//! runs a pass on one, then verifies the result and compares the two in the interpreter. [`Check`]
//! does both in one call, and prints a failing program, shrunk, before and after the pass.
//!
//! ```
//! use phiweb_ir::{Function, Globals, Op};
//! use phiweb_testkit::{Check, Features};
//!
//! fn remove_debug(function: &mut Function, _: &Globals) -> Result<bool, String> {
//!     let debug: Vec<_> = function.all_insts().filter(|&i| function.op(i) == Op::Debug).collect();
//!     debug.iter().for_each(|&inst| function.remove(inst));
//!     Ok(!debug.is_empty())
//! }
//!
//! Check::new(Features::all()).cases(50).changes_at_least(0.2).function_pass(remove_debug);
//! ```
//!
//! For algorithms that need only control flow, there are [`graphs`]. For an adapter to another IR,
//! there are [`variable_programs`].

#![forbid(unsafe_code)]

mod behaviour;
mod check;
mod features;
mod generate;
mod graph;
mod program;
mod random;
mod shrink;
mod strategy;
mod variables;

pub use behaviour::{Failure, preserves_behaviour};
pub use check::{Check, Report, config};
pub use features::Features;
pub use graph::{TestGraph, graphs};
pub use program::Program;
pub use shrink::Shrinker;
pub use strategy::{Programs, programs};
pub use variables::{Statement, Terminator, VariableProgram, variable_programs};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/testing.md")]
struct Guide;
