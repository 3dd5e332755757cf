//! SSA construction, SSA repair and loop-closed SSA for any IR.

#![no_std]
#![forbid(unsafe_code)]
