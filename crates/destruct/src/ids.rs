//! The numberings that this crate adds to those of `phiweb-core`.

index_vec::define_index_type! {
    /// A virtual register of a plan. Ids are dense and have no holes.
    pub struct Register = u32;
    DEBUG_FORMAT = "register{}";
    DISPLAY_FORMAT = "register{}";
}

index_vec::define_index_type! {
    /// A kind of register, under any number of the caller's choosing: a type, a bank, uniform or
    /// divergent. Contents change class only where the program itself says so.
    pub struct Class = u32;
    DEFAULT = Class::from_raw_unchecked(0);
    DEBUG_FORMAT = "class{}";
    DISPLAY_FORMAT = "class{}";
}

phiweb_core::index_types! {
    /// A step of the function, with its blocks laid out in a line. See `planner/scan.rs`.
    pub(crate) struct Point;
    /// A phi of a reachable block. Phis are numbered in the order of their points.
    pub(crate) struct Phi;
    /// Something that needs a register: a value, or a phi's inbox. See `planner/nodes.rs`.
    pub(crate) struct Node;
    /// What a node holds. Nodes with the same content are equal wherever both are live.
    pub(crate) struct Content;
    /// A group of nodes that copies connect. See `planner/webs.rs`.
    pub(crate) struct Web;
    /// A node, numbered within its web.
    pub(crate) struct Member;
    /// Members that the coalescer treats as one. See `coalesce/bundles.rs`.
    pub(crate) struct Bundle;
}

impl Content {
    /// No node has this content, and no constant: nodes count up to it, and constants down.
    pub(crate) const ANONYMOUS: Self = Self::from_raw_unchecked((1 << 31) - 1);
}
