//! SSA, optimisation and lowering passes over phiweb's IR.

#![forbid(unsafe_code)]
