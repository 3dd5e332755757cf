//! Tests of the public API, on an IR of their own.

mod cases;
mod dispatch;
mod generate;
mod model;
mod oracle;
mod packing;
mod parallel;
mod properties;
mod shapes;
