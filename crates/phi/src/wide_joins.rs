//! The predecessors of *wide joins*: blocks with many more predecessors than a variable has
//! [stretches](crate::landmarks).
//!
//! A loop with a thousand breaks and a thousand variables has a million phi sources at its exit,
//! though the phis may all turn out to be redundant. But the predecessors in one stretch all give
//! the same source. So such a phi at first gets only a *sample*, the first predecessor of each
//! stretch. That is enough to tell whether it is redundant, and only if not does it get the rest.
//!
//! ```text
//! predecessors at positions   3  5  7  9  11  13
//! stretches of x              a-----  b---------
//! sample                      3: a    9: b
//! ```

use alloc::collections::BTreeMap;

use phiweb_cfg::{Cfg, Dominators, Position};
use phiweb_core::tables::{IndexVec, Span};
use phiweb_core::{Block, Edge};

/// A sample pays for itself only if it leaves out at least this many sources.
const MIN_SAVING: usize = 32;

phiweb_core::index_types! {
    struct Sorted;
}

#[derive(Clone, Debug, Default)]
pub(crate) struct WideJoins {
    /// The joins that were asked about.
    joins: BTreeMap<Block, Predecessors>,
    /// Join by join, the position of each reachable predecessor and its first edge.
    sorted: IndexVec<Sorted, (Position, Edge)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Predecessors {
    /// The reachable ones that were not yet skipped.
    rest: Span<Sorted>,
    /// Of all, the unreachable ones included.
    pub count: usize,
}

impl WideJoins {
    #[inline]
    pub fn clear(&mut self) {
        self.joins.clear();
        self.sorted.clear();
    }

    #[inline]
    pub fn is_wide(cfg: &Cfg, block: Block, stretch_count: usize) -> bool {
        cfg.predecessors(block).len() > 2 * stretch_count + MIN_SAVING
    }

    /// The predecessors of `join`, in the order of their positions.
    pub fn predecessors(
        &mut self,
        cfg: &Cfg,
        dominators: &Dominators,
        join: Block,
    ) -> Predecessors {
        *self.joins.entry(join).or_insert_with(|| {
            let (start, groups) = (self.sorted.next_idx(), cfg.predecessor_groups(join));
            let edges = groups.clone().map(|edges| edges[0]).filter(|e| cfg.is_reachable(e.from()));
            self.sorted.extend(edges.map(|edge| (dominators.position(edge.from()), edge)));
            let rest = Span::new(start, self.sorted.next_idx());
            rest.of_mut(&mut self.sorted).sort_unstable();
            Predecessors { rest, count: groups.count() }
        })
    }

    pub fn first(&self, predecessors: Predecessors) -> Option<(Position, Edge)> {
        predecessors.rest.of(&self.sorted).first().copied()
    }

    /// Drops those before `end`.
    pub fn skip_to(&self, predecessors: &mut Predecessors, end: Position) {
        let rest = predecessors.rest.of(&self.sorted);
        predecessors.rest.start += rest.partition_point(|&(position, _)| position < end);
    }
}
