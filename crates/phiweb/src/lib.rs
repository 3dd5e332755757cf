//! Takes programs into SSA form and out again; optimises SPIR-V.

#![forbid(unsafe_code)]
