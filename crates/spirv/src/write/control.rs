//! Phis, merges and terminators.

use super::body::Body;
use super::on_demand::{Words, literal};
use crate::grammar::op;
use phiweb_ir::{Block, Constant, Inst, Merge, Op, Type};

/// A phi whose sources are still to be filled in, as they may come later.
pub struct OpenPhi {
    inst: Inst,
    /// The position of its first source.
    sources: usize,
}

impl Body<'_, '_> {
    /// Writes the block's phis, and returns the instruction after them.
    #[inline(never)]
    pub fn open_phis(&mut self) -> Option<Inst> {
        let function = self.function;
        let mut next = function.first_inst(self.block);
        while let Some(inst) = next.filter(|&inst| function.op(inst) == Op::Phi) {
            self.locate(inst);
            self.check_choice(function.result_type(inst));
            let mut blanks = self.take_words();
            blanks.resize(2 * function.operands(inst).len(), 0);
            let phi = self.emit(op::PHI, function.result_type(inst), &blanks);
            self.annotate(inst, phi.id);
            self.scratch.values[inst] = phi;
            self.scratch.phis.push(OpenPhi { inst, sources: phi.home as usize - blanks.len() });
            self.scratch.words = blanks;
            next = function.next_inst(inst);
        }
        self.deliver_phis();
        next
    }

    /// A module from SPIR-V has whatever its phis and selects need, but plain text may ask too much.
    #[inline]
    pub fn check_choice(&mut self, ty: Type) {
        let globals = self.writer.globals;
        if globals.spirv_version().is_none() && !self.writer.is_kernel && !globals.allows_phi(ty) {
            self.writer.fail("a shader cannot choose between pointers or handles at run time");
        }
    }

    /// Makes the phis' results readable after the last of them, and writes their registers.
    fn deliver_phis(&mut self) {
        let function = self.function;
        let home = self.position() as u32;
        function.phis(self.block).for_each(|phi| self.scratch.values[phi].home = home);
        let writes =
            || function.phis(self.block).filter_map(|it| Some((it, function.destination(it)?)));
        let writes: Vec<_> = writes().collect();
        // Every index is read before any register is written.
        let pointers: Words =
            writes.iter().map(|(_, to)| self.register_pointer(to.operand())).collect();
        for ((phi, to), pointer) in writes.into_iter().zip(pointers) {
            self.store_result(phi, to, pointer, self.scratch.values[phi]);
        }
    }

    /// Fills in every phi. What a source needs goes at the end of its predecessor.
    pub fn close_phis(&mut self) {
        let mut phis = std::mem::take(&mut self.scratch.phis);
        for OpenPhi { inst, sources } in phis.drain(..) {
            for (row, (predecessor, source)) in self.function.phi_sources(inst).enumerate() {
                let state = self.scratch.blocks[predecessor];
                self.block = predecessor;
                let id = self.at(state.end, |body| body.id(source));
                self.code().words[sources + 2 * row..][..2]
                    .copy_from_slice(&[id, state.exit_label]);
            }
        }
        self.scratch.phis = phis;
    }

    #[inline(always)]
    pub fn write_jump(&mut self, inst: Inst) {
        self.locate(inst);
        let target = self.label(self.function.words(inst)[0]);
        self.end_block(op::BRANCH);
        self.code().push(op::BRANCH, [target], &[]);
    }

    #[inline(always)]
    pub fn write_branch(&mut self, inst: Inst) {
        let [then, otherwise, ref weights @ ..] = *self.function.words(inst) else {
            unreachable!("it was verified")
        };
        self.locate(inst);
        let condition = self.id(self.function.operands(inst)[0]);
        let [then, otherwise] = [self.label(then), self.label(otherwise)];
        let is_selection = self.end_block(op::BRANCH_CONDITIONAL);
        if then == otherwise && self.writer.version >= (1, 6) {
            self.write_pointless_branch(condition, then, is_selection);
        } else {
            self.code().push(op::BRANCH_CONDITIONAL, [condition, then, otherwise], weights);
        }
    }

    #[inline(always)]
    fn label(&self, block: u32) -> u32 {
        self.scratch.blocks[Block::from_raw(block)].label
    }

    /// Writes what stands just before a terminator, and returns whether the block heads a selection.
    #[inline(always)]
    fn end_block(&mut self, terminator: u16) -> bool {
        self.scratch.blocks[self.block].end = self.position();
        self.function.merge(self.block).is_some_and(|merge| self.write_merge(merge, terminator))
    }

    /// Any but a `jump` or a `br`.
    pub fn write_terminator(&mut self, inst: Inst) {
        let function = self.function;
        self.locate(inst);
        if function.op(inst) == Op::Exit {
            self.carried(inst);
            return;
        }
        let mut words = self.take_words();
        words.extend(function.operands(inst).iter().map(|&operand| self.id(operand)));
        let mut labels = function.successors(self.block).map(|it| self.scratch.blocks[it].label);
        let opcode = match function.op(inst) {
            Op::Switch => {
                words.extend(labels.next());
                let ty = self.writer.canonical(function.type_of(function.operands(inst)[0]));
                for ((bits, _), label) in function.switch_cases(inst).zip(labels) {
                    words.extend(literal(Constant::splat(ty, bits)).chain([label]));
                }
                op::SWITCH
            }
            Op::Return if words.is_empty() => op::RETURN,
            Op::Return => op::RETURN_VALUE,
            _ => op::UNREACHABLE,
        };
        self.end_block(opcode);
        self.code().push(opcode, [], &words);
        self.scratch.words = words;
    }

    fn write_merge(&mut self, merge: &Merge, terminator: u16) -> bool {
        let label = self.scratch.blocks[merge.block()].label;
        let continue_label = merge.continue_target().map(|it| self.scratch.blocks[it].label);
        match (continue_label, terminator) {
            (Some(continue_label), op::BRANCH | op::BRANCH_CONDITIONAL) => {
                self.code().push(op::LOOP_MERGE, [label, continue_label], merge.control());
            }
            (Some(_), op::SWITCH) => self.writer.fail("a loop's header ends in a switch"),
            (None, op::BRANCH_CONDITIONAL | op::SWITCH) => {
                self.code().push(op::SELECTION_MERGE, [label], merge.control());
                return true;
            }
            _ => {}
        }
        false
    }

    /// From 1.6 a branch's targets must differ. A selection must stay, since its body may leave it early.
    fn write_pointless_branch(&mut self, condition: u32, target: u32, is_selection: bool) {
        if is_selection {
            let (detour, join) = (self.writer.fresh_id(), self.writer.fresh_id());
            self.scratch.blocks[self.block].exit_label = join;
            let code = self.code();
            code.push(op::BRANCH_CONDITIONAL, [condition, detour, join], &[]);
            code.push(op::LABEL, [detour], &[]);
            code.push(op::BRANCH, [join], &[]);
            code.push(op::LABEL, [join], &[]);
        }
        self.code().push(op::BRANCH, [target], &[]);
    }
}
