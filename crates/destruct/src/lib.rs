//! Coalescing out-of-SSA and parallel copies for any IR.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod ids;
pub mod parallel;

pub use ids::{Class, Register};
