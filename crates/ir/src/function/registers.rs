//! A function's registers.

use super::Function;
use crate::{Flags, Register, Type};

#[derive(Clone, Copy, Debug)]
pub(super) struct RegisterRecord {
    ty: Type,
    length: Option<u32>,
    flags: Flags,
    removed: bool,
}

impl Function {
    /// A new register, which holds an undefined value until it is written.
    #[inline]
    pub fn add_register(&mut self, ty: Type) -> Register {
        self.revisions.edits += 1;
        self.registers.push(RegisterRecord {
            ty,
            length: None,
            flags: Flags::empty(),
            removed: false,
        })
    }

    /// A new array register, which is read and written one element at a time.
    pub fn add_array_register(&mut self, element: Type, length: u32) -> Register {
        let register = self.add_register(element);
        self.registers[register].length = Some(length);
        register
    }

    /// Removes a register that nothing reads or writes any more.
    pub fn remove_register(&mut self, register: Register) {
        self.revisions.edits += 1;
        self.registers[register].removed = true;
    }

    /// The registers, oldest first.
    pub fn registers(&self) -> impl Iterator<Item = Register> + '_ {
        self.registers.indices().filter(|&register| self.has_register(register))
    }

    /// Whether `register` exists and has not been removed.
    #[inline]
    pub fn has_register(&self, register: Register) -> bool {
        self.registers.get(register).is_some_and(|record| !record.removed)
    }

    /// One more than the largest register id.
    #[inline]
    pub fn register_bound(&self) -> usize {
        self.registers.len()
    }

    /// The type of a register, or of each element of an array register.
    #[inline]
    pub fn register_type(&self, register: Register) -> Type {
        self.registers[register].ty
    }

    /// The number of elements, if the register is an array.
    #[inline]
    pub fn array_length(&self, register: Register) -> Option<u32> {
        self.registers[register].length
    }

    /// A register's marks.
    #[inline]
    pub fn register_flags(&self, register: Register) -> Flags {
        self.registers[register].flags
    }

    /// Replaces a register's marks.
    #[inline]
    pub fn set_register_flags(&mut self, register: Register, flags: Flags) {
        self.revisions.edits += 1;
        self.registers[register].flags = flags;
    }
}
