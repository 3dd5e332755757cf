//! Takes programs into SSA form and out again, and optimises SPIR-V.
//!
//! [`optimize`] is all that a `build.rs` or an engine needs. Depend on this crate with
//! `default-features = false` to leave out the command line.
//!
//! ```
//! # let bytes = include_bytes!("../examples/shaders/gcd.spv");
//! # let words: Vec<u32> = bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
//! let optimized: Vec<u32> = phiweb::optimize(&words)?;
//! assert!(optimized.len() < words.len());
//! # Ok::<(), phiweb::Error>(())
//! ```
//!
//! [`optimize_with`] can also strip, specialize and trim a shader. A [`Pipeline`] runs passes of your choice on a module:
//!
//! ```
//! let mut module = phiweb::ir::parse(
//!     "fn @twice(%n: i32) -> i32 {
//!        reg $x: i32
//!      entry:
//!        $x = iadd %n, %n
//!        ret $x
//!      }",
//! )?;
//! let pipeline: phiweb::Pipeline = "regs-to-ssa,dce".parse()?;
//! pipeline.run(&mut module)?;
//! assert!(module.to_string().contains("%x: i32 = iadd %n, %n"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The crates that this one is made of are re-exported, and each can be used alone.

#![forbid(unsafe_code)]

mod arguments;
mod error;
mod optimize;
mod options;
mod pass;
mod pipeline;
mod report;
mod table;
mod warning;

pub use arguments::{ArgumentError, parse_arguments};
pub use error::Error;
pub use optimize::{Optimized, optimize, optimize_with};
pub use options::Options;
pub use pass::{Pass, UnknownPass};
pub use pipeline::{Measure, Pipeline};
pub use report::{Counts, PassReport, Report};
pub use warning::Warning;

pub use {
    phiweb_cfg as cfg, phiweb_check as check, phiweb_construct as construct, phiweb_core as core,
    phiweb_destruct as destruct, phiweb_ir as ir, phiweb_passes as passes, phiweb_phi as phi,
    phiweb_spirv as spirv, phiweb_structure as structure,
};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/switching.md")]
struct Switching;
