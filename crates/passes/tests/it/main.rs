//! Property tests of the passes.

mod dead_cf;
mod flow;
mod inline;
mod peephole_select;
mod structured;
