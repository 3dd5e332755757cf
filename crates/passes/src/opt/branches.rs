//! The one place that decides where a branch or a switch goes, from what is known of its selector.

use phiweb_ir::{Block, Constant, Function, Inst, Op, Operand};

/// What is known of a value, or of the block that control goes to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Known<T> {
    /// As far as is known, the code never runs.
    Never,
    Always(T),
    Varies,
}

impl<T: Copy + PartialEq> Known<T> {
    pub fn may_be(self, candidate: T) -> bool {
        self == Self::Varies || self == Self::Always(candidate)
    }

    /// Allows for `other` too, and says whether that changed anything. It can do so only twice.
    pub fn widen(&mut self, other: Self) -> bool {
        let new = match (*self, other) {
            (_, Self::Never) => *self,
            (Self::Never, _) => other,
            _ if *self == other => other,
            _ => Self::Varies,
        };
        std::mem::replace(self, new) != new
    }
}

/// Where `terminator` goes when it runs. `known` is asked about its selector.
#[inline]
pub(super) fn target(
    function: &Function,
    terminator: Inst,
    known: impl FnOnce(Operand) -> Known<Constant>,
) -> Known<Block> {
    let Some(block) = function.block_of(terminator) else { return Known::Never };
    let mut targets = function.successors(block);
    let Some(first) = targets.next() else { return Known::Never };
    let Some(second) = targets.find(|&other| other != first) else { return Known::Always(first) };
    match known(function.operands(terminator)[0]) {
        Known::Never => Known::Never,
        Known::Varies => Known::Varies,
        Known::Always(condition) if function.op(terminator) == Op::Branch => {
            Known::Always(if condition == true.into() { first } else { second })
        }
        Known::Always(selector) => {
            let mut cases = function.switch_cases(terminator);
            let case =
                cases.find(|&(literal, _)| Constant::splat(selector.ty(), literal) == selector);
            Known::Always(case.map_or(first, |(_, target)| target))
        }
    }
}

/// Where `terminator` goes, if only a `const` counts as known.
#[inline]
pub(super) fn plain_target(function: &Function, terminator: Inst) -> Known<Block> {
    target(function, terminator, |it| function.constant(it).map_or(Known::Varies, Known::Always))
}
