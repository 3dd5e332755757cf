//! Optimisations.

mod copy_prop;
mod dce;

pub use copy_prop::copy_prop;
pub(crate) use dce::Marks as DceScratch;
pub use dce::dce;
