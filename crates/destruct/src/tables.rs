//! Containers that keep their memory from one function to the next.

use alloc::vec::Vec;

/// "No such number", in tables of `u32`.
pub(crate) const NONE: u32 = u32::MAX;

/// Makes `table` hold `len` copies of `value`, in the memory it already has.
pub(crate) fn refill<T: Clone>(table: &mut Vec<T>, len: usize, value: T) {
    table.clear();
    table.resize(len, value);
}

/// Items grouped by a dense key, each group in the order of pushing: a counting sort.
#[derive(Clone, Debug)]
pub(crate) struct Groups<T> {
    keys: Vec<u32>,
    items: Vec<T>,
    spare: Vec<T>,
    starts: Vec<u32>,
}

impl<T> Default for Groups<T> {
    fn default() -> Self {
        Self { keys: Vec::new(), items: Vec::new(), spare: Vec::new(), starts: Vec::new() }
    }
}

impl<T: Copy> Groups<T> {
    pub fn clear(&mut self) {
        self.keys.clear();
        self.items.clear();
    }

    #[inline]
    pub fn push(&mut self, key: u32, item: T) {
        self.keys.push(key);
        self.items.push(item);
    }

    /// Forms the groups, once all is pushed under keys below `key_bound`.
    pub fn sort(&mut self, key_bound: usize) {
        refill(&mut self.starts, key_bound + 2, 0);
        if self.keys.is_empty() {
            return;
        }
        // Each start is first kept one place up, and comes down as its group is filled.
        let is_sorted = self.keys.is_sorted();
        let counts = &mut self.starts[if is_sorted { 1 } else { 2 }..];
        self.keys.iter().for_each(|&key| counts[key as usize] += 1);
        let mut total = 0;
        for count in counts {
            total += *count;
            *count = total;
        }
        if !is_sorted {
            self.spare.clone_from(&self.items);
            for (&key, &item) in self.keys.iter().zip(&self.spare) {
                let next = &mut self.starts[key as usize + 1];
                self.items[*next as usize] = item;
                *next += 1;
            }
        }
    }

    #[inline]
    pub fn get(&self, key: u32) -> &[T] {
        &self.items[self.starts[key as usize] as usize..self.starts[key as usize + 1] as usize]
    }
}

/// Disjoint sets, with path halving.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sets {
    parents: Vec<u32>,
}

impl Sets {
    /// Makes `len` sets of one member each.
    pub fn reset(&mut self, len: usize) {
        self.parents.clear();
        self.parents.extend(0..len as u32);
    }

    #[inline]
    pub fn root(&mut self, mut member: u32) -> u32 {
        loop {
            let parent = self.parents[member as usize];
            if parent == member {
                return member;
            }
            let grandparent = self.parents[parent as usize];
            self.parents[member as usize] = grandparent;
            member = grandparent;
        }
    }

    /// Puts the set whose root is `child` under `root`.
    #[inline]
    pub fn link(&mut self, root: u32, child: u32) {
        self.parents[child as usize] = root;
    }
}
