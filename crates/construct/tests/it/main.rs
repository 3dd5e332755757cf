//! Plans, judged by the checkers and by running them beside the code that they came from.

mod builder;
mod checker;
mod constructor;
#[path = "../../../cfg/tests/it/graphs.rs"]
mod graphs;
mod limits;
mod loop_closed;
mod repair;
mod run;
#[path = "../../../cfg/tests/it/ssa_code.rs"]
mod ssa_code;
mod variable_code;
