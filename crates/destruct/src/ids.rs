//! The numberings that plans add to those of `phiweb-core`.

index_vec::define_index_type! {
    /// A virtual register of a plan. Ids are dense and have no holes.
    pub struct Register = u32;
    DISABLE_MAX_INDEX_CHECK = true;
    DEBUG_FORMAT = "register{}";
    DISPLAY_FORMAT = "register{}";
}

index_vec::define_index_type! {
    /// A kind of register, under any number of the caller's choosing: a type, a bank, uniform or
    /// divergent. Contents change class only where the program itself says so.
    pub struct Class = u32;
    DISABLE_MAX_INDEX_CHECK = true;
    DEFAULT = Class::from_raw_unchecked(0);
    DEBUG_FORMAT = "class{}";
    DISPLAY_FORMAT = "class{}";
}
