//! The containers that phiweb's own crates share. They are not part of the promised API.
//!
//! All are keyed by typed indices, and keep their memory from one function to the next.
//!
//! | To hold | Use |
//! |---|---|
//! | One item for each index | [`IndexVec`], sized by [`refill`] |
//! | An index or nothing, in four bytes | [`Packed`] |
//! | A range of indices | [`Span`] |
//! | Many short lists that grow while they are read | [`Lists`] |
//! | Many lists that are written first and read afterwards | [`Groups`] |
//! | Sets that only ever merge | [`UnionFind`] |

mod groups;
mod lists;
mod packed;
mod reported;
mod span;
mod union_find;

pub use groups::Groups;
pub use index_vec::{Idx, IndexSlice, IndexVec, define_index_type};
pub use lists::{List, Lists};
pub use packed::Packed;
pub use reported::{Bounded, beyond_bound, refill_to_bound, reported};
pub use span::Span;
pub use union_find::UnionFind;

/// Declares the 32-bit index types of a crate's own numberings.
///
/// They count things that are in memory, so only debug builds check that they fit.
///
/// ```
/// phiweb_core::index_types! {
///     /// A node of some tree.
///     pub struct Node;
/// }
/// assert_eq!(format!("{:?}", Node::new(3) + 1), "4");
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! index_types {
    ($($(#[$attribute:meta])* $visibility:vis struct $name:ident;)+) => {$(
        $crate::tables::define_index_type! {
            $(#[$attribute])*
            $visibility struct $name = u32;
            DISABLE_MAX_INDEX_CHECK = !cfg!(debug_assertions);
            DEFAULT = $name::from_raw_unchecked(0);
        }
    )+};
}

/// Makes `table` hold `len` copies of `value`, in the memory it already has.
#[inline]
pub fn refill<I: Idx, T: Clone>(table: &mut IndexVec<I, T>, len: usize, value: T) {
    table.clear();
    table.resize(len, value);
}

/// The first `len` indices, in order.
#[inline]
pub fn indices<I: Idx>(
    len: usize,
) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + Clone {
    (0..len).map(I::from_usize)
}
