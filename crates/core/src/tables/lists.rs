//! Linked lists that share one allocation.

use alloc::vec::Vec;

/// A pool of singly linked lists. The caller keeps a [`List`] for each, wherever it suits.
///
/// ```
/// use phiweb_core::tables::{List, Lists};
///
/// let (mut pool, mut odd, mut even) = (Lists::default(), List::EMPTY, List::EMPTY);
/// for number in 1..=5 {
///     pool.push(if number % 2 == 1 { &mut odd } else { &mut even }, number);
/// }
/// assert!(pool.iter(odd).eq([5, 3, 1]));
/// assert_eq!(pool.pop(&mut even), Some(4));
/// assert!(pool.iter(even).eq([2]));
/// ```
#[derive(Clone, Debug)]
pub struct Lists<T> {
    /// Each item, and the rest of its list.
    links: Vec<(T, List)>,
}

/// One list of a [`Lists`]. Links never change, so a copy is a snapshot and serves as a cursor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct List(u32);

impl List {
    /// The list with no items. It points past the end of every pool.
    pub const EMPTY: Self = Self(u32::MAX);

    /// Whether it has no items.
    #[inline]
    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }
}

impl Default for List {
    #[inline]
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { links: Vec::new() }
    }
}

impl<T: Copy> Lists<T> {
    /// Forgets every list.
    #[inline]
    pub fn clear(&mut self) {
        self.links.clear();
    }

    /// How many items were pushed, on all lists together.
    #[inline]
    pub fn item_count(&self) -> usize {
        self.links.len()
    }

    /// Puts `item` at the front of `list`.
    #[inline]
    pub fn push(&mut self, list: &mut List, item: T) {
        debug_assert!(self.links.len() < u32::MAX as usize);
        let rest = core::mem::replace(list, List(self.links.len() as u32));
        self.links.push((item, rest));
    }

    /// The item that was pushed last.
    #[inline]
    pub fn first(&self, mut list: List) -> Option<T> {
        self.pop(&mut list)
    }

    /// Takes the first item off `list`. Copies of `list` still have it.
    #[inline]
    pub fn pop(&self, list: &mut List) -> Option<T> {
        let &(item, rest) = self.links.get(list.0 as usize)?;
        *list = rest;
        Some(item)
    }

    /// The items of all lists together, latest first, to change them.
    #[inline]
    pub fn latest_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.links.iter_mut().rev().map(|(item, _)| item)
    }

    /// The items of `list`, latest first.
    #[inline]
    pub fn iter(&self, mut list: List) -> impl Iterator<Item = T> + Clone {
        core::iter::from_fn(move || self.pop(&mut list))
    }
}
