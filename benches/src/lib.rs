//! Workloads and peers for `cargo xtask bench`.
