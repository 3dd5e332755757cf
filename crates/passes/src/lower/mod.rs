//! Lowerings, which bring code nearer to what a back end selects instructions from.

mod alu_to_scalar;
mod const_to_scalar;
mod flat_memory;
mod global_addresses;
mod locals_to_regs;
mod lower_atomics;
mod lower_idiv;
mod lower_io;
mod lower_system_values;
mod phis_to_scalar;

pub use alu_to_scalar::alu_to_scalar;
pub use const_to_scalar::const_to_scalar;
pub use locals_to_regs::locals_to_regs;
pub use lower_atomics::lower_atomics;
pub use lower_idiv::lower_idiv;
pub use lower_io::{SizeOf, io_bases, lower_io, lower_io_with, vec4_slots};
pub use lower_system_values::lower_system_values;
pub use phis_to_scalar::phis_to_scalar;
