//! Coalescing out-of-SSA and parallel copies for any IR.

#![no_std]
#![forbid(unsafe_code)]
