//! Passes by name.

use phiweb_ir::{Function, Globals, Module};
use phiweb_passes::{Context, PassError};
use std::fmt;

pub(crate) type FunctionPass = fn(&mut Function, &Globals, &mut Context) -> Result<bool, PassError>;
pub(crate) type ModulePass = fn(&mut Module, &mut Context) -> Result<bool, PassError>;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Scope {
    Function(FunctionPass),
    Module(ModulePass),
}

/// A row of the pass table.
#[derive(Debug)]
pub struct Pass {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) scope: Scope,
}

impl Pass {
    /// Every pass, in the order of `phiweb passes`.
    pub fn all() -> &'static [Self] {
        crate::table::PASSES
    }

    /// The pass with this name.
    pub fn named(name: &str) -> Result<&'static Self, UnknownPass> {
        Self::all().iter().find(|pass| pass.name == name).ok_or_else(|| UnknownPass(name.into()))
    }

    /// The name, as `--passes` takes it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What the pass does, in one line.
    pub fn summary(&self) -> &'static str {
        self.summary
    }
}

/// No pass has the name that was asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownPass(String);

impl fmt::Display for UnknownPass {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "there is no pass `{}`", self.0.escape_debug())
    }
}

impl std::error::Error for UnknownPass {}
