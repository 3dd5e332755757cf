//! Rules for variables, access chains, loads, stores and copies.

use super::composites::{is_index, part_type};
use super::operands::Read;
use super::references::{check_same, check_type, is_opaque};
use super::{Body, Rule};
use crate::names;
use phiweb_ir::numbers::memory_access;
use phiweb_ir::{Inst, Op, Operand, StorageClass, Type, TypeDef};

/// The bits that an id follows: two scopes and two alias lists.
const TAKES_ID: u32 = memory_access::MAKE_POINTER_AVAILABLE
    | memory_access::MAKE_POINTER_VISIBLE
    | memory_access::ALIAS_SCOPE_INTEL_MASK
    | memory_access::NO_ALIAS_INTEL_MASK;

impl Body<'_> {
    /// What a pointer type points to. A carried type may be an untyped pointer, and gives nothing.
    #[inline(always)]
    fn pointer(self, what: &str, ty: Type) -> Rule<Option<(StorageClass, Type)>> {
        let pointer = self.globals.pointer(ty);
        require!(
            pointer.is_some() || is_opaque(self.globals, ty),
            "{what} is {}, expected a pointer",
            names::ty(self.globals, ty)
        );
        Ok(pointer)
    }

    pub(super) fn check_variable(self, inst: Inst) -> Rule {
        let Self { function, globals } = self;
        let Some((StorageClass::FUNCTION, pointee)) = globals.pointer(function.result_type(inst))
        else {
            fail!("a local variable's type must be a pointer to function storage")
        };
        require!(pointee != Type::VOID, "a variable cannot hold void");
        require!(
            function.block_of(inst) == Some(function.entry()),
            "a variable must stand in the entry block"
        );
        require!(function.destination(inst).is_none(), "a variable's address must be a value");
        if function.operands(inst).is_empty() {
            return self.check_word_count(inst, 0);
        }
        let [initializer] = self.plain_operands(inst)?;
        check_same(globals, "the initializer", initializer, pointee)
    }

    pub(super) fn check_access_chain(self, inst: Inst) -> Rule {
        let Self { function, globals } = self;
        self.check_word_count(inst, 0)?;
        let Some((&base, indices)) = function.operands(inst).split_first() else {
            fail!("an access chain needs a base pointer")
        };
        for ty in indices.iter().map(|&index| function.type_of(index)) {
            require!(
                is_index(globals, ty),
                "an index is {}, expected one integer",
                names::ty(globals, ty)
            );
        }
        let base = self.pointer("the base", function.type_of(base))?;
        let result = self.pointer("the result", function.result_type(inst))?;
        let (Some((class, whole)), Some((result_class, part))) = (base, result) else {
            return Ok(());
        };
        require!(class == result_class, "the result's storage class is not the base's");
        let mut ty = whole;
        for &index in indices {
            if is_opaque(globals, ty) {
                return Ok(());
            }
            ty = self.indexed_part(ty, index)?;
        }
        check_same(globals, "what the result points to", part, ty)
    }

    fn indexed_part(self, ty: Type, index: Operand) -> Rule<Type> {
        let mut position = 0;
        if let Some(TypeDef::Struct(_)) = self.globals.type_def(ty) {
            let Some(constant) = self.function.constant(index) else {
                fail!("an index into the struct {} must be a const", names::ty(self.globals, ty))
            };
            position = constant.lanes()[0];
        }
        part_type(self.globals, ty, position)
    }

    /// A load, a store or a copy.
    #[inline(always)]
    pub(super) fn check_access(self, inst: Inst, op: Op, read: impl Read) -> Rule {
        let Self { function, globals } = self;
        let (operands, words) = (function.operands(inst), function.words(inst));
        let own_operands = if op == Op::Load { 1 } else { 2 };
        let masks = if op == Op::CopyMemory { 2 } else { 1 };
        match op {
            Op::Load => _ = self.data_result(inst)?,
            _ => self.check_no_result(inst)?,
        }
        if words.is_empty() {
            self.check_operand_count(inst, own_operands)?;
        } else {
            self.check_operand_count(inst, own_operands + count_memory_ids(words, masks)?)?;
            operands[own_operands..].iter().try_for_each(|&id| read(id).map(drop))?;
        }
        let target = self.pointer("operand 1", read(operands[0])?)?;
        let (what, found) = match op {
            Op::Load => ("the result", function.result_type(inst)),
            Op::Store => ("the value stored", read(operands[1])?),
            _ => match self.pointer("operand 2", read(operands[1])?)? {
                Some((_, source)) => ("what is copied", source),
                None => return Ok(()),
            },
        };
        require!(found != Type::VOID, "void cannot be copied");
        match target {
            Some((_, pointee)) => check_same(globals, what, found, pointee),
            None => check_type(globals, found),
        }
    }
}

/// How many ids go with the memory operands in `words`, which may hold up to `masks` masks.
fn count_memory_ids(mut words: &[u32], masks: usize) -> Rule<usize> {
    let mut ids = 0;
    for _ in 0..masks {
        let [mask, rest @ ..] = words else { break };
        ids += (mask & TAKES_ID).count_ones() as usize;
        let Some(rest) = rest.get(usize::from(mask & memory_access::ALIGNED != 0)..) else {
            fail!("the memory operands lack an alignment")
        };
        words = rest;
    }
    require!(words.is_empty(), "there are too many memory operands");
    Ok(ids)
}
