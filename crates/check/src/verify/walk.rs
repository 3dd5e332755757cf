//! The walk over one block: which values may be read, and which rule each operation gets.

use super::known::Scope;
use super::references::{check_same, check_type};
use super::{Arguments, Body, Rule, Scratch, VerifyError};
use crate::names;
use phiweb_cfg::{Cfg, Dominators};
use phiweb_ir::{Block, Form, Inst, Op, Operand, Type, Value};

pub(super) struct Walk<'a> {
    pub(super) body: Body<'a>,
    pub(super) block: Block,
    pub(super) scope: Scope,
    pub(super) cfg: &'a Cfg,
    /// Present where dominance is required.
    pub(super) dominators: Option<&'a Dominators>,
    pub(super) arguments: Arguments,
    pub(super) scratch: &'a mut Scratch,
}

impl Walk<'_> {
    /// Returns how many instructions the block has.
    #[inline]
    pub(super) fn run(&mut self) -> Result<usize, VerifyError> {
        let (body, function) = (self.body, self.body.function);
        let (mut next, mut count) = (function.first_inst(self.block), 0);
        if function.phis(self.block).next().is_some() {
            (next, count) = self.pass_phis()?;
        }
        while let Some(inst) = next {
            next = function.next_inst(inst);
            self.check_inst(inst, next.is_none()).map_err(|cause| cause.at_inst(body, inst))?;
            self.scratch.known[inst.index()] = body.known(inst, self.scope);
            count += 1;
        }
        Ok(count)
    }

    /// Returns the instruction after the phis, and how many they are.
    #[inline(never)]
    fn pass_phis(&mut self) -> Result<(Option<Inst>, usize), VerifyError> {
        let (body, function) = (self.body, self.body.function);
        let predecessors = &mut self.scratch.predecessors;
        predecessors.clear();
        predecessors.extend(self.cfg.predecessors(self.block).iter().map(|edge| edge.from()));
        predecessors.dedup();
        let (mut next, mut count) = (None, 0);
        for phi in function.phis(self.block) {
            self.check_phi(phi).map_err(|cause| cause.at_inst(body, phi))?;
            (next, count) = (function.next_inst(phi), count + 1);
        }
        // Phis take effect together, so none can be the index of another's destination.
        for phi in function.phis(self.block) {
            self.scratch.known[phi.index()] = body.known(phi, self.scope);
        }
        Ok((next, count))
    }

    /// The frequent operations come first, each with its own copy of its rule: there the number of
    /// operands is a constant.
    #[inline(always)]
    fn check_inst(&mut self, inst: Inst, is_last: bool) -> Rule {
        let (body, op) = (self.body, self.body.function.op(inst));
        self.check_shared(inst)?;
        match op {
            Op::Load => body.check_access(inst, Op::Load, |operand| self.read(operand)),
            Op::Store => body.check_access(inst, Op::Store, |operand| self.read(operand)),
            Op::Jump | Op::Branch => {
                require!(is_last, "instructions follow the terminator");
                body.check_branch(inst, |operand| self.read(operand))
            }
            Op::Const => body.check_const(inst),
            _ if matches!(op.form(), Form::LaneWise([_, _], _)) => self.check_by_form::<2>(inst),
            _ => self.check_rare(inst, is_last),
        }
    }

    #[inline(never)]
    fn check_rare(&mut self, inst: Inst, is_last: bool) -> Rule {
        let (body, op) = (self.body, self.body.function.op(inst));
        match op.form() {
            Form::LaneWise([_], _) | Form::Reduction([_], _) => self.check_by_form::<1>(inst),
            Form::Reduction([_, _], _) => self.check_by_form::<2>(inst),
            Form::LaneWise([_, _, _], _) => self.check_by_form::<3>(inst),
            _ if op == Op::CopyMemory => body.check_access(inst, op, |operand| self.read(operand)),
            _ => {
                require!(is_last || !op.is_terminator(), "instructions follow the terminator");
                for &operand in body.function.operands(inst) {
                    self.read(operand)?;
                }
                body.check_operation(inst, self.arguments, &mut self.scratch.literals)
            }
        }
    }

    /// An operation that the table describes in full.
    #[inline(always)]
    fn check_by_form<const OPERANDS: usize>(&mut self, inst: Inst) -> Rule {
        let (body, function) = (self.body, self.body.function);
        body.check_word_count(inst, 0)?;
        let operands = function.operands(inst);
        body.check_operand_count(inst, OPERANDS)?;
        let types = [
            function.result_type(inst),
            self.read(operands[0])?,
            if OPERANDS > 1 { self.read(operands[1])? } else { Type::VOID },
            if OPERANDS > 2 { self.read(operands[2])? } else { Type::VOID },
        ];
        self.scratch.forms.check(body.globals, function.op(inst), types)
    }

    /// Checks an operand of an instruction that is no phi, and gives its type.
    #[inline(always)]
    fn read(&self, operand: Operand) -> Rule<Type> {
        match operand.whole_value().and_then(|value| self.scratch.known.get(value.index())) {
            Some(known) if known.is_readable_in(self.scope) => {
                debug_assert_eq!(self.read_by_the_rules(operand).ok(), Some(known.ty));
                Ok(known.ty)
            }
            _ => {
                std::hint::cold_path();
                self.read_by_the_rules(operand)
            }
        }
    }

    #[inline(never)]
    fn read_by_the_rules(&self, operand: Operand) -> Rule<Type> {
        self.body.check_operand(operand, |value, home| self.check_available(value, home))?;
        Ok(self.body.function.type_of(operand))
    }

    /// The rules that phis share with the other instructions.
    #[inline(always)]
    fn check_shared(&self, inst: Inst) -> Rule {
        require!(!self.body.function.is_removed(inst), "the instruction has been removed");
        self.body.check_result(inst, |value, home| self.check_available(value, home))?;
        self.body.check_annotations(inst)
    }

    #[inline(always)]
    fn check_available(&self, value: Value, home: Block) -> Rule {
        let Some(dominators) = self.dominators else { return Ok(()) };
        let function = self.body.function;
        if home == self.block {
            require!(
                self.scratch.known[value.index()].has_passed(),
                "{} is used before its definition, which does not dominate the use",
                names::source(function, value)
            );
        } else {
            require!(
                dominators.dominates(home, self.block),
                "{} is defined in {}, which does not dominate the use",
                names::source(function, value),
                names::block(function, home)
            );
        }
        Ok(())
    }

    fn check_phi(&mut self, phi: Inst) -> Rule {
        let (body, function) = (self.body, self.body.function);
        let Scratch { predecessors, expected, .. } = self.scratch;
        body.check_phi_predecessors(phi, self.block, predecessors, expected)?;
        self.check_shared(phi)?;
        let ty = body.data_result(phi)?;
        check_type(body.globals, ty)?;
        for (predecessor, source) in function.phi_sources(phi) {
            self.check_phi_source(predecessor, source)?;
            check_same(body.globals, "a source", function.type_of(source), ty)?;
        }
        Ok(())
    }

    fn check_phi_source(&self, predecessor: Block, source: Operand) -> Rule {
        let function = self.body.function;
        let dominators = self.dominators.filter(|_| self.cfg.is_reachable(predecessor));
        self.body.check_operand(source, |value, home| {
            require!(
                dominators.is_none_or(|dominators| dominators.dominates(home, predecessor)),
                "{} is defined in {}, which does not dominate the end of {}",
                names::source(function, value),
                names::block(function, home),
                names::block(function, predecessor)
            );
            Ok(())
        })
    }
}
