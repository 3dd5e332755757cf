//! Workloads and peers for `cargo xtask bench`.

pub mod copies;
pub mod harness;
pub mod shapes;
