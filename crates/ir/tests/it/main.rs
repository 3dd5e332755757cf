//! Tests through the public API.

mod editing;
mod text;
