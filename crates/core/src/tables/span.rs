//! A range of indices that can be copied.

use index_vec::{Idx, IndexVec};

/// The indices from `start` up to, but not including, `end`.
///
/// ```
/// use phiweb_core::{Block, tables::{IndexVec, Span}};
///
/// let letters: IndexVec<Block, char> = "abcd".chars().collect();
/// let span = Span::new(Block::new(1), Block::new(3));
/// assert_eq!(span.of(&letters), ['b', 'c']);
/// assert_eq!([0, 1, 2, 3].map(|id| span.contains(Block::new(id))), [false, true, true, false]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span<I> {
    /// The first index.
    pub start: I,
    /// One past the last.
    pub end: I,
}

impl<I: Idx> Span<I> {
    /// The span `start..end`.
    #[inline]
    pub fn new(start: I, end: I) -> Self {
        debug_assert!(start <= end);
        Self { start, end }
    }

    /// How many indices it has.
    #[inline]
    pub fn len(self) -> usize {
        self.end.index() - self.start.index()
    }

    /// Whether it has none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// Whether it has `index`. One before the start wraps around, so one comparison is enough.
    #[inline]
    pub fn contains(self, index: I) -> bool {
        index.index().wrapping_sub(self.start.index()) < self.len()
    }

    /// Its indices, in order.
    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + Clone {
        (self.start.index()..self.end.index()).map(I::from_usize)
    }

    /// Its part of `table`.
    #[inline]
    pub fn of<T>(self, table: &IndexVec<I, T>) -> &[T] {
        &table.raw[self.start.index()..self.end.index()]
    }

    /// Its part of `table`, to change.
    #[inline]
    pub fn of_mut<T>(self, table: &mut IndexVec<I, T>) -> &mut [T] {
        &mut table.raw[self.start.index()..self.end.index()]
    }
}
