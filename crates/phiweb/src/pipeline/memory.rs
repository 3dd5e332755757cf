//! The working memory that runs of a pipeline hand on to later ones. Growing it afresh for each small
//! shader would take several percent of the time.

use phiweb_check::Verifier;
use phiweb_passes::Context;
use std::fmt;
use std::sync::{Mutex, PoisonError};

/// What one thread needs. None of it bears on a result. The parts are boxed, as they are large
/// and are moved several times in each run.
#[derive(Default)]
pub(super) struct Memory {
    pub(super) context: Box<Context>,
    pub(super) input_verifier: Box<Verifier>,
    pub(super) verifier: Box<Verifier>,
}

/// The memory of runs that ended well. One that fails may leave its own in any state, and drops it.
#[derive(Default)]
pub(super) struct Spares(Mutex<Vec<Memory>>);

impl Spares {
    pub(super) fn take(&self) -> Memory {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default()
    }

    pub(super) fn keep(&self, memory: Memory) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(memory);
    }
}

impl Clone for Spares {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl fmt::Debug for Spares {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("..")
    }
}
