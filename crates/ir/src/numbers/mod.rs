//! SPIR-V's numbers by name, for phiweb's own crates. Not part of the promised API: a new
//! grammar may rename any of them.
//!
//! There is a module for each instruction set (`op`, `glsl`, `opencl`, `debug`) and for each
//! enumeration or mask.
//! `debug` is `NonSemantic.Shader.DebugInfo.100`, whose numbers below 100 the two older
//! sets of debug information share. An enumeration's `EVERY` lists its numbers.

#![allow(missing_docs)]

pub mod arithmetic;
#[rustfmt::skip]
mod generated;

pub use generated::*;

/// The first word of a module.
pub const MAGIC: u32 = 0x0723_0203;

/// Khronos hands out numbers from here on to extensions, in every enumeration.
pub const FIRST_EXTENSION: u32 = 4096;
