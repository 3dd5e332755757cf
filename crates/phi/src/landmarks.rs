//! A variable's *landmarks*: the blocks that write it or may need a phi for it. This module finds
//! the nearest one that dominates a block, without climbing the tree.
//!
//! In the dominator tree's preorder, a landmark dominates one span of positions. Those spans nest,
//! so they cut the order into *stretches* that each have one nearest landmark:
//!
//! ```text
//! position    0  1  2  3  4  5  6  7
//! landmark a     [--------------]
//! landmark b           [--]
//! stretches      a     b     a     none
//! ```
//!
//! A lookup is a binary search among the stretches, of which there are at most two a landmark.

use core::cmp::Reverse;
use core::ops::{Index, IndexMut};

use phiweb_cfg::{Dominators, Position};
use phiweb_core::Block;
use phiweb_core::tables::{IndexVec, Packed, Span};

use crate::Phi;

phiweb_core::index_types! {
    pub(crate) struct LandmarkId;
    struct StretchId;
}

/// What a variable holds at the top of a block. A block only ever moves down this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Top {
    /// What it holds at the end of the immediate dominator.
    Inherited,
    /// A phi, which is made when a lookup gets here.
    NeedsPhi,
    Phi(Phi),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Landmark<W> {
    pub block: Block,
    pub subtree: Span<Position>,
    /// The nearest landmark that strictly dominates it.
    pub parent: Packed<LandmarkId>,
    pub top: Top,
    /// The last write that is known in the block.
    pub write: Option<W>,
}

impl<W: Copy> Landmark<W> {
    #[inline]
    pub fn write_unless_in(&self, skipped: Option<Block>) -> Option<W> {
        self.write.filter(|_| Some(self.block) != skipped)
    }
}

/// It lasts until the next one starts.
#[derive(Clone, Copy, Debug)]
struct Stretch {
    start: Position,
    nearest: Packed<LandmarkId>,
}

/// One variable's part of the [`Landmarks`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Table {
    landmarks: Span<LandmarkId>,
    stretches: Span<StretchId>,
}

impl Table {
    #[inline]
    pub fn stretch_count(self) -> usize {
        self.stretches.len()
    }
}

/// The tables of all variables. To make one, add its landmarks and then call `make_table`.
#[derive(Clone, Debug)]
pub(crate) struct Landmarks<W> {
    all: IndexVec<LandmarkId, Landmark<W>>,
    /// Where those start that are in no table yet.
    first_added: LandmarkId,
    stretches: IndexVec<StretchId, Stretch>,
}

impl<W> Default for Landmarks<W> {
    fn default() -> Self {
        Self { all: IndexVec::new(), first_added: LandmarkId::new(0), stretches: IndexVec::new() }
    }
}

impl<W: Copy> Landmarks<W> {
    #[inline]
    pub fn clear(&mut self) {
        self.all.clear();
        self.first_added = LandmarkId::new(0);
        self.stretches.clear();
    }

    /// Makes room for so many more landmarks.
    pub fn reserve(&mut self, count: usize) {
        self.all.reserve(count);
        self.stretches.reserve(2 * count);
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// Adds a landmark for the next table. They may come in any order, and repeat a block.
    #[inline]
    pub fn add(&mut self, dominators: &Dominators, block: Block, top: Top, write: Option<W>) {
        let subtree = dominators.subtree(block);
        self.all.push(Landmark { block, subtree, parent: Packed::NONE, top, write });
    }

    /// Adds a copy of each landmark of `table`.
    pub fn add_all(&mut self, table: Table) {
        self.all.raw.extend_from_within(table.landmarks.start.index()..table.landmarks.end.index());
    }

    /// Those added for the next table.
    #[inline]
    pub fn added(&self) -> &[Landmark<W>] {
        &self.all.raw[self.first_added.index()..]
    }

    /// Makes a table of the added landmarks, in one sweep along the preorder.
    pub fn make_table(&mut self) -> Table {
        let added = Span::new(self.first_added, self.all.next_idx());
        // They mostly come latest first, and sorting is quickest when little has to move.
        added.of_mut(&mut self.all).sort_unstable_by_key(|it| Reverse(it.subtree.start));
        added.of_mut(&mut self.all).reverse();
        let first_stretch = self.stretches.next_idx();
        // The last landmark that was kept, and where the next one goes.
        let (mut latest, mut kept) = (None, added.start);
        for id in added.iter() {
            let landmark = self.all[id];
            let previous = latest.map(|id: LandmarkId| &mut self.all[id]);
            if let Some(same) = previous.filter(|previous| previous.block == landmark.block) {
                same.top = same.top.max(landmark.top);
                same.write = same.write.or(landmark.write);
                continue;
            }
            let parent = self.leave_before(latest, landmark.subtree.start);
            self.all[kept] = Landmark { parent: parent.into(), ..landmark };
            self.stretches.push(Stretch { start: landmark.subtree.start, nearest: kept.into() });
            (latest, kept) = (Some(kept), kept + 1);
        }
        self.leave_before(latest, Position::from_raw(u32::MAX));
        self.all.truncate(kept.index());
        self.first_added = kept;
        Table {
            landmarks: Span::new(added.start, kept),
            stretches: Span::new(first_stretch, self.stretches.next_idx()),
        }
    }

    /// Climbs from `inner` to the first landmark that dominates `position`. Where each one on the
    /// way ends, a stretch of its parent starts.
    #[inline]
    fn leave_before(
        &mut self,
        mut inner: Option<LandmarkId>,
        position: Position,
    ) -> Option<LandmarkId> {
        while let Some(left) = inner.map(|id| &self.all[id]).filter(|it| it.subtree.end <= position)
        {
            inner = left.parent.get();
            if left.subtree.end < position {
                self.stretches.push(Stretch { start: left.subtree.end, nearest: left.parent });
            }
        }
        inner
    }

    /// The stretches of `table` that start at or before `position`, and the others.
    #[inline]
    fn split_at(&self, table: Table, position: Position) -> (&[Stretch], &[Stretch]) {
        let stretches = table.stretches.of(&self.stretches);
        stretches.split_at(stretches.partition_point(|stretch| stretch.start <= position))
    }

    /// The nearest landmark of `table` that dominates the block at `position`.
    #[inline]
    pub fn nearest(&self, table: Table, position: Position) -> Option<LandmarkId> {
        let nearest = self.split_at(table, position).0.last()?.nearest.get();
        debug_assert!(nearest.is_none_or(|id| self.all[id].subtree.contains(position)));
        nearest
    }

    /// Where the stretch that holds `position` ends, unless it is the last.
    pub fn stretch_end(&self, table: Table, position: Position) -> Option<Position> {
        self.split_at(table, position).1.first().map(|next| next.start)
    }
}

impl<W> Index<LandmarkId> for Landmarks<W> {
    type Output = Landmark<W>;

    #[inline]
    fn index(&self, id: LandmarkId) -> &Landmark<W> {
        &self.all[id]
    }
}

impl<W> IndexMut<LandmarkId> for Landmarks<W> {
    #[inline]
    fn index_mut(&mut self, id: LandmarkId) -> &mut Landmark<W> {
        &mut self.all[id]
    }
}
