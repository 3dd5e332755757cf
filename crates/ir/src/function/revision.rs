//! Stamps that tell a cached analysis whether its function has changed.

use super::Function;
use std::sync::atomic::{AtomicU64, Ordering};

/// A state of one function. No other function's revision equals it, not even a clone's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Revision {
    identity: u64,
    edits: u64,
}

#[derive(Debug)]
pub(super) struct Revisions {
    identity: u64,
    pub(super) edits: u64,
    pub(super) control_flow_edits: u64,
}

impl Revisions {
    pub(super) fn new() -> Self {
        static NEXT_IDENTITY: AtomicU64 = AtomicU64::new(0);
        Self {
            identity: NEXT_IDENTITY.fetch_add(1, Ordering::Relaxed),
            edits: 0,
            control_flow_edits: 0,
        }
    }
}

impl Clone for Revisions {
    fn clone(&self) -> Self {
        Self::new()
    }
}

impl Function {
    /// Changes with every edit of code, registers or control flow.
    #[inline]
    pub fn revision(&self) -> Revision {
        let Revisions { identity, edits, control_flow_edits } = self.revisions;
        Revision { identity, edits: edits + control_flow_edits }
    }

    /// Changes with every edit of the blocks, their edges or their merge annotations.
    #[inline]
    pub fn control_flow_revision(&self) -> Revision {
        Revision { identity: self.revisions.identity, edits: self.revisions.control_flow_edits }
    }
}
