//! Rules for operands and destinations, whatever the operation.

use super::references::check_same;
use super::{Body, Rule};
use crate::names;
use phiweb_ir::{Block, Destination, Index, Inst, Operand, Register, Source, Swizzle, Type, Value};

/// Judges whether a value that is defined in a block may be read here.
pub(super) trait Availability: Fn(Value, Block) -> Rule + Copy {}

impl<F: Fn(Value, Block) -> Rule + Copy> Availability for F {}

/// Checks an operand, and gives its type.
pub(super) trait Read: Fn(Operand) -> Rule<Type> {}

impl<F: Fn(Operand) -> Rule<Type>> Read for F {}

impl Body<'_> {
    /// After this, the operand's type may be asked for.
    #[inline(always)]
    pub(super) fn check_operand(self, operand: Operand, available: impl Availability) -> Rule {
        match operand.source() {
            Source::Value(value) => self.check_value(value, available)?,
            Source::Register(register) => self.check_place(register, operand.index(), available)?,
        }
        if operand.swizzle().is_whole() { Ok(()) } else { self.check_lanes(operand) }
    }

    #[inline(always)]
    fn check_value(self, value: Value, available: impl Availability) -> Rule {
        let (function, inst) = (self.function, Inst::defining(value));
        let Some(home) = function.block_of(inst).filter(|_| function.result(inst).is_some()) else {
            fail!("{} is not defined", names::source(function, value))
        };
        available(value, home)
    }

    fn check_place(
        self,
        register: Register,
        index: Option<Index>,
        available: impl Availability,
    ) -> Rule {
        let function = self.function;
        let name = || names::source(function, register);
        require!(function.has_register(register), "{} is not declared", name());
        match (function.array_length(register), index) {
            (None, None) => {}
            (None, Some(_)) => fail!("{} is not an array", name()),
            (Some(_), None) => fail!("{} is an array, and needs an index", name()),
            (Some(length), Some(Index::Number(number))) => {
                require!(number < length, "{} has no element {number}, only {length}", name());
            }
            (Some(_), Some(Index::Dynamic(index))) => self.check_array_index(index, available)?,
        }
        Ok(())
    }

    /// An index has no index of its own, so this goes one level deep.
    #[inline(never)]
    fn check_array_index(self, index: Operand, available: impl Availability) -> Rule {
        self.check_operand(index, available)?;
        let ty = self.function.type_of(index);
        require!(
            ty.is_int() && ty.lanes() == 1,
            "an array index is {}, expected one integer",
            names::ty(self.globals, ty)
        );
        Ok(())
    }

    /// A swizzle or a write mask.
    fn check_lanes(self, operand: Operand) -> Rule {
        let ty = self.function.type_of(operand.with_swizzle(Swizzle::WHOLE));
        require!(
            ty.is_numeric() && operand.swizzle().lanes().all(|lane| lane < ty.lanes()),
            "{} is {}, which does not have the lanes {}",
            names::source(self.function, operand.source()),
            names::ty(self.globals, ty),
            operand.swizzle()
        );
        Ok(())
    }

    /// The register that takes the result, if one does.
    #[inline(always)]
    pub(super) fn check_result(self, inst: Inst, available: impl Availability) -> Rule {
        match self.function.destination(inst) {
            Some(destination) => self.check_destination(inst, destination, available),
            None => Ok(()),
        }
    }

    #[inline(never)]
    fn check_destination(
        self,
        inst: Inst,
        destination: Destination,
        available: impl Availability,
    ) -> Rule {
        let function = self.function;
        self.check_operand(destination.operand(), available)?;
        let expected = if function.op(inst).follows_mask() {
            function.type_of(destination.operand())
        } else {
            function.register_type(destination.register())
        };
        check_same(self.globals, "the result", function.result_type(inst), expected)
    }
}
