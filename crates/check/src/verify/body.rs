//! The two walks over a function: its outline, which makes the graph safe to scan, then its code.

use super::common::{Known, Scope, pass_common};
use super::references::{check_data_type, check_decorations, check_global, check_same};
use super::{Body, Rule, Scratch, VerifyError};
use crate::names;
use phiweb_cfg::{Cfg, Dominators};
use phiweb_ir::{Block, GlobalDef, Inst, Op, Operand, Register, Value};

fn refill<T: Clone>(table: &mut Vec<T>, length: usize, value: T) {
    table.clear();
    table.resize(length, value);
}

impl Body<'_> {
    pub(super) fn check_outline(self, scratch: &mut Scratch) -> Result<(), VerifyError> {
        let Self { function, globals } = self;
        self.check_signature().map_err(|cause| cause.at_global(globals, function.global()))?;
        for register in function.registers() {
            self.check_register(register).map_err(|cause| cause.at_register(self, register))?;
        }
        refill(&mut scratch.is_merge, function.block_bound(), false);
        for block in function.blocks() {
            let at_block = |cause: Box<super::Cause>| cause.at_block(self, block);
            let terminator = self.check_ending(block).map_err(at_block)?;
            self.check_targets(block).map_err(|cause| cause.at_inst(self, terminator))?;
            self.check_merge(block, terminator, &mut scratch.is_merge).map_err(at_block)?;
            check_decorations(globals, function.decorations(block), 0).map_err(at_block)?;
        }
        Ok(())
    }

    fn check_signature(self) -> Rule {
        let Self { function, globals } = self;
        let GlobalDef::Function(signature) = check_global(globals, function.global())? else {
            fail!("it has a body, but is not declared as a function")
        };
        check_same(globals, "the body's result", function.return_type(), signature.result())?;
        let (found, expected) = (function.parameters().len(), signature.parameters().len());
        require!(found == expected, "the body has {found} parameters, expected {expected}");
        for (&parameter, &ty) in function.parameters().iter().zip(signature.parameters()) {
            let inst = Inst::defining(parameter);
            let is_intact = function.op(inst) == Op::Param
                && function.result(inst).is_some()
                && function.operands(inst).is_empty();
            require!(is_intact, "{} is no longer a parameter", names::source(function, parameter));
            check_same(globals, "a parameter", function.result_type(inst), ty)?;
            self.check_annotations(inst)?;
        }
        Ok(())
    }

    fn check_register(self, register: Register) -> Rule {
        let Self { function, globals } = self;
        let ty = function.register_type(register);
        check_data_type(globals, "a register", ty)?;
        require!(globals.allows_register(ty), "a register cannot hold {}", names::ty(globals, ty));
        require!(function.array_length(register) != Some(0), "an array needs at least one element");
        check_decorations(globals, function.decorations(register), 0)
    }

    #[inline(always)]
    fn check_annotations(self, inst: Inst) -> Rule {
        let is_bare =
            self.function.location(inst).is_none() && self.function.decorations(inst).is_empty();
        if is_bare { Ok(()) } else { self.check_location_and_decorations(inst) }
    }

    fn check_location_and_decorations(self, inst: Inst) -> Rule {
        if let Some(location) = self.function.location(inst) {
            let is_text = matches!(self.globals.get(location.file()), Some(GlobalDef::Carried(..)));
            require!(is_text, "the source location does not name a file");
        }
        check_decorations(self.globals, self.function.decorations(inst), 0)
    }

    /// A header must dominate its merge block in any case: no repair of values mends that.
    pub(super) fn check_code(
        self,
        cfg: &Cfg,
        dominators: Option<&Dominators>,
        scratch: &mut Scratch,
    ) -> Result<(), VerifyError> {
        let function = self.function;
        refill(&mut scratch.known, function.inst_bound(), Known::NOTHING);
        refill(&mut scratch.expected, function.block_bound(), u32::MAX);
        let scope_of = |block: Block| match dominators {
            Some(dominators) => Scope::new(dominators.interval(block)),
            None => Scope::LONELY,
        };
        for inst in function.parameters().iter().copied().map(Inst::defining) {
            scratch.known[inst.index()] = Known::of(self, inst, scope_of(function.entry()));
        }
        for block in function.blocks() {
            let dominators = dominators.filter(|_| cfg.is_reachable(block));
            Walk { body: self, block, cfg, dominators, scratch }.run(scope_of(block))?;
        }
        let strays = scratch.known.iter().enumerate().filter(|(_, known)| !known.has_passed());
        strays
            .map(|(index, _)| Inst::new(index))
            .try_for_each(|inst| self.check_stray(inst).map_err(|cause| cause.at_inst(self, inst)))
    }

    /// An instruction in no live block must not show up in any use list.
    fn check_stray(self, inst: Inst) -> Rule {
        let function = self.function;
        require!(function.block_of(inst).is_none(), "the block has been removed");
        let is_inert = function.is_removed(inst)
            || function.operands(inst).is_empty() && function.destination(inst).is_none();
        require!(is_inert, "the instruction is in no block, but has not been removed");
        Ok(())
    }
}

/// The walk over one block.
struct Walk<'a> {
    body: Body<'a>,
    block: Block,
    cfg: &'a Cfg,
    /// Present where dominance is required.
    dominators: Option<&'a Dominators>,
    scratch: &'a mut Scratch,
}

impl Walk<'_> {
    fn run(&mut self, scope: Scope) -> Result<(), VerifyError> {
        let (body, function) = (self.body, self.body.function);
        let mut next = function.first_inst(self.block);
        if function.phis(self.block).next().is_some() {
            let predecessors = &mut self.scratch.predecessors;
            predecessors.clear();
            predecessors.extend(self.cfg.predecessors(self.block).iter().map(|edge| edge.from()));
            predecessors.dedup();
        }
        while let Some(phi) = next.filter(|&inst| function.op(inst) == Op::Phi) {
            self.check_phi(phi).map_err(|cause| cause.at_inst(body, phi))?;
            next = function.next_inst(phi);
        }
        // Phis take effect together, so none can be the index of another's destination.
        for phi in function.phis(self.block) {
            self.scratch.known[phi.index()] = Known::of(body, phi, scope);
        }
        while let Some(inst) = pass_common(function, next, scope, &mut self.scratch.known) {
            next = function.next_inst(inst);
            self.check_inst(inst, next.is_none()).map_err(|cause| cause.at_inst(body, inst))?;
            self.scratch.known[inst.index()] = Known::of(body, inst, scope);
        }
        Ok(())
    }

    #[inline]
    fn check_inst(&mut self, inst: Inst, is_last: bool) -> Rule {
        let (body, function) = (self.body, self.body.function);
        let op = function.op(inst);
        require!(is_last || !op.is_terminator(), "instructions follow the terminator");
        for &operand in function.operands(inst) {
            body.check_operand(operand, |value, home| self.check_available(value, home))?;
        }
        self.check_shared(inst)?;
        body.check_operation(inst, &mut self.scratch.literals)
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
