//! Why a pass stopped.

use phiweb_ir::{Function, Global, Globals};
use std::fmt;

/// A pass refused its input, or a checker rejected its plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassError {
    place: String,
    cause: String,
}

impl PassError {
    /// An error inside `function`.
    pub fn new(function: &Function, globals: &Globals, cause: impl fmt::Display) -> Self {
        Self::at_global(function.global(), globals, cause)
    }

    /// An error about the module as a whole.
    pub fn in_module(cause: impl fmt::Display) -> Self {
        Self { place: "the module".into(), cause: cause.to_string() }
    }

    /// An error at a function, variable or type.
    pub fn at_global(global: Global, globals: &Globals, cause: impl fmt::Display) -> Self {
        let place = match globals.name(global) {
            Some(name) => format!("@{}", name.escape_debug()),
            None => {
                format!("@{}", globals.spirv_id(global).map_or(global.index(), |id| id as usize))
            }
        };
        Self { place, cause: cause.to_string() }
    }
}

impl fmt::Display for PassError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "in {}: {}", self.place, self.cause)
    }
}

impl std::error::Error for PassError {}
