//! Each analysis against a slow, obvious oracle.

mod dominators;
mod graphs;
mod loops;
