//! Creating, placing, changing and removing instructions.

use super::blocks::{BlockRecord, Targets};
use super::{Function, InstRecord, NONE, linked};
use crate::{Block, Constant, Destination, Flags, Inst, Instruction, Op, Operand, Type};
use std::hint::select_unpredictable;

/// A place between instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cursor {
    /// Just before an instruction that is in a block.
    Before(Inst),
    /// Just after an instruction that is in a block. After a parameter is the start of the entry.
    After(Inst),
    /// Before all of a block's instructions.
    Start(Block),
    /// After a block's phis. Finding it takes a step for each phi.
    AfterPhis(Block),
    /// Before a block's terminator, or at its end if it has none.
    BeforeTerminator(Block),
    /// After all of a block's instructions.
    End(Block),
}

impl Function {
    /// Creates an instruction and places it.
    #[inline]
    pub fn insert(&mut self, cursor: Cursor, instruction: Instruction<'_>) -> Inst {
        let inst = self.create(instruction);
        self.link(inst, cursor);
        inst
    }

    /// [`insert`](Function::insert) at the end of `block`, for readers: it is always inlined, so that a
    /// fixed number of operands costs no loop.
    #[inline(always)]
    pub fn append(&mut self, block: Block, instruction: Instruction<'_>) -> Inst {
        let inst = self.insts.next_idx();
        let record = self.record(inst, instruction);
        let home = &mut self.blocks[block];
        let previous = std::mem::replace(&mut home.last, inst.raw());
        home.targets = Targets::of(record.op, record.words, instruction.words.len());
        match linked(previous) {
            Some(previous) => self.insts[previous].next = inst.raw(),
            None => home.first = inst.raw(),
        }
        self.insts.push(InstRecord { block: block.raw(), previous, ..record });
        self.note_edit(record.op);
        self.register_uses(inst);
        inst
    }

    /// Creates an instruction in no block. For a value that is used before it is known, create an
    /// `undef`, then [`replace`](Function::replace) and [`place`](Function::place) it.
    #[inline]
    pub fn create(&mut self, instruction: Instruction<'_>) -> Inst {
        let record = self.record(self.insts.next_idx(), instruction);
        let inst = self.insts.push(record);
        self.register_uses(inst);
        inst
    }

    /// Moves `inst` to `cursor`, from wherever it was.
    #[inline]
    pub fn place(&mut self, inst: Inst, cursor: Cursor) {
        let in_place = match cursor {
            Cursor::Before(other) | Cursor::After(other) => other == inst,
            _ => false,
        };
        if !in_place {
            self.unlink(inst);
            self.link(inst, cursor);
        }
    }

    /// Removes `inst` for good. The caller sees to the uses of its value.
    #[inline]
    pub fn remove(&mut self, inst: Inst) {
        if !self.insts[inst].removed {
            self.forget_uses(inst);
            self.unlink(inst);
            self.insts[inst].removed = true;
        }
    }

    /// [Removes](Function::remove) each of `insts`, faster than one by one. It drops the use lists.
    #[inline]
    pub fn remove_all(&mut self, insts: impl IntoIterator<Item = Inst>) {
        self.use_lists.take();
        self.revisions.edits += 1;
        let mut insts = insts.into_iter();
        loop {
            let (records, blocks) = (&mut self.insts.raw[..], &mut self.blocks.raw[..]);
            let Some(other) = insts.find(|&inst| !remove_if_followed(records, blocks, inst)) else {
                return;
            };
            self.remove(other);
        }
    }

    /// Gives `inst` new contents, destination and flags included. Its place, value and annotations stay,
    /// except that what becomes an `undef` loses its name.
    pub fn replace(&mut self, inst: Inst, instruction: Instruction<'_>) {
        self.forget_uses(inst);
        let InstRecord { op, block, previous, next, removed, .. } = self.insts[inst];
        self.insts[inst] =
            InstRecord { block, previous, next, removed, ..self.record(inst, instruction) };
        if block != NONE && next == NONE {
            self.refresh_targets(Block::from_raw(block));
        }
        if instruction.op == Op::Undef && op != Op::Undef {
            self.forget_name(inst.into());
        }
        self.note_edit(op);
        self.note_edit(instruction.op);
        self.register_uses(inst);
    }

    /// Makes `inst` a `const` with no flags. Its destination stays.
    pub fn replace_with_constant(&mut self, inst: Inst, constant: Constant) {
        let mut words = [0; 8];
        for (halves, &lane) in words.chunks_exact_mut(2).zip(constant.lanes()) {
            halves.copy_from_slice(&[lane as u32, (lane >> 32) as u32]);
        }
        let instruction =
            Instruction::new(Op::Const, constant.ty(), &[]).writing(self.destination(inst));
        self.replace(inst, instruction.words(&words[..2 * constant.lanes().len()]));
    }

    /// Makes `inst` a `mov` of `source`. Its destination stays, and of its flags `NON_UNIFORM`. If the
    /// old operation did not follow the write mask, the mask picks among the lanes of `source`.
    pub fn replace_with_copy(&mut self, inst: Inst, source: impl Into<Operand>) {
        let (destination, mut source) = (self.destination(inst), source.into());
        if let Some(mask) =
            destination.and_then(Destination::mask).filter(|_| !self.op(inst).follows_mask())
        {
            source = self.swizzled(source, mask.swizzle());
        }
        let (ty, flags) = (self.type_of(source), self.flags(inst) & Flags::NON_UNIFORM);
        self.replace(
            inst,
            Instruction::new(Op::Mov, ty, &[source]).writing(destination).flags(flags),
        );
    }

    /// Makes `inst` write a register, or with `None` define its value. Its result type stays.
    #[inline]
    pub fn set_destination(&mut self, inst: Inst, destination: Option<Destination>) {
        self.forget_destination(inst);
        self.insts[inst].writes_register = self.store_destination(inst, destination);
        self.revisions.edits += 1;
        self.register_destination(inst);
    }

    /// Replaces the instruction's marks.
    #[inline]
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        self.revisions.edits += 1;
        self.insts[inst].flags = flags;
    }

    /// Replaces the type that the instruction gives.
    pub fn set_result_type(&mut self, inst: Inst, ty: Type) {
        self.revisions.edits += 1;
        self.insts[inst].ty = ty;
    }

    /// Replaces one literal word, such as one of a phi's predecessors.
    ///
    /// # Panics
    /// If there is no such word.
    pub fn set_word(&mut self, inst: Inst, position: usize, word: u32) {
        assert!(position < self.words(inst).len(), "{inst:?} has no word {position}");
        self.note_edit(self.op(inst));
        self.words[self.insts[inst].words as usize + 1 + position] = word;
    }

    /// Replaces all of a phi's sources.
    #[inline]
    pub fn set_phi_sources(
        &mut self,
        phi: Inst,
        sources: impl IntoIterator<Item = (Block, Operand)>,
    ) {
        self.forget_uses(phi);
        let (first_slot, words) = (self.slots.len(), self.words.len());
        self.words.push(0);
        for (predecessor, source) in sources {
            self.words.push(predecessor.raw());
            self.slots.push(source);
        }
        let count = (self.slots.len() - first_slot) as u32;
        self.words[words] = count;
        let record = &mut self.insts[phi];
        (record.first_slot, record.operand_count, record.words) =
            (first_slot as u32, count, words as u32);
        self.revisions.edits += 1;
        self.register_uses(phi);
    }

    #[inline(always)]
    fn record(&mut self, inst: Inst, instruction: Instruction<'_>) -> InstRecord {
        let Instruction { op, ty, operands, words, destination, flags } = instruction;
        let first_slot = self.slots.len() as u32;
        // A call to copy a few operands would cost more than the copy.
        match *operands {
            [] => {}
            [only] => self.slots.push(only),
            [first, second] => self.slots.extend([first, second]),
            _ => self.slots.extend_from_slice(operands),
        }
        let mut first_word = 0;
        if !words.is_empty() {
            first_word = self.words.len() as u32;
            match *words {
                [only] => self.words.extend([1, only]),
                [first, second] => self.words.extend([2, first, second]),
                _ => {
                    self.words.push(words.len() as u32);
                    self.words.extend_from_slice(words);
                }
            }
        }
        InstRecord {
            op,
            flags,
            removed: false,
            writes_register: self.store_destination(inst, destination),
            ty,
            block: NONE,
            previous: NONE,
            next: NONE,
            first_slot,
            operand_count: operands.len() as u32,
            words: first_word,
        }
    }

    /// Returns whether there is one.
    #[inline]
    fn store_destination(&mut self, inst: Inst, destination: Option<Destination>) -> bool {
        let Some(Destination(place)) = destination else { return false };
        if self.destinations.len() <= inst.index() {
            self.destinations.resize(self.insts.len() + 1, NONE);
        }
        self.destinations[inst.index()] = self.slots.len() as u32;
        self.slots.push(place);
        true
    }

    #[inline]
    fn note_edit(&mut self, op: Op) {
        self.revisions.edits += 1;
        self.revisions.control_flow_edits += u64::from(op.is_terminator());
    }

    /// The block, and the instruction that the cursor follows.
    #[inline]
    fn resolve(&self, cursor: Cursor) -> (Block, Option<Inst>) {
        let block_of =
            |inst: Inst| self.block_of(inst).expect("the cursor's instruction is in no block");
        match cursor {
            Cursor::Before(inst) => (block_of(inst), self.previous_inst(inst)),
            Cursor::After(inst) => {
                (block_of(inst), Some(inst).filter(|_| self.op(inst) != Op::Param))
            }
            Cursor::Start(block) => (block, None),
            Cursor::AfterPhis(block) => (block, self.phis(block).last()),
            Cursor::BeforeTerminator(block) => match self.terminator(block) {
                Some(terminator) => (block, self.previous_inst(terminator)),
                None => (block, self.last_inst(block)),
            },
            Cursor::End(block) => (block, self.last_inst(block)),
        }
    }

    #[inline]
    fn link(&mut self, inst: Inst, cursor: Cursor) {
        let (block, previous) = self.resolve(cursor);
        let forward = match previous {
            Some(previous) => &mut self.insts[previous].next,
            None => &mut self.blocks[block].first,
        };
        let next = std::mem::replace(forward, inst.raw());
        match linked(next) {
            Some(next) => self.insts[next].previous = inst.raw(),
            None => self.set_last(block, inst.raw()),
        }
        let record = &mut self.insts[inst];
        (record.block, record.previous, record.next) =
            (block.raw(), previous.map_or(NONE, Inst::raw), next);
        self.note_edit(self.op(inst));
    }

    #[inline(always)]
    fn unlink(&mut self, inst: Inst) {
        let InstRecord { op, block, previous, next, .. } = self.insts[inst];
        if block == NONE {
            return;
        }
        assert!(op != Op::Param, "a parameter cannot be moved or removed");
        match linked(previous) {
            Some(previous) => self.insts[previous].next = next,
            None => self.blocks[Block::from_raw(block)].first = next,
        }
        match linked(next) {
            Some(next) => self.insts[next].previous = previous,
            None => self.set_last(Block::from_raw(block), previous),
        }
        let record = &mut self.insts[inst];
        (record.block, record.previous, record.next) = (NONE, NONE, NONE);
        self.note_edit(op);
    }
}

/// Removes `inst` if another follows it, so that the block's edges stay, and says whether it did.
#[inline(always)]
fn remove_if_followed(records: &mut [InstRecord], blocks: &mut [BlockRecord], inst: Inst) -> bool {
    let InstRecord { block, previous, next, .. } = records[inst.index()];
    let Some(after) = records.get_mut(next as usize) else { return false };
    after.previous = previous;
    // Whether it is its block's first is hard to predict. If so, `before` is `next`, and not written.
    let before = select_unpredictable(previous == NONE, next, previous);
    let (first, link) = (&mut blocks[block as usize].first, &mut records[before as usize].next);
    *select_unpredictable(previous == NONE, first, link) = next;
    let record = &mut records[inst.index()];
    (record.block, record.previous, record.next, record.removed) = (NONE, NONE, NONE, true);
    true
}
