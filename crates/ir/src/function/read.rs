//! Reading instructions.

use super::{Function, NONE, linked};
use crate::meaning::Allows;
use crate::numbers::memory_access;
use crate::{
    Arg, Block, Carried, Constant, Destination, Effects, Flags, Global, Inst, Op, Operand, Source,
    Swizzle, Type, Use, Value,
};
use std::ops::Range;

impl Function {
    /// One more than the largest instruction id, and so than the largest value id.
    #[inline]
    pub fn inst_bound(&self) -> usize {
        self.insts.len()
    }

    /// The block that holds `inst`, unless it is detached, removed or unknown. A parameter's is the entry.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Option<Block> {
        self.insts
            .get(inst)
            .filter(|record| record.block != NONE)
            .map(|record| Block::from_raw(record.block))
    }

    /// Whether `inst` has been [removed](Function::remove), which a merely detached one has not.
    #[inline]
    pub fn is_removed(&self, inst: Inst) -> bool {
        self.insts[inst].removed
    }

    /// The next instruction in the block.
    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        linked(self.insts[inst].next)
    }

    /// The previous instruction in the block.
    #[inline]
    pub fn previous_inst(&self, inst: Inst) -> Option<Inst> {
        linked(self.insts[inst].previous)
    }

    /// The operation.
    #[inline]
    pub fn op(&self, inst: Inst) -> Op {
        self.insts[inst].op
    }

    /// The type that the operation gives, or void. Under a write mask this has the lanes written if
    /// the operation [follows the mask](Op::follows_mask), and otherwise all the register's lanes.
    #[inline]
    pub fn result_type(&self, inst: Inst) -> Type {
        self.insts[inst].ty
    }

    /// The value defined, unless the instruction is void or writes a register.
    #[inline]
    pub fn result(&self, inst: Inst) -> Option<Value> {
        let record = &self.insts[inst];
        (record.ty != Type::VOID && !record.writes_register).then(|| inst.value())
    }

    /// The register written.
    #[inline]
    pub fn destination(&self, inst: Inst) -> Option<Destination> {
        self.destination_slot(inst).map(|slot| Destination(self.slots[slot]))
    }

    #[inline]
    pub(super) fn destination_slot(&self, inst: Inst) -> Option<usize> {
        self.insts[inst].writes_register.then(|| self.destinations[inst.index()] as usize)
    }

    /// The instruction's marks.
    #[inline]
    pub fn flags(&self, inst: Inst) -> Flags {
        self.insts[inst].flags
    }

    #[inline(always)]
    pub(super) fn operand_slots(&self, inst: Inst) -> Range<usize> {
        let record = &self.insts[inst];
        record.first_slot as usize..record.first_slot as usize + record.operand_count as usize
    }

    /// The operands. [`Function::reads`] also gives the array indices inside them.
    #[inline(always)]
    pub fn operands(&self, inst: Inst) -> &[Operand] {
        &self.slots[self.operand_slots(inst)]
    }

    /// The literal words, whose meaning each [`Op`] states.
    #[inline(always)]
    pub fn words(&self, inst: Inst) -> &[u32] {
        match self.insts[inst].words as usize {
            0 => &[],
            start => &self.words[start + 1..][..self.words[start] as usize],
        }
    }

    /// All that `inst` reads: each operand followed by its array index, then the destination's index.
    #[inline]
    pub fn reads(&self, inst: Inst) -> impl Iterator<Item = (Use, Operand)> + '_ {
        let mut slots = self.operand_slots(inst);
        let mut destination = self.destination_slot(inst);
        let mut pending_index = None;
        std::iter::from_fn(
            #[inline(always)]
            move || {
                if pending_index.is_some() {
                    return pending_index.take();
                }
                if let Some(slot) = slots.next() {
                    let operand = self.slots[slot];
                    pending_index =
                        operand.dynamic_index().map(|index| (Use::of_index(slot), index));
                    return Some((Use::of_source(slot), operand));
                }
                let slot = destination.take()?;
                Some((Use::of_index(slot), self.slots[slot].dynamic_index()?))
            },
        )
    }

    /// The use that is operand number `position` of `inst`.
    ///
    /// # Panics
    /// If there is no such operand.
    #[inline]
    pub fn operand_use(&self, inst: Inst, position: usize) -> Use {
        let slots = self.operand_slots(inst);
        assert!(position < slots.len(), "{inst:?} has no operand {position}");
        Use::of_source(slots.start + position)
    }

    /// The operand of `inst` that `site` is, or is the index of; none for the destination's index.
    #[inline]
    pub fn operand_position(&self, inst: Inst, site: Use) -> Option<usize> {
        let slots = self.operand_slots(inst);
        slots.contains(&site.slot()).then(|| site.slot() - slots.start)
    }

    /// What `site` reads.
    #[inline]
    pub fn read_at(&self, site: Use) -> Operand {
        let operand = self.slots[site.slot()];
        if site.is_array_index() { operand.dynamic_index().unwrap_or(operand) } else { operand }
    }

    /// The block where `inst` reads `site`: its own, or for a phi's source the predecessor.
    #[inline]
    pub fn block_of_use(&self, inst: Inst, site: Use) -> Option<Block> {
        match self.operand_position(inst, site) {
            Some(position) if self.op(inst) == Op::Phi => {
                self.words(inst).get(position).copied().map(Block::from_raw)
            }
            _ => self.block_of(inst),
        }
    }

    /// A phi's predecessors, each with its source.
    #[inline]
    pub fn phi_sources(
        &self,
        phi: Inst,
    ) -> impl ExactSizeIterator<Item = (Block, Operand)> + Clone + '_ {
        let predecessors = self.words(phi).iter().map(|&block| Block::from_raw(block));
        predecessors.zip(self.operands(phi).iter().copied())
    }

    /// The operation that defines `value`.
    #[inline]
    pub fn defining_op(&self, value: Value) -> Op {
        self.op(Inst::defining(value))
    }

    /// The type that an operand has after its swizzle.
    #[inline]
    pub fn type_of(&self, operand: impl Into<Operand>) -> Type {
        let operand = operand.into();
        let whole = match operand.source() {
            Source::Value(value) => self.result_type(Inst::defining(value)),
            Source::Register(register) => self.register_type(register),
        };
        operand.swizzle().count().map_or(whole, |lanes| whole.with_lanes(lanes))
    }

    /// `operand` with `swizzle` applied after its own. A swizzle that changes nothing is dropped.
    #[inline(always)]
    pub fn swizzled(&self, operand: impl Into<Operand>, swizzle: Swizzle) -> Operand {
        let operand = operand.into();
        if swizzle.is_whole() {
            return operand;
        }
        let composed = operand.swizzle().then(swizzle);
        let lanes = self.type_of(operand.with_swizzle(Swizzle::WHOLE)).lanes();
        operand.with_swizzle(if composed.is_identity(lanes) { Swizzle::WHOLE } else { composed })
    }

    /// One lane of `operand`.
    #[inline]
    pub fn lane(&self, operand: impl Into<Operand>, lane: usize) -> Operand {
        self.swizzled(operand, Swizzle::new([lane]))
    }

    /// What a `const` instruction gives, whether to a value or to a register.
    #[inline(always)]
    pub fn constant_of(&self, inst: Inst) -> Option<Constant> {
        (self.op(inst) == Op::Const).then(|| self.literal(inst))
    }

    #[inline(never)]
    fn literal(&self, inst: Inst) -> Constant {
        let halves = self.words(inst).as_chunks().0.iter();
        let lanes = halves.map(|&[low, high]| u64::from(low) | u64::from(high) << 32);
        Constant::new(self.result_type(inst), lanes)
    }

    /// The constant that an operand reads, after its swizzle.
    #[inline(always)]
    pub fn constant(&self, operand: impl Into<Operand>) -> Option<Constant> {
        let operand = operand.into();
        Some(self.constant_of(Inst::defining(operand.value()?))?.swizzled(operand.swizzle()))
    }

    /// The global that a `global` instruction names, or that a `call` calls.
    #[inline]
    pub fn global_of(&self, inst: Inst) -> Option<Global> {
        matches!(self.op(inst), Op::Global | Op::Call)
            .then(|| self.words(inst).first().copied())?
            .map(Global::from_raw)
    }

    /// What an instruction [carries](Op::is_carried).
    pub fn carried(&self, inst: Inst) -> Option<Carried> {
        self.op(inst).is_carried().then(|| Carried::from_words(self.words(inst)))?
    }

    /// The opcode of what an instruction carries.
    #[inline]
    pub fn carried_opcode(&self, inst: Inst) -> Option<u16> {
        self.words(inst).first().filter(|_| self.op(inst).is_carried()).map(|&head| head as u16)
    }

    /// The arguments of what an instruction carries. Unlike [`Function::carried`], this allocates nothing.
    #[inline]
    pub fn carried_args(&self, inst: Inst) -> impl Iterator<Item = Arg> + '_ {
        let rest = self.carried_opcode(inst).map(|_| &self.words(inst)[1..]);
        let mut rest = rest.unwrap_or_default();
        std::iter::from_fn(move || Carried::take_arg(&mut rest))
    }

    /// What the instruction does besides giving its result to a value or register. A load of a
    /// variable that is decorated volatile is not seen here: ask [`Globals::effects`](crate::Globals::effects).
    #[inline(always)]
    pub fn effects(&self, inst: Inst) -> Effects {
        match self.op(inst) {
            Op::Carried => Carried::effects_in(self.words(inst)),
            Op::Load | Op::Store | Op::CopyMemory
                if !self.words(inst).is_empty() && !self.is_plain_access(inst) =>
            {
                Effects::all()
            }
            op => op.effects(),
        }
    }

    /// The first and last operands of a load or store, if they are whole values and it has no memory
    /// operands, no destination and no `NON_UNIFORM` mark. No branch tells the two operations apart.
    #[doc(hidden)]
    #[inline(always)]
    pub fn bare_access(&self, inst: Inst) -> Option<[Value; 2]> {
        let record = &self.insts[inst];
        let is_bare = matches!(record.op, Op::Load | Op::Store)
            && record.words == 0
            && !record.writes_register
            && !record.flags.contains(Flags::NON_UNIFORM);
        let operands = is_bare.then(|| self.operands(inst))?;
        Some([operands.first()?.whole_value()?, operands.last()?.whole_value()?])
    }

    /// Whether the memory operands let the access be merged and removed.
    fn is_plain_access(&self, inst: Inst) -> bool {
        let mut words = self.words(inst);
        while let [mask, rest @ ..] = words {
            if !Allows::of_memory_operands(*mask).contains(Allows::MERGE | Allows::REMOVE) {
                return false;
            }
            words = rest.get(usize::from(mask & memory_access::ALIGNED != 0)..).unwrap_or_default();
        }
        true
    }
}
