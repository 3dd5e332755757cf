//! The [landmarks](crate::landmarks) of each variable in a [`SmallGraph`], as one word.
//!
//! A climb then takes no steps. It ends at the last block that both dominates its start and can
//! stop it:
//!
//! ```text
//! position                0  1  2  3  4
//! writes and joins of x   x  x  .  x  .
//! dominators of 4         x  .  .  x  x
//! both                    x  .  .  x  .      so the climb from 4 ends at 3
//! ```

use phiweb_cfg::{BlockSet, Cfg, Dominators, Position, SmallGraph};
use phiweb_core::tables::IndexVec;
use phiweb_core::{Block, Variable};

use crate::{Phi, Phis, Reaching};

phiweb_core::index_types! {
    struct SlotId;
}

#[derive(Clone, Debug)]
pub(crate) struct LandmarkSets<W> {
    graph: SmallGraph,
    variables: IndexVec<Variable, Sets>,
    /// A row for each declared variable, with a slot for each position. Its sets say which slots
    /// count, so rows are never cleared.
    slots: IndexVec<SlotId, Slot<W>>,
    next_row: SlotId,
}

#[derive(Clone, Copy, Debug, Default)]
struct Sets {
    /// The blocks that were declared to write the variable.
    writers: BlockSet,
    /// The blocks whose slot has their last known write.
    written: BlockSet,
    /// The blocks that may need a phi.
    joins: BlockSet,
    /// The joins whose slot has their phi.
    merged: BlockSet,
    row: SlotId,
}

#[derive(Clone, Copy, Debug)]
struct Slot<W> {
    write: Option<W>,
    phi: Phi,
}

impl<W> Default for LandmarkSets<W> {
    fn default() -> Self {
        let (graph, variables, slots, next_row) = Default::default();
        Self { graph, variables, slots, next_row }
    }
}

impl<W: Copy> LandmarkSets<W> {
    #[inline]
    pub fn clear(&mut self) {
        self.variables.clear();
        self.next_row = SlotId::new(0);
    }

    /// Finds the landmarks of `variable`, which the reachable blocks of `writes` write.
    #[inline]
    pub fn declare(
        &mut self,
        cfg: &Cfg,
        dominators: &Dominators,
        variable: Variable,
        writes: impl Iterator<Item = (Block, Option<W>)>,
    ) {
        // Many functions declare no variable, and so need no frontiers.
        if self.variables.is_empty() {
            self.graph.compute(cfg, dominators);
        }
        if self.variables.len() <= variable.index() {
            self.variables.resize(variable.index() + 1, Sets::default());
        }
        let mut sets = Sets { row: self.next_row, ..Sets::default() };
        self.next_row += dominators.preorder().len();
        if self.slots.len() < self.next_row.index() {
            self.slots.resize(self.next_row.index(), Slot { write: None, phi: Phi::new(0) });
        }
        for (block, write) in writes {
            let position = dominators.position(block);
            sets.writers |= BlockSet::of(position);
            if write.is_some() {
                sets.written |= BlockSet::of(position);
                self.slots[sets.row + position.index()].write = write;
            }
        }
        sets.joins = self.graph.iterated_frontier(sets.writers);
        self.variables[variable] = sets;
    }

    /// Makes `write` the last so far in the block at `position`, if that is a landmark.
    #[inline]
    pub fn write(&mut self, variable: Variable, position: Position, write: W) -> bool {
        let block = BlockSet::of(position);
        let is_landmark = |sets: &&mut Sets| (sets.writers | sets.joins).meets(block);
        let Some(sets) = self.variables.get_mut(variable).filter(is_landmark) else { return false };
        sets.written |= block;
        self.slots[sets.row + position.index()].write = Some(write);
        true
    }

    /// What the climb from `block` finds. The write in `skipped` does not count.
    #[inline(always)]
    pub fn look_up(
        &mut self,
        dominators: &Dominators,
        phis: &mut Phis,
        variable: Variable,
        block: Block,
        skipped: Option<Block>,
    ) -> Reaching<W> {
        let Some(sets) = self.variables.get_mut(variable) else { return Reaching::Initial };
        let skipped = skipped.map_or(BlockSet::EMPTY, |it| BlockSet::of(dominators.position(it)));
        let written = sets.written - skipped;
        let Some(position) = (self.graph.dominators(block) & (written | sets.joins)).last() else {
            return Reaching::Initial;
        };
        let (stop, slot) = (BlockSet::of(position), &mut self.slots[sets.row + position.index()]);
        if written.meets(stop) {
            return Reaching::Write(slot.write.expect("its write is known"));
        }
        if !sets.merged.meets(stop) {
            sets.merged |= stop;
            slot.phi = phis.add(dominators.block_at(position), variable);
        }
        Reaching::Phi(slot.phi)
    }
}
