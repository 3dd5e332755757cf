//! Blocks, their instruction lists and their edges.

use super::{Function, NONE, linked};
use crate::{Block, Inst, Op};
use phiweb_core::{Graph, Program};
use smallvec::SmallVec;
use std::hint::select_unpredictable;

#[derive(Clone, Debug)]
pub(super) struct BlockRecord {
    pub(super) first: u32,
    pub(super) last: u32,
    /// Those of the last instruction, so that a search of the graph fetches no instruction.
    pub(super) targets: Targets,
    removed: bool,
    merge: Option<Box<Merge>>,
}

/// Where the word pool holds the blocks that an instruction branches to.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Targets {
    start: u32,
    count: u32,
}

impl Targets {
    /// For an instruction whose `word_count` words follow position `words` of the pool.
    #[inline(always)]
    pub(super) fn of(op: Op, words: u32, word_count: usize) -> Self {
        let count = match op {
            Op::Jump => 1,
            Op::Branch => 2,
            Op::Switch => word_count.div_ceil(3),
            _ => 0,
        };
        Self { start: words + 1, count: count.min(word_count) as u32 }
    }
}

/// SPIR-V's structured control flow: marks a block as the header of a selection or a loop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Merge {
    block: Block,
    continue_target: Option<Block>,
    control: SmallVec<[u32; 4]>,
}

impl Merge {
    /// A selection that merges at `block`, or with a continue target a loop. `control` is SPIR-V's
    /// selection or loop control mask, then its parameters.
    #[inline]
    pub fn new(block: Block, continue_target: Option<Block>, control: Vec<u32>) -> Self {
        Self { block, continue_target, control: SmallVec::from_slice(&control) }
    }

    /// The merge block.
    pub fn block(&self) -> Block {
        self.block
    }

    /// The continue target, if this is a loop.
    pub fn continue_target(&self) -> Option<Block> {
        self.continue_target
    }

    /// The control mask, then its parameters.
    pub fn control(&self) -> &[u32] {
        &self.control
    }

    /// The same annotation with each block that it names mapped.
    #[must_use]
    pub fn map_blocks(&self, mut map: impl FnMut(Block) -> Block) -> Self {
        let (block, control) = (map(self.block), self.control.clone());
        Self { block, continue_target: self.continue_target.map(map), control }
    }
}

impl Function {
    /// The block where execution starts. Nothing branches to it.
    #[inline]
    pub fn entry(&self) -> Block {
        Block::new(0)
    }

    /// A new, empty block.
    #[inline]
    pub fn add_block(&mut self) -> Block {
        self.revisions.control_flow_edits += 1;
        let targets = Targets::default();
        self.blocks.push(BlockRecord {
            first: NONE,
            last: NONE,
            targets,
            removed: false,
            merge: None,
        })
    }

    /// Removes a block and its instructions. The caller sees to what still names them.
    ///
    /// # Panics
    /// If `block` is the entry.
    pub fn remove_block(&mut self, block: Block) {
        assert!(block != self.entry(), "the entry block cannot be removed");
        while let Some(inst) = self.last_inst(block) {
            self.remove(inst);
        }
        self.set_merge(block, None);
        self.blocks[block].removed = true;
    }

    /// The blocks, oldest first, which puts the entry first.
    #[inline]
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + '_ {
        let blocks = (0..self.blocks.len() as u32).map(Block::from_raw);
        blocks.filter(|&block| !self.blocks[block].removed)
    }

    /// Whether `block` exists and has not been removed.
    #[inline]
    pub fn has_block(&self, block: Block) -> bool {
        self.blocks.get(block).is_some_and(|record| !record.removed)
    }

    /// One more than the largest block id.
    #[inline]
    pub fn block_bound(&self) -> usize {
        self.blocks.len()
    }

    /// A block's first instruction.
    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        linked(self.blocks[block].first)
    }

    /// A block's last instruction.
    #[inline]
    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        linked(self.blocks[block].last)
    }

    /// A block's last instruction, if it is a terminator.
    #[inline]
    pub fn terminator(&self, block: Block) -> Option<Inst> {
        self.last_inst(block).filter(|&inst| self.op(inst).is_terminator())
    }

    /// A block's instructions in order.
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        let mut next = self.blocks[block].first;
        // The check of the bounds also finds the end of the list.
        std::iter::from_fn(move || {
            let inst = Inst::from_raw(next);
            next = self.insts.get(inst)?.next;
            Some(inst)
        })
    }

    /// Calls `visit` on each of [`all_insts`](Function::all_insts), with its operation. It is faster on
    /// code that is mostly as it was read: while that runs straight through the arena, the processor
    /// need not wait for a link, nor guess where a block ends.
    #[doc(hidden)]
    #[inline(always)]
    pub fn for_each_op(&self, mut visit: impl FnMut(Inst, Op)) {
        let first_of = |block: usize| self.blocks.raw.get(block).map_or(NONE, |it| it.first);
        let (mut next, mut next_block) = (NONE, 0);
        while next != NONE || next_block < self.blocks.len() {
            if next == NONE {
                (next, next_block) = (first_of(next_block), next_block + 1);
                continue;
            }
            for (number, record) in (next..).zip(&self.insts.raw[next as usize..]) {
                visit(Inst::from_raw(number), record.op);
                let is_last = record.next == NONE;
                next = select_unpredictable(is_last, first_of(next_block), record.next);
                next_block += usize::from(is_last);
                if next != number + 1 {
                    break;
                }
            }
        }
    }

    /// The instructions of every block, block by block.
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> + '_ {
        self.blocks().flat_map(|block| self.insts(block))
    }

    /// The phis at the start of a block.
    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        self.insts(block).take_while(|&inst| self.op(inst) == Op::Phi)
    }

    pub(super) fn set_last(&mut self, block: Block, last: u32) {
        self.blocks[block].last = last;
        self.refresh_targets(block);
    }

    pub(super) fn refresh_targets(&mut self, block: Block) {
        let targets = self.last_inst(block).map(|last| self.targets_of(last));
        self.blocks[block].targets = targets.unwrap_or_default();
    }

    #[inline]
    fn targets_of(&self, inst: Inst) -> Targets {
        Targets::of(self.op(inst), self.insts[inst].words, self.words(inst).len())
    }

    #[inline(always)]
    fn target_words(&self, Targets { start, count }: Targets) -> &[u32] {
        &self.words[start as usize..start as usize + count as usize]
    }

    /// The targets of a block's terminator, by slot. A switch's default comes first.
    #[inline(always)]
    pub fn successors(
        &self,
        block: Block,
    ) -> impl ExactSizeIterator<Item = Block> + DoubleEndedIterator + '_ {
        self.target_words(self.blocks[block].targets).iter().map(|&target| Block::from_raw(target))
    }

    /// Redirects the edge at `slot`. The caller sees to the phis of both targets.
    ///
    /// # Panics
    /// If the block has no such edge.
    pub fn set_successor(&mut self, block: Block, slot: usize, target: Block) {
        assert!(slot < self.successors(block).len(), "{block} has no successor {slot}");
        self.set_word(Inst::from_raw(self.blocks[block].last), slot, target.raw());
    }

    /// A switch's literals and their targets, without the default.
    pub fn switch_cases(&self, switch: Inst) -> impl Iterator<Item = (u64, Block)> + '_ {
        let targets = self.target_words(self.targets_of(switch));
        let literals = self.words(switch)[targets.len()..].chunks_exact(2);
        literals.zip(targets.iter().skip(1)).map(|(halves, &target)| {
            (u64::from(halves[0]) | u64::from(halves[1]) << 32, Block::from_raw(target))
        })
    }

    /// The selection or loop that `block` heads.
    #[inline]
    pub fn merge(&self, block: Block) -> Option<&Merge> {
        self.blocks[block].merge.as_deref()
    }

    /// Sets or clears a block's merge annotation, and returns the old one.
    pub fn set_merge(&mut self, block: Block, merge: Option<Merge>) -> Option<Merge> {
        self.revisions.control_flow_edits += 1;
        std::mem::replace(&mut self.blocks[block].merge, merge.map(Box::new)).map(|old| *old)
    }
}

impl Graph for Function {
    #[inline]
    fn block_bound(&self) -> usize {
        self.block_bound()
    }

    #[inline]
    fn entry(&self) -> Block {
        self.entry()
    }

    #[inline]
    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.successors(block)
    }
}

impl Program for Function {
    #[inline]
    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.blocks()
    }
}
