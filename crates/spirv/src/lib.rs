//! SPIR-V to phiweb's IR and back.

#![forbid(unsafe_code)]
