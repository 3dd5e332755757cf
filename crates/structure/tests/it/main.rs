//! Tests of the structurizer and its checker, on plain graphs.

mod checker;
#[path = "../../../cfg/tests/it/graphs.rs"]
mod graphs;
mod hard_graphs;
mod plans;
mod properties;
mod run;
mod shapes;
