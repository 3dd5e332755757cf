//! Optimisations.

mod algebraic;
mod const_fold;
mod copy_prop;
mod cse;
mod dce;
mod dead_cf;
mod dead_globals;
mod inline;
mod live_edges;
mod memory;
mod peephole_ffma;
mod peephole_select;
mod references;
mod remove_phis;
mod simplify;
mod sweep;

pub use algebraic::{Rule, RuleError, Rules, algebraic};
pub use const_fold::const_fold;
pub use copy_prop::copy_prop;
pub use cse::cse;
pub(crate) use dce::Marks as DceScratch;
pub use dce::dce;
pub use dead_cf::dead_cf;
pub use dead_globals::dead_globals;
pub use inline::{INLINE_SIZE_LIMIT, inline};
pub use peephole_ffma::peephole_ffma;
pub use peephole_select::peephole_select;
pub use remove_phis::remove_phis;
pub use simplify::simplify;
