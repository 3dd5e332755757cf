//! Into SSA form and out again.

mod defs_to_regs;
mod from_ssa;
mod function_graph;
mod into_ssa;
mod lcssa;
mod live_lanes;
mod phi_budget;
mod phis_to_regs;
mod planned_values;
mod reads_view;
mod register_writes;
mod regs_to_ssa;
mod repair_ssa;
mod reroute;
mod vars_to_ssa;

pub use defs_to_regs::{defs_to_regs, defs_to_regs_in_block};
pub(crate) use from_ssa::Scratch as FromSsaScratch;
pub use from_ssa::{OutOfSsaView, from_ssa, from_ssa_packed, from_ssa_phi_webs};
use function_graph::graph_of_function;
pub(crate) use into_ssa::IntoSsa;
use into_ssa::judge;
pub use lcssa::lcssa;
pub use phis_to_regs::{phis_to_regs, phis_to_regs_in_block};
pub(crate) use register_writes::give_phis_values;
pub use regs_to_ssa::regs_to_ssa;
pub(crate) use repair_ssa::repair_in_proportion;
pub use repair_ssa::{repair_ssa, repair_ssa_with_clones};
pub(crate) use reroute::free_indexed_phis;
pub use vars_to_ssa::vars_to_ssa;
