//! Tests of the library and of the binary.

mod commands;
#[cfg(unix)]
mod docs;
mod exercise;
mod files;
mod inputs;
mod library;
#[cfg(target_os = "linux")]
mod limits;
mod mutation;
mod outputs;
mod own_passes;
mod released;
mod spirv_opt;
mod support;
