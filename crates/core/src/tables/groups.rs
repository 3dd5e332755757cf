//! Items grouped by a dense key: a counting sort.

use alloc::vec::Vec;

use index_vec::Idx;

/// Items grouped by key. [`push`](Self::push) them all, [`sort`](Self::sort) once, and then
/// [`get`](Self::get) each group as a slice, in the order of pushing.
///
/// ```
/// use phiweb_core::{Block, tables::Groups};
///
/// let [a, b, c] = [0, 1, 2].map(Block::new);
/// let mut groups = Groups::default();
/// groups.extend([(c, 'x'), (a, 'y'), (c, 'z')]);
/// groups.sort(3);
/// assert_eq!([a, b, c].map(|key| groups.get(key)), [&['y'][..], &[], &['x', 'z']]);
/// ```
#[derive(Clone, Debug)]
pub struct Groups<K, T> {
    /// The key of each item, in the order of pushing.
    keys: Vec<K>,
    items: Vec<T>,
    unsorted: Vec<T>,
    /// The group of key `k` is `items[starts[k]..starts[k + 1]]`.
    starts: Vec<u32>,
}

impl<K, T> Default for Groups<K, T> {
    fn default() -> Self {
        Self { keys: Vec::new(), items: Vec::new(), unsorted: Vec::new(), starts: Vec::new() }
    }
}

impl<K: Idx, T: Copy> Groups<K, T> {
    /// Forgets every item.
    #[inline]
    pub fn clear(&mut self) {
        self.keys.clear();
        self.items.clear();
        self.starts.clear();
    }

    /// Adds `item` to the group of `key`.
    #[inline]
    pub fn push(&mut self, key: K, item: T) {
        debug_assert!(self.starts.is_empty(), "the groups are already sorted");
        self.keys.push(key);
        self.items.push(item);
    }

    /// Forms the groups. Every key must be below `key_bound`.
    pub fn sort(&mut self, key_bound: usize) {
        debug_assert!(self.starts.is_empty(), "the groups are already sorted");
        self.starts.resize(key_bound + 2, 0);
        if self.keys.is_empty() {
            return;
        }
        // Summing the counts gives each group's end, which is the next group's start. If items
        // have to move, the sums are stored one place further on. `starts[k + 1]` is then where
        // group `k` starts, and has become its end when the group is filled.
        let in_order = self.keys.is_sorted();
        let counts = &mut self.starts[if in_order { 1 } else { 2 }..];
        self.keys.iter().for_each(|key| counts[key.index()] += 1);
        let mut total = 0;
        for count in counts {
            total += *count;
            *count = total;
        }
        if !in_order {
            self.unsorted.clone_from(&self.items);
            for (key, &item) in self.keys.iter().zip(&self.unsorted) {
                let next = &mut self.starts[key.index() + 1];
                self.items[*next as usize] = item;
                *next += 1;
            }
        }
    }

    /// The items of `key`.
    #[inline]
    pub fn get(&self, key: K) -> &[T] {
        &self.items[self.starts[key.index()] as usize..self.starts[key.index() + 1] as usize]
    }

    /// The items of `key`, to reorder or change.
    #[inline]
    pub fn get_mut(&mut self, key: K) -> &mut [T] {
        &mut self.items[self.starts[key.index()] as usize..self.starts[key.index() + 1] as usize]
    }

    /// Every item: group after group, once they are sorted.
    #[inline]
    pub fn items(&self) -> &[T] {
        &self.items
    }
}

impl<K: Idx, T: Copy> Extend<(K, T)> for Groups<K, T> {
    #[inline]
    fn extend<Pairs: IntoIterator<Item = (K, T)>>(&mut self, pairs: Pairs) {
        pairs.into_iter().for_each(|(key, item)| self.push(key, item));
    }
}
