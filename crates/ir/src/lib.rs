//! A typed SSA IR with vector registers, swizzles and a text format.

#![forbid(unsafe_code)]
