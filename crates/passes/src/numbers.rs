//! The numbers from SPIR-V that several files need.

pub const OP_EXT_INST: u16 = 12;

pub const KERNEL_CAPABILITY: u32 = 6;
