//! Panics for callers that break a rule of the API.

use phiweb_core::{Block, Value};

/// Panics unless `value`, which was passed to or by `method`, is below the function's bound.
#[inline]
pub(crate) fn require_value(value: Value, bound: usize, method: &str) {
    if value.index() >= bound {
        beyond_bound(&value, "Ssa::value_bound", bound, method);
    }
}

/// The same for a block.
#[inline]
pub(crate) fn require_block(block: Block, bound: usize, method: &str) {
    if block.index() >= bound {
        beyond_bound(&block, "Graph::block_bound", bound, method);
    }
}

#[cold]
fn beyond_bound(id: &dyn core::fmt::Display, bounded_by: &str, bound: usize, method: &str) -> ! {
    panic!("`{method}` names {id}, but every id must be below `{bounded_by}`, which is {bound}")
}
