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
    pushed: Vec<(u32, T)>,
    items: Vec<T>,
    starts: Vec<u32>,
}

impl<T> Default for Groups<T> {
    fn default() -> Self {
        Self { pushed: Vec::new(), items: Vec::new(), starts: Vec::new() }
    }
}

impl<T: Copy> Groups<T> {
    /// Forgets what was pushed but never sorted.
    pub fn clear(&mut self) {
        self.pushed.clear();
    }

    #[inline]
    pub fn push(&mut self, key: u32, item: T) {
        self.pushed.push((key, item));
    }

    /// Replaces the groups with what has been pushed, under keys below `key_bound`.
    pub fn sort(&mut self, key_bound: usize) {
        refill(&mut self.starts, key_bound + 1, 0);
        let Some(&(_, filler)) = self.pushed.first() else { return };
        self.items.resize(self.pushed.len(), filler);
        for &(key, _) in &self.pushed {
            self.starts[key as usize] += 1;
        }
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        for (key, item) in self.pushed.drain(..).rev() {
            let start = &mut self.starts[key as usize];
            *start -= 1;
            self.items[*start as usize] = item;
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
