//! SSA, optimisation and lowering passes over phiweb's IR.
//!
//! A pass is a plain function that returns whether it changed anything. It takes verified input, in
//! any mix of values and registers, and leaves verified output. Most take one [`Function`], with the
//! module's [`Globals`] to read and a [`Context`] that holds analyses and scratch memory; the others
//! take the whole module.
//!
//! ```
//! use phiweb_passes::{Context, ssa};
//!
//! let mut module = phiweb_ir::parse(
//!     "fn @double(%n: i32) -> i32 {
//!        reg $x: i32
//!      entry:
//!        $x = mov %n
//!        $x = iadd $x, $x
//!        ret $x
//!      }",
//! )?;
//! let (globals, functions) = module.parts_mut();
//! assert!(ssa::regs_to_ssa(&mut functions[0], globals, &mut Context::new())?);
//! assert!(module.to_string().contains("%x: i32 = iadd %n, %n"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Function`]: phiweb_ir::Function
//! [`Globals`]: phiweb_ir::Globals

#![forbid(unsafe_code)]

mod analyses;
mod constant_operands;
mod context;
mod error;
pub mod flow;
mod growth;
pub mod legalize;
pub mod lower;
pub mod opt;
mod phi_rules;
mod pointers;
mod precision;
mod replacements;
mod settings;
pub mod ssa;

pub use analyses::Analyses;
pub use context::Context;
pub use error::PassError;
pub use settings::Settings;

#[cfg(doctest)]
#[doc = include_str!("../../../CONTRIBUTING.md")]
struct Contributing;
