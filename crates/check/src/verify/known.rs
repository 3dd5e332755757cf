//! What the walk remembers of each instruction that it has passed, so that one lookup judges most uses.
//!
//! This is sound because a value that has passed is defined, and stands before the use if both are in
//! one block; and because a block dominates exactly those in its stretch of the dominator preorder.

use phiweb_ir::Type;
use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub(super) struct Known {
    pub(super) ty: Type,
    /// Where its value may be read.
    scope: Scope,
}

/// A block and those that it dominates, as a stretch of the dominator preorder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Scope {
    first: u32,
    count: u32,
}

impl Scope {
    /// Covers no block, and none covers it. An unreachable block has it.
    pub(super) const NOWHERE: Self = Self { first: u32::MAX, count: 0 };

    pub(super) fn new(interval: Range<u32>) -> Self {
        if interval.is_empty() {
            return Self::NOWHERE;
        }
        Self { first: interval.start, count: interval.end - interval.start }
    }
}

impl Known {
    /// For an instruction that the walk has not reached.
    pub(super) const NOTHING: Self = Self { ty: Type::VOID, scope: Scope { first: 0, count: 0 } };

    /// For an instruction of a block with `scope`. `ty` is that of its value, if it defines one.
    #[inline(always)]
    pub(super) fn passed(ty: Option<Type>, scope: Scope) -> Self {
        match ty {
            Some(ty) => Self { ty, scope },
            None => Self { ty: Type::VOID, scope: Scope::NOWHERE },
        }
    }

    #[inline]
    pub(super) fn has_passed(self) -> bool {
        self.scope != Self::NOTHING.scope
    }

    /// Whether it is a value that the block with scope `reader` may read.
    #[inline(always)]
    pub(super) fn is_readable_in(self, reader: Scope) -> bool {
        reader.first.wrapping_sub(self.scope.first) < self.scope.count
    }
}
