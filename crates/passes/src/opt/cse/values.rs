//! The table of instructions that depend on their operands alone.
//!
//! In the dominator tree's preorder, an entry that does not dominate the current block dominates no
//! later one either. So it is simply overwritten, and leaving a subtree costs nothing.

use super::stays_in_block;
use crate::flow::structure::heads_loop;
use crate::opt::sweep::Rewrite;
use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};
use phiweb_cfg::Dominators;
use phiweb_ir::meaning::Allows;
use phiweb_ir::numbers::op;
use phiweb_ir::{Block, Cursor, Effects, Function, Globals, Inst, Op, Operand, Swizzle, Value};
use smallvec::SmallVec;
use std::hash::BuildHasher;
use std::ops::RangeInclusive;

/// The reads of images that nothing writes.
pub(crate) const SAMPLING: RangeInclusive<u16> =
    op::IMAGE_SAMPLE_IMPLICIT_LOD..=op::IMAGE_DREF_GATHER;

struct Seen {
    inst: Inst,
    hash: u64,
    stretch: u32,
}

pub(super) struct Values<'a> {
    globals: &'a Globals,
    dominators: &'a Dominators,
    hasher: DefaultHashBuilder,
    table: HashTable<Seen>,
    /// Counts the instructions that may change which invocations run: terminators, calls and the like.
    stretch: u32,
}

impl<'a> Values<'a> {
    pub(super) fn new(
        function: &Function,
        globals: &'a Globals,
        dominators: &'a Dominators,
    ) -> Self {
        let table = HashTable::with_capacity(function.inst_bound() / 3);
        Self { globals, dominators, hasher: DefaultHashBuilder::default(), table, stretch: 0 }
    }

    #[inline]
    pub(super) fn note_effects(&mut self, function: &Function, inst: Inst) {
        let ends =
            function.op(inst) != Op::Store && function.effects(inst).contains(Effects::WRITES);
        self.stretch += u32::from(ends);
    }

    pub(super) fn rewrite(&mut self, function: &mut Function, inst: Inst) -> Option<Rewrite> {
        let (op, effects) = (function.op(inst), function.effects(inst));
        function.result(inst)?;
        let samples = || function.carried_opcode(inst).is_some_and(|code| SAMPLING.contains(&code));
        if matches!(op, Op::Variable | Op::Debug)
            || !function.allows(inst, Allows::MERGE)
            || effects.contains(Effects::WRITES)
            || effects.contains(Effects::READS) && !samples()
            || function.operands(inst).iter().any(|operand| operand.value().is_none())
        {
            return None;
        }
        let (block, hash) = (function.block_of(inst)?, self.hash(function, inst));
        let new = Seen { inst, hash, stretch: self.stretch };
        let is_equal = |seen: &Seen| seen.hash == hash && are_equal(function, seen.inst, inst);
        let seen = match self.table.entry(hash, is_equal, |seen| seen.hash) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(new);
                return None;
            }
        };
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
        *seen = new;
        None
    }

    /// The operands are summed, so that their order does not matter where it must not.
    #[inline]
    fn hash(&self, function: &Function, inst: Inst) -> u64 {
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
            hash = hash.wrapping_add(term(
                place,
                operand.value().map_or(0, Value::raw),
                operand.swizzle(),
            ));
        }
        if op != Op::Phi {
            hash = words.iter().fold(hash, |hash, &word| self.hasher.hash_one((hash, word)));
        }
        function
            .decorations(inst)
            .iter()
            .fold(hash, |hash, decoration| self.hasher.hash_one((hash, decoration)))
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
                a_operands == b_operands && function.words(a) == function.words(b)
            }
        }
}

fn sorted_sources(function: &Function, phi: Inst) -> SmallVec<[(Block, Operand); 4]> {
    let mut sources: SmallVec<_> = function.phi_sources(phi).collect();
    sources.sort_unstable();
    sources
}
