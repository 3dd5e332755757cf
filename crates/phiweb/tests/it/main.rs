//! Tests of the library and of the binary.

mod files;
mod support;
