//! The builder and the simplifier against slow, obvious oracles.

mod builder;
#[path = "../../../cfg/tests/it/graphs.rs"]
mod graphs;
mod redundant;
