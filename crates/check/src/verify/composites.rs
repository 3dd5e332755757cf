//! Rules for building composites and for reaching their parts.

use super::references::{check_same, is_opaque};
use super::{Body, Rule};
use crate::names;
use phiweb_ir::numbers::op;
use phiweb_ir::{Globals, Inst, Type, TypeDef};

/// Whether `ty` is one integer, perhaps of a width that the IR only carries.
pub(super) fn is_index(globals: &Globals, ty: Type) -> bool {
    match globals.type_def(ty) {
        Some(TypeDef::Carried(carried)) => carried.opcode() == op::TYPE_INT,
        _ => ty.is_int() && ty.lanes() == 1,
    }
}

/// A struct, array or matrix made of `parts`.
pub(super) fn check_parts(
    globals: &Globals,
    ty: Type,
    parts: impl ExactSizeIterator<Item = Type>,
) -> Rule {
    match globals.type_def(ty) {
        Some(TypeDef::Carried(_)) => return Ok(()),
        Some(TypeDef::Struct(_) | TypeDef::Array(..) | TypeDef::Matrix(..)) => {}
        _ => fail!("{} is not a struct, array or matrix", names::ty(globals, ty)),
    }
    if let Some(count) = globals.part_count(ty) {
        let found = parts.len();
        require!(found as u64 == count, "the number of parts is {found}, expected {count}");
    }
    for (found, position) in parts.zip(0..) {
        check_same(globals, "a part", found, part_type(globals, ty, position)?)?;
    }
    Ok(())
}

/// Only a struct's `position` must be in range.
pub(super) fn part_type(globals: &Globals, ty: Type, position: u64) -> Rule<Type> {
    let Some(part) = globals.part_type(ty, position) else {
        fail!("{} has no part {position}", names::ty(globals, ty))
    };
    Ok(part)
}

impl Body<'_> {
    pub(super) fn check_construct(self, inst: Inst) -> Rule {
        self.check_word_count(inst, 0)?;
        let parts = self.function.operands(inst).iter().map(|&part| self.function.type_of(part));
        check_parts(self.globals, self.function.result_type(inst), parts)
    }

    pub(super) fn check_extract(self, inst: Inst) -> Rule {
        let [whole] = self.operand_types(inst)?;
        self.check_path(inst, whole, "the result", self.function.result_type(inst))
    }

    pub(super) fn check_insert(self, inst: Inst) -> Rule {
        let [whole, part] = self.operand_types(inst)?;
        check_same(self.globals, "the result", self.function.result_type(inst), whole)?;
        self.check_path(inst, whole, "the part", part)
    }

    /// The words must lead from `whole` to a part of type `part`.
    fn check_path(self, inst: Inst, whole: Type, what: &str, part: Type) -> Rule {
        let (globals, path) = (self.globals, self.function.words(inst));
        require!(!whole.is_numeric(), "{whole} is not a struct, array or matrix: use a swizzle");
        require!(!path.is_empty(), "the path is empty");
        let mut ty = whole;
        for position in path.iter().map(|&position| u64::from(position)) {
            if is_opaque(globals, ty) {
                return Ok(());
            }
            let is_in_range = globals.part_count(ty).is_none_or(|count| position < count)
                && !matches!(globals.type_def(ty), Some(TypeDef::RuntimeArray(_)));
            require!(is_in_range, "{} has no part {position}", names::ty(globals, ty));
            ty = part_type(globals, ty, position)?;
        }
        check_same(globals, what, part, ty)
    }

    pub(super) fn check_extract_dynamic(self, inst: Inst) -> Rule {
        let [vector, index] = self.plain_operands(inst)?;
        self.check_dynamic_lane(vector, self.function.result_type(inst), index)
    }

    pub(super) fn check_insert_dynamic(self, inst: Inst) -> Rule {
        let [vector, lane, index] = self.plain_operands(inst)?;
        self.check_dynamic_lane(vector, lane, index)?;
        check_same(self.globals, "the result", self.function.result_type(inst), vector)
    }

    fn check_dynamic_lane(self, vector: Type, lane: Type, index: Type) -> Rule {
        let globals = self.globals;
        require!(vector.lanes() > 1, "{} is not a vector", names::ty(globals, vector));
        require!(
            index.is_int() && index.lanes() == 1,
            "the index is {}, expected one integer",
            names::ty(globals, index)
        );
        check_same(globals, "the lane", lane, vector.lane_type())
    }
}
