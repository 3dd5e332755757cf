//! Dominators, frontiers, loops and liveness for any control-flow graph.

#![no_std]
#![forbid(unsafe_code)]
