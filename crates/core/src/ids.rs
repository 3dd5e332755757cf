//! The numberings that a caller's IR and the algorithms share.
//!
//! Ids have 32 bits, and `new` panics on a number that does not fit.

index_vec::define_index_type! {
    /// A basic block. Ids are dense but may have holes, in any order.
    pub struct Block = u32;
    DEBUG_FORMAT = "block{}";
    DISPLAY_FORMAT = "block{}";
}

index_vec::define_index_type! {
    /// An SSA value. Ids are dense but may have holes, in any order.
    pub struct Value = u32;
    DEBUG_FORMAT = "value{}";
    DISPLAY_FORMAT = "value{}";
}

index_vec::define_index_type! {
    /// Something that may be written more than once: a local, a register, a stack slot.
    pub struct Variable = u32;
    DEBUG_FORMAT = "variable{}";
    DISPLAY_FORMAT = "variable{}";
}

/// `number`, which was given to `method`, in 32 bits.
#[inline]
#[track_caller]
pub(crate) fn narrow(number: usize, method: &str) -> u32 {
    #[cold]
    #[track_caller]
    fn too_large(number: usize, method: &str) -> ! {
        panic!("`{method}` was given {number}, but its numbers must fit 32 bits")
    }
    u32::try_from(number).unwrap_or_else(|_| too_large(number, method))
}
