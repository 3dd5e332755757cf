//! Tests of the verifier and the interpreter.

mod interpreter;
