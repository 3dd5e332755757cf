//! One place in a pipeline: a pass of the table, or one of the caller's own.

use crate::Pass;
use crate::pass::Scope;
use phiweb_ir::{Function, Globals, Module};
use phiweb_passes::{Context, PassError};
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

type OnFunction =
    dyn Fn(&mut Function, &Globals, &mut Context) -> Result<bool, PassError> + Send + Sync;
pub(super) type OnModule =
    dyn Fn(&mut Module, &mut Context) -> Result<bool, PassError> + Send + Sync;

#[derive(Clone)]
pub(super) enum Action {
    Function(Arc<OnFunction>),
    Module(Arc<OnModule>),
}

pub(super) struct Step {
    pub(super) name: &'static str,
    /// The row of the table, unless the pass is the caller's own.
    pub(super) row: Option<&'static Pass>,
    /// The wrapper lets callers hold a pipeline across `catch_unwind`.
    action: AssertUnwindSafe<Action>,
}

impl Step {
    pub(super) fn own(name: &'static str, action: Action) -> Self {
        Self { name, row: None, action: AssertUnwindSafe(action) }
    }

    pub(super) fn action(&self) -> &Action {
        &self.action
    }

    pub(super) fn takes_module(&self) -> bool {
        matches!(self.action(), Action::Module(_))
    }
}

impl From<&'static Pass> for Step {
    fn from(pass: &'static Pass) -> Self {
        let action = match pass.scope {
            Scope::Function(run) => Action::Function(Arc::new(run)),
            Scope::Module(run) => Action::Module(Arc::new(run)),
        };
        Self { row: Some(pass), ..Self::own(pass.name, action) }
    }
}

impl Clone for Step {
    fn clone(&self) -> Self {
        Self { row: self.row, ..Self::own(self.name, self.action().clone()) }
    }
}

impl fmt::Debug for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(out)
    }
}
