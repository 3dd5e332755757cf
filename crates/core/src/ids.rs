//! The numberings that a caller's IR and the algorithms share.

index_vec::define_index_type! {
    /// A basic block. Ids are dense but may have holes, in any order.
    pub struct Block = u32;
    DISABLE_MAX_INDEX_CHECK = true;
    DEBUG_FORMAT = "block{}";
    DISPLAY_FORMAT = "block{}";
}

index_vec::define_index_type! {
    /// An SSA value. Ids are dense but may have holes, in any order.
    pub struct Value = u32;
    DISABLE_MAX_INDEX_CHECK = true;
    DEBUG_FORMAT = "value{}";
    DISPLAY_FORMAT = "value{}";
}

index_vec::define_index_type! {
    /// Something that may be written more than once: a local, a register, a stack slot.
    pub struct Variable = u32;
    DISABLE_MAX_INDEX_CHECK = true;
    DEBUG_FORMAT = "variable{}";
    DISPLAY_FORMAT = "variable{}";
}
