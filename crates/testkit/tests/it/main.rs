//! Tests that the testkit generates what it promises, and catches what it should.

mod catching;
mod generating;
mod variables;
