//! Refuses SPIR-V until `phiweb-spirv` can read and write it.
#![allow(missing_docs)]

use phiweb_ir::Module;

pub type ReadError = &'static str;
pub type WriteError = &'static str;
const MISSING: &str = "SPIR-V is not supported yet";

pub fn read(_: &[u8]) -> Result<(Module, Vec<String>), ReadError> {
    Err(MISSING)
}

pub fn read_words(_: &[u32]) -> Result<(Module, Vec<String>), ReadError> {
    Err(MISSING)
}

pub fn write(_: &Module) -> Result<Vec<u32>, WriteError> {
    Err(MISSING)
}
