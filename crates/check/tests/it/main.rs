//! Tests of the verifier and the interpreter.

mod damaged;
mod interpreter;
mod rules;
