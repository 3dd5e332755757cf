//! Proptest strategies and behaviour checks for passes over phiweb's IR.

#![forbid(unsafe_code)]
