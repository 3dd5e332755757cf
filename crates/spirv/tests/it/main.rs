//! Tests that need only Rust. With `PHIWEB_SPIRV_VAL` set to the path of `spirv-val`, it also judges
//! every module that they take to be valid.

mod assembly;
mod errors;
mod generated;
mod mutations;
mod reading;
mod round_trips;
mod unknown;
mod writing;
