//! Reusing the instructions that depend on their operands alone.
//!
//! In the dominator tree's preorder, an entry that does not dominate the current block dominates no
//! later one either. So it is simply overwritten, and leaving a subtree costs nothing.

use super::stays_in_block;
use super::table::{Seen, Table};
use crate::flow::structure::heads_loop;
use crate::opt::sweep::Rewrite;
use hashbrown::DefaultHashBuilder;
use phiweb_cfg::Dominators;
use phiweb_ir::meaning::Allows;
use phiweb_ir::numbers::op;
use phiweb_ir::{Block, Cursor, Effects, Function, Globals, Inst, Op, Operand, Swizzle};
use smallvec::SmallVec;
use std::hash::BuildHasher;
use std::ops::RangeInclusive;

/// The reads of images that nothing writes.
pub(crate) const SAMPLING: RangeInclusive<u16> =
    op::IMAGE_SAMPLE_IMPLICIT_LOD..=op::IMAGE_DREF_GATHER;

pub(super) struct Values<'a> {
    globals: &'a Globals,
    dominators: &'a Dominators,
    hasher: DefaultHashBuilder,
    table: Table,
    /// Counts the instructions that may change which invocations run: terminators, calls and the like.
    stretch: u32,
}

impl<'a> Values<'a> {
    pub(super) fn new(
        function: &Function,
        globals: &'a Globals,
        dominators: &'a Dominators,
    ) -> Self {
        let table = Table::new(function.inst_bound());
        Self { globals, dominators, hasher: DefaultHashBuilder::default(), table, stretch: 0 }
    }

    #[inline(always)]
    pub(super) fn note_effects(&mut self, function: &Function, inst: Inst) {
        let ends =
            function.op(inst) != Op::Store && function.effects(inst).contains(Effects::WRITES);
        self.stretch += u32::from(ends);
    }

    #[inline(always)]
    pub(super) fn rewrite(&mut self, function: &mut Function, inst: Inst) -> Option<Rewrite> {
        function.result(inst)?;
        let (op, effects) = (function.op(inst), function.effects(inst));
        let samples = || function.carried_opcode(inst).is_some_and(|code| SAMPLING.contains(&code));
        if matches!(op, Op::Variable | Op::Debug)
            || !function.allows(inst, Allows::MERGE)
            || effects.contains(Effects::WRITES)
            || effects.contains(Effects::READS) && !samples()
        {
            return None;
        }
        let (block, hash) = (function.block_of(inst)?, self.hash(function, inst)?);
        let is_equal = |seen: &Seen| seen.hash == hash && are_equal(function, seen.inst, inst);
        let Some(position) = self.table.find(hash, is_equal) else {
            self.table.push(hash, inst, self.stretch);
            return None;
        };
        self.reuse(function, (inst, block), position)
    }

    /// Gives way to the equal instruction at `position` of the table, or takes its place there.
    #[inline(never)]
    fn reuse(
        &mut self,
        function: &mut Function,
        (inst, block): (Inst, Block),
        position: usize,
    ) -> Option<Rewrite> {
        let (op, effects) = (function.op(inst), function.effects(inst));
        let seen = &mut self.table.entries[position];
        let home = function.block_of(seen.inst)?;
        let is_available = if op.is_leaf() {
            if !self.dominators.dominates(home, block) {
                function.place(seen.inst, Cursor::Start(function.entry()));
            }
            true
        } else if effects.intersects(Effects::CONVERGENT | Effects::READS) {
            seen.stretch == self.stretch
        } else if op == Op::Phi || stays_in_block(self.globals, function.result_type(inst)) {
            home == block
        } else {
            self.dominators.dominates(home, block)
                && (home == block
                    || !is_loop_test(function, seen.inst, home)
                        && !is_loop_step(function, inst, block))
        };
        if is_available {
            return Some(Rewrite::Same(seen.inst.value().into()));
        }
        (seen.inst, seen.stretch) = (inst, self.stretch);
        None
    }

    /// The operands are summed, so that their order does not matter where it must not. None if one
    /// is a register.
    #[inline(always)]
    fn hash(&self, function: &Function, inst: Inst) -> Option<u32> {
        let (op, operands, words) =
            (function.op(inst), function.operands(inst), function.words(inst));
        let term =
            |place: u32, number: u32, lanes: Swizzle| self.hasher.hash_one((place, number, lanes));
        let mut hash =
            self.hasher.hash_one((op as u8, function.result_type(inst), function.flags(inst)));
        for (position, operand) in operands.iter().enumerate() {
            let place = match op {
                Op::Phi => words[position],
                _ if op.is_commutative() => position as u32 / 2,
                _ => position as u32,
            };
            hash = hash.wrapping_add(term(place, operand.value()?.raw(), operand.swizzle()));
        }
        if op != Op::Phi {
            for &word in words {
                hash = self.hasher.hash_one((hash, word));
            }
        }
        if let decorations @ [_, ..] = function.decorations(inst) {
            hash = self.hasher.hash_one((hash, decorations));
        }
        Some(hash as u32)
    }
}

/// SPIRV-Cross writes a `for` loop only if its test serves nothing else.
fn is_loop_test(function: &Function, inst: Inst, block: Block) -> bool {
    let is_tested =
        |last| function.op(last) == Op::Branch && function.operands(last)[0] == inst.value().into();
    heads_loop(function, block) && function.last_inst(block).is_some_and(is_tested)
}

/// Nor does it unless the continue block computes the counter's next value itself.
fn is_loop_step(function: &Function, inst: Inst, block: Block) -> bool {
    let is_counter = |phi: Inst| {
        let merge = function.block_of(phi).and_then(|header| function.merge(header));
        function.op(phi) == Op::Phi
            && merge.is_some_and(|merge| merge.continue_target() == Some(block))
            && function.operands(phi).contains(&inst.value().into())
    };
    let mut terms = function.operands(inst).iter().filter_map(|it| it.value());
    matches!(function.op(inst), Op::IAdd | Op::ISub | Op::FAdd | Op::FSub)
        && terms.any(|term| is_counter(Inst::defining(term)))
}

#[inline(never)]
fn are_equal(function: &Function, a: Inst, b: Inst) -> bool {
    let head = |inst| {
        (
            function.op(inst),
            function.result_type(inst),
            function.flags(inst),
            function.decorations(inst),
        )
    };
    head(a) == head(b)
        && match (function.op(a), function.operands(a), function.operands(b)) {
            (Op::Phi, ..) => sorted_sources(function, a) == sorted_sources(function, b),
            (op, [a0, a1, a_rest @ ..], [b0, b1, b_rest @ ..]) if op.is_commutative() => {
                ((a0, a1) == (b0, b1) || (a0, a1) == (b1, b0)) && a_rest == b_rest
            }
            (_, a_operands, b_operands) => {
                // `==` would call `memcmp`, which on some processors is very slow for empty slices.
                a_operands == b_operands && function.words(a).iter().eq(function.words(b))
            }
        }
}

fn sorted_sources(function: &Function, phi: Inst) -> SmallVec<[(Block, Operand); 4]> {
    let mut sources: SmallVec<_> = function.phi_sources(phi).collect();
    sources.sort_unstable();
    sources
}
