//! Rules for edges, merge annotations, phi predecessors and switches.

use super::operands::Read;
use super::references::check_same;
use super::{Body, Rule};
use crate::names;
use phiweb_ir::numbers::capability;
use phiweb_ir::{Block, Inst, Op, Type};

impl Body<'_> {
    pub(super) fn check_ending(self, block: Block) -> Rule<Inst> {
        let function = self.function;
        // Only a terminator has targets. Asking for those first leaves most instructions unfetched.
        let branch = function.last_inst(block).filter(|_| function.successors(block).len() > 0);
        let Some(terminator) = branch.or_else(|| function.terminator(block)) else {
            fail!("the block does not end with a terminator")
        };
        Ok(terminator)
    }

    pub(super) fn check_targets(self, block: Block) -> Rule {
        self.function.successors(block).try_for_each(|target| self.check_target("target", target))
    }

    #[inline]
    fn check_target(self, what: &str, target: Block) -> Rule {
        let function = self.function;
        require!(
            function.has_block(target),
            "the {what}, {}, does not exist",
            names::block(function, target)
        );
        require!(target != function.entry(), "the entry block cannot be a {what}");
        Ok(())
    }

    /// In a kernel, merge annotations are only hints, and need not describe a structure.
    pub(super) fn merges_are_hints(self) -> bool {
        self.globals.has_capability(capability::KERNEL)
            && !self.globals.has_capability(capability::SHADER)
    }

    pub(super) fn check_merge(self, block: Block, terminator: Inst, is_merge: &mut [bool]) -> Rule {
        let Some(merge) = self.function.merge(block) else { return Ok(()) };
        let op = self.function.op(terminator);
        self.check_target("merge block", merge.block())?;
        require!(merge.block() != block, "a header cannot be its own merge block");
        require!(!merge.control().is_empty(), "the merge annotation has no control mask");
        if let Some(target) = merge.continue_target() {
            self.check_target("continue target", target)?;
            require!(target != merge.block(), "the continue target is also the merge block");
            require!(matches!(op, Op::Jump | Op::Branch), "a loop header must end with jump or br");
        } else {
            require!(
                matches!(op, Op::Branch | Op::Switch),
                "a selection header must end with br or switch"
            );
        }
        require!(
            !std::mem::replace(&mut is_merge[merge.block().index()], true)
                || self.merges_are_hints(),
            "{} is already the merge block of another header",
            names::block(self.function, merge.block())
        );
        Ok(())
    }

    /// `predecessors` are distinct. `expected` is scratch, by block, and holds no phi's number yet.
    pub(super) fn check_phi_predecessors(
        self,
        phi: Inst,
        block: Block,
        predecessors: &[Block],
        expected: &mut [u32],
    ) -> Rule {
        const NAMED: u32 = u32::MAX;
        let function = self.function;
        require!(block != function.entry(), "the entry block cannot have a phi");
        require!(
            function.words(phi).len() == function.operands(phi).len(),
            "a phi needs one predecessor for each source"
        );
        for predecessor in predecessors {
            expected[predecessor.index()] = phi.raw();
        }
        for (from, _) in function.phi_sources(phi) {
            match expected.get_mut(from.index()).filter(|stamp| **stamp == phi.raw()) {
                Some(stamp) => *stamp = NAMED,
                None if predecessors.contains(&from) => {
                    fail!("{} has two sources", names::block(function, from))
                }
                None => fail!("{} is not a predecessor", names::block(function, from)),
            }
        }
        if let Some(&left) = predecessors.iter().find(|from| expected[from.index()] == phi.raw()) {
            fail!("there is no source for the predecessor {}", names::block(function, left));
        }
        Ok(())
    }

    /// A `jump` or a `br`.
    #[inline(always)]
    pub(super) fn check_branch(self, inst: Inst, read: impl Read) -> Rule {
        let function = self.function;
        self.check_no_result(inst)?;
        if function.op(inst) == Op::Jump {
            self.check_word_count(inst, 1)?;
            return self.check_operand_count(inst, 0);
        }
        let has_weights = function.words(inst).len() == 4;
        self.check_word_count(inst, if has_weights { 4 } else { 2 })?;
        self.check_operand_count(inst, 1)?;
        check_same(self.globals, "the condition", read(function.operands(inst)[0])?, Type::BOOL)
    }

    pub(super) fn check_switch(self, inst: Inst, selector: Type, literals: &mut Vec<u64>) -> Rule {
        require!(
            selector.is_int() && selector.lanes() == 1,
            "the selector is {}, expected one integer",
            names::ty(self.globals, selector)
        );
        require!(
            self.function.words(inst).len() % 3 == 1,
            "a switch needs a default, and a target for each literal"
        );
        literals.clear();
        literals.extend(self.function.switch_cases(inst).map(|(literal, _)| literal));
        literals.sort_unstable();
        if let Some(&largest) = literals.last() {
            require!(fits(largest, selector), "case {largest} does not fit in {selector}");
        }
        if let Some(pair) = literals.windows(2).find(|pair| pair[0] == pair[1]) {
            fail!("case {} appears twice", pair[0]);
        }
        Ok(())
    }
}

/// Whether `bits` has nothing set past the width of a lane of `ty`.
pub(super) fn fits(bits: u64, ty: Type) -> bool {
    bits.checked_shr(ty.bits()).unwrap_or(0) == 0
}
