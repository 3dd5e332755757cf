//! Disjoint sets.

use index_vec::{Idx, IndexVec};

/// Disjoint sets of indices, each named by one member, its root.
///
/// The caller chooses which root survives a merge. Path halving alone keeps the amortised time of
/// an operation logarithmic (Tarjan and van Leeuwen, 1984).
///
/// ```
/// use phiweb_core::{Value, tables::UnionFind};
///
/// let [a, b, c, d] = [0, 1, 2, 3].map(Value::new);
/// let mut sets = UnionFind::default();
/// sets.reset(4);
/// sets.link(b, a);
/// sets.link(c, b);
/// assert_eq!([a, b, c, d].map(|member| sets.root(member)), [c, c, c, d]);
/// ```
#[derive(Clone, Debug)]
pub struct UnionFind<I: Idx> {
    /// A root is its own parent.
    parents: IndexVec<I, I>,
}

impl<I: Idx> Default for UnionFind<I> {
    fn default() -> Self {
        Self { parents: IndexVec::new() }
    }
}

impl<I: Idx> UnionFind<I> {
    /// Makes `len` sets of one member each.
    #[inline]
    pub fn reset(&mut self, len: usize) {
        self.parents.clear();
        self.parents.extend(super::indices::<I>(len));
    }

    /// Adds a set of one new member.
    #[inline]
    pub fn push(&mut self) -> I {
        self.parents.push(self.parents.next_idx())
    }

    /// Whether `member` names its set.
    #[inline]
    pub fn is_root(&self, member: I) -> bool {
        self.parents[member] == member
    }

    /// The root of the set that holds `member`.
    #[inline]
    pub fn root(&mut self, mut member: I) -> I {
        loop {
            let parent = self.parents[member];
            if parent == member {
                return member;
            }
            let grandparent = self.parents[parent];
            self.parents[member] = grandparent;
            member = grandparent;
        }
    }

    /// Merges the set whose root is `child` into the set whose root is `root`.
    #[inline]
    pub fn link(&mut self, root: I, child: I) {
        debug_assert!(self.is_root(root) && self.is_root(child));
        self.parents[child] = root;
    }
}
