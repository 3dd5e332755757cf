//! Each analysis against a slow, obvious oracle.

mod dominators;
mod edges;
mod frontiers;
mod graphs;
mod liveness;
mod loops;
mod post_dominators;
mod ssa_code;
mod validate;
