//! Compiles and runs the examples of docs/own-ir.md.

#[cfg(doctest)]
#[doc = include_str!(concat!(env!("OUT_DIR"), "/guide.md"))]
struct Guide;
