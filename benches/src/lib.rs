//! Workloads and peers for `cargo xtask bench`.

pub mod copies;
pub mod harness;
pub mod packing;
mod random;
pub mod shapes;
pub mod structure;
pub mod tangles;
