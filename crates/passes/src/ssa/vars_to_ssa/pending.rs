//! The loads and stores that are left for a plan.

use super::scan::{Access, Action};
use phiweb_core::tables::{IndexVec, refill};
use phiweb_ir::{Block, Function};
use std::hint::select_unpredictable;

#[derive(Debug, Default)]
pub(in crate::ssa) struct Pending {
    /// Indices of the scan's accesses, in order.
    pub(super) indices: Vec<u32>,
    runs: IndexVec<Block, Run>,
}

/// One block's part of the indices.
#[derive(Clone, Copy, Debug, Default)]
struct Run {
    start: u32,
    end: u32,
}

impl Pending {
    /// Leaves every load and store of a promoted variable to the plan.
    pub(super) fn take_all(&mut self, accesses: &[Access]) {
        let is_planned =
            |access: &Access| !matches!(access.action, Action::Describe | Action::Keep);
        self.indices.clear();
        self.indices.extend((0..).zip(accesses).filter(|it| is_planned(it.1)).map(|it| it.0));
    }

    /// Prepares for [`in_block`](Self::in_block).
    pub(super) fn divide_by_block(&mut self, function: &Function, accesses: &[Access]) {
        refill(&mut self.runs, function.block_bound(), Run::default());
        let runs = self.runs.as_mut_slice();
        let (mut start, mut latest) = (0, function.entry());
        for (position, &index) in (0..).zip(&self.indices) {
            let block = function.block_of(accesses[index as usize].inst).expect("it is in a block");
            (start, latest) = (select_unpredictable(block == latest, start, position), block);
            runs[block] = Run { start, end: position + 1 };
        }
    }

    #[inline]
    pub(super) fn in_block(&self, block: Block) -> &[u32] {
        let Run { start, end } = self.runs[block];
        &self.indices[start as usize..end as usize]
    }
}
