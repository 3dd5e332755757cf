//! Workloads and peers for `cargo xtask bench`.

pub mod copies;
