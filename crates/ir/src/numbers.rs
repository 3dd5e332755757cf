//! The numbers from SPIR-V that several files need.

pub const OP_ENTRY_POINT: u16 = 15;
pub const OP_EXECUTION_MODE: u16 = 16;
pub const OP_CAPABILITY: u16 = 17;
pub const OP_EXECUTION_MODE_ID: u16 = 331;
