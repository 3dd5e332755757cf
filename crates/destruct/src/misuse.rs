//! Panics for callers that break a rule of the API.

use phiweb_core::tables::beyond_bound;
use phiweb_core::{Block, Value};

/// Panics unless `value`, which was passed to or by `method`, is below the function's bound.
#[inline]
pub(crate) fn require_value(value: Value, bound: usize, method: &str) {
    if value.index() >= bound {
        beyond_bound(value, bound, method);
    }
}

/// The same for a block.
#[inline]
pub(crate) fn require_block(block: Block, bound: usize, method: &str) {
    if block.index() >= bound {
        beyond_bound(block, bound, method);
    }
}
