//! What both commands need: reading a module, writing a file safely, and reporting.

pub mod bytes;
pub mod encoded;
pub mod failure;
pub mod input;
mod interrupt;
mod language;
pub mod memory;
pub mod output;
pub mod stats;
