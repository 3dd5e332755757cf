//! A lazy phi builder for any IR.

#![no_std]
#![forbid(unsafe_code)]
