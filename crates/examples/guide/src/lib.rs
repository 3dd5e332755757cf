//! Compiles and runs the examples of docs/guide.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
