//! Cranelift's IR into SSA and out again: an example of an IR with block parameters.
//!
//! [`into_ssa`] turns stack slots into block parameters, and [`out_of_ssa`] turns block parameters
//! into stack slots. `view.rs` holds all the trait implementations. Both take a function that
//! Cranelift's verifier accepts.

mod branches;
mod into_ssa;
mod out_of_ssa;
mod slots;
mod view;

pub use into_ssa::into_ssa;
pub use out_of_ssa::out_of_ssa;
