//! The verifier and reference interpreter of phiweb's IR.

#![forbid(unsafe_code)]
