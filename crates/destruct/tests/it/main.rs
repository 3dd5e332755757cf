//! Tests of the public API.

mod parallel;
