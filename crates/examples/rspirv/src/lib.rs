//! rspirv's data representation into SSA and out again: an example of an IR with phis.
//!
//! [`into_ssa`] turns Function variables into `OpPhi`, and [`out_of_ssa`] turns `OpPhi` into
//! Function variables. `view.rs` holds all the trait implementations. Both take a valid module.

mod globals;
mod into_ssa;
mod out_of_ssa;
mod view;

pub use into_ssa::into_ssa;
pub use out_of_ssa::out_of_ssa;
