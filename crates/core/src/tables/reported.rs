//! Tables that are indexed by what an adapter reports, and so may meet an id beyond its bound.

use core::fmt::Display;

use index_vec::{Idx, IndexVec};

use crate::{Block, Value, Variable};

/// An id for which an adapter states a bound.
pub trait Bounded: Idx + Display {
    /// The method that gives the bound.
    const BOUND: &'static str;
}

impl Bounded for Block {
    const BOUND: &'static str = "Graph::block_bound";
}

impl Bounded for Value {
    const BOUND: &'static str = "Ssa::value_bound";
}

impl Bounded for Variable {
    const BOUND: &'static str = "Variables::variable_bound";
}

/// [`refill`](super::refill), up to a bound that an adapter gave.
///
/// # Panics
/// If `bound` does not fit 32 bits.
#[inline]
pub fn refill_to_bound<I: Bounded, T: Clone>(table: &mut IndexVec<I, T>, bound: usize, value: T) {
    assert!(u32::try_from(bound).is_ok(), "`{}` gives {bound}, but must fit 32 bits", I::BOUND);
    super::refill(table, bound, value);
}

/// `&mut table[id]`, at the same cost, for an id that came through the trait method `method`.
///
/// # Panics
/// If `id` is beyond the table, with a message that names the method and the rule.
#[inline(always)]
pub fn reported<'a, I: Bounded, T>(
    table: &'a mut IndexVec<I, T>,
    id: I,
    method: &'static str,
) -> &'a mut T {
    let bound = table.len();
    table.raw.get_mut(id.index()).unwrap_or_else(|| beyond_bound(id, bound, method))
}

/// Panics because `method` named `id`, which is not below `bound`.
#[cold]
#[inline(never)]
pub fn beyond_bound<I: Bounded>(id: I, bound: usize, method: &str) -> ! {
    panic!("`{method}` names {id}, but ids must be below `{}`, which is {bound}", I::BOUND)
}
