//! The two walks over a function: its outline, which makes the graph safe to scan, then its code.

use super::known::{Known, Scope};
use super::references::{check_data_type, check_decorations, check_global, check_same};
use super::walk::Walk;
use super::{Arguments, Body, Rule, Scratch, VerifyError};
use crate::names;
use phiweb_cfg::{Cfg, Dominators};
use phiweb_ir::{Block, GlobalDef, Inst, Op, Register};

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
    pub(super) fn check_annotations(self, inst: Inst) -> Rule {
        let is_bare =
            self.function.location(inst).is_none() && self.function.decorations(inst).is_empty();
        if is_bare { Ok(()) } else { self.check_location_and_decorations(inst) }
    }

    #[inline(never)]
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
        arguments: Arguments,
        scratch: &mut Scratch,
    ) -> Result<(), VerifyError> {
        let function = self.function;
        refill(&mut scratch.known, function.inst_bound(), Known::NOTHING);
        refill(&mut scratch.expected, function.block_bound(), u32::MAX);
        let scope_of = |block: Block| match dominators {
            Some(dominators) => Scope::new(dominators.interval(block)),
            None => Scope::NOWHERE,
        };
        for inst in function.parameters().iter().copied().map(Inst::defining) {
            scratch.known[inst.index()] = self.known(inst, scope_of(function.entry()));
        }
        let mut passed = function.parameters().len();
        for block in function.blocks() {
            let dominators = dominators.filter(|_| cfg.is_reachable(block));
            let scope = scope_of(block);
            passed +=
                Walk { body: self, block, scope, cfg, dominators, arguments, scratch }.run()?;
        }
        if passed == function.inst_bound() {
            return Ok(());
        }
        let strays = scratch.known.iter().enumerate().filter(|(_, known)| !known.has_passed());
        strays
            .map(|(index, _)| Inst::new(index))
            .try_for_each(|inst| self.check_stray(inst).map_err(|cause| cause.at_inst(self, inst)))
    }

    #[inline(always)]
    pub(super) fn known(self, inst: Inst, scope: Scope) -> Known {
        Known::passed(self.function.result(inst).map(|_| self.function.result_type(inst)), scope)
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
