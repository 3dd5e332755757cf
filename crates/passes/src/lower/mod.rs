//! Lowerings, which bring code nearer to what a back end selects instructions from.

mod alu_to_scalar;
mod const_to_scalar;
mod flat_memory;
mod locals_to_regs;
mod lower_idiv;
mod phis_to_scalar;

pub use alu_to_scalar::alu_to_scalar;
pub use const_to_scalar::const_to_scalar;
pub use locals_to_regs::locals_to_regs;
pub use lower_idiv::lower_idiv;
pub use phis_to_scalar::phis_to_scalar;
