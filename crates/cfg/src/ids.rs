//! The two numberings of the reachable blocks that the analyses share.

phiweb_core::index_types! {
    /// A block's index in [`Cfg::preorder`](crate::Cfg::preorder): its depth-first number.
    pub(crate) struct Number;

    /// A block's index in [`Dominators::preorder`](crate::Dominators::preorder). The blocks that
    /// one block dominates have consecutive positions.
    pub struct Position;
}
