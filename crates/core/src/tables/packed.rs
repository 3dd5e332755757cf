//! An optional index that is no larger than the index.

use core::fmt;
use core::marker::PhantomData;

use index_vec::Idx;

/// An `Option<I>` in four bytes. `u32::MAX` stands for none, so none sorts last.
///
/// ```
/// use phiweb_core::{Block, tables::Packed};
///
/// let mut parent = Packed::NONE;
/// assert_eq!(parent.replace(Block::new(7)), None);
/// assert_eq!(parent.get(), Some(Block::new(7)));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Packed<I>(u32, PhantomData<I>);

impl<I: Idx> Packed<I> {
    /// No index.
    pub const NONE: Self = Self(u32::MAX, PhantomData);

    /// Holds `index`.
    #[inline]
    pub fn some(index: I) -> Self {
        debug_assert!(index.index() < u32::MAX as usize, "{index:?} is too large to pack");
        Self(index.index() as u32, PhantomData)
    }

    /// The index, if there is one.
    #[inline]
    pub fn get(self) -> Option<I> {
        self.is_some().then(|| I::from_usize(self.0 as usize))
    }

    /// The index, or else `other`. That takes no branch.
    #[inline]
    pub fn get_or(self, other: I) -> I {
        let raw = core::hint::select_unpredictable(self.is_some(), self.0, other.index() as u32);
        I::from_usize(raw as usize)
    }

    /// Whether there is an index.
    #[inline]
    pub fn is_some(self) -> bool {
        self.0 != u32::MAX
    }

    /// Whether there is none.
    #[inline]
    pub fn is_none(self) -> bool {
        self.0 == u32::MAX
    }

    /// Stores `index`, and gives what was there.
    #[inline]
    pub fn replace(&mut self, index: I) -> Option<I> {
        core::mem::replace(self, Self::some(index)).get()
    }

    /// Stores none, and gives what was there.
    #[inline]
    pub fn take(&mut self) -> Option<I> {
        core::mem::take(self).get()
    }
}

impl<I: Idx> Default for Packed<I> {
    #[inline]
    fn default() -> Self {
        Self::NONE
    }
}

impl<I: Idx> From<I> for Packed<I> {
    #[inline]
    fn from(index: I) -> Self {
        Self::some(index)
    }
}

impl<I: Idx> From<Option<I>> for Packed<I> {
    #[inline]
    fn from(index: Option<I>) -> Self {
        index.map_or(Self::NONE, Self::some)
    }
}

impl<I: Idx> fmt::Debug for Packed<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}
