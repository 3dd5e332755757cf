//! Into SSA form and out again.

mod from_ssa;
mod reads_view;

pub(crate) use from_ssa::Scratch as FromSsaScratch;
pub use from_ssa::{OutOfSsaView, from_ssa, from_ssa_phi_webs};
