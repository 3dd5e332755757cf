//! The IR's own numberings. An id is never reused within its function or module.

use phiweb_core::Value;

index_vec::define_index_type! {
    /// An instruction. The value that it defines has the same number.
    pub struct Inst = u32;
    DEBUG_FORMAT = "inst{}";
}

index_vec::define_index_type! {
    /// A register: a typed place in a function that may be written many times.
    pub struct Register = u32;
    DEBUG_FORMAT = "register{}";
}

index_vec::define_index_type! {
    /// Something declared at module level: a type, a constant, a variable or a function.
    pub struct Global = u32;
    DEBUG_FORMAT = "global{}";
}

index_vec::define_index_type! {
    /// One read of a value or register: an operand, or the array index of an operand or
    /// destination. It stays valid until its instruction is replaced or removed.
    pub struct Use = u32;
    DEBUG_FORMAT = "use{}";
}

impl Inst {
    /// The value that this instruction defines, if it defines one.
    #[inline]
    pub fn value(self) -> Value {
        Value::from_raw(self.raw())
    }

    /// The instruction that defines `value`.
    #[inline]
    pub fn defining(value: Value) -> Self {
        Self::from_raw(value.raw())
    }
}

impl Use {
    #[inline]
    pub(crate) fn of_source(slot: usize) -> Self {
        Self::new(2 * slot)
    }

    #[inline]
    pub(crate) fn of_index(slot: usize) -> Self {
        Self::new(2 * slot + 1)
    }

    #[inline]
    pub(crate) fn slot(self) -> usize {
        self.index() / 2
    }

    /// Whether this read is an array index rather than an operand.
    #[inline]
    pub fn is_array_index(self) -> bool {
        self.raw() & 1 == 1
    }
}
