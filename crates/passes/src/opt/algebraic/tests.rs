//! Each built-in rule against the interpreter.
