//! A short cut for the instructions that make up most of any function. It says yes only where every
//! rule would, and leaves all else, and every message, to them.

use super::Body;
use phiweb_ir::{Function, Inst, Op, Operand, Type};
use std::ops::Range;

/// What is known of an instruction that has passed the rules. One lookup then judges a use of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Known {
    /// Void unless it defines a value.
    ty: Type,
    /// Void unless that value is a pointer.
    pointee: Type,
    scope: Scope,
}

/// A block and those that it dominates, as a stretch of the dominator preorder.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scope {
    first: u32,
    count: u32,
}

impl Scope {
    /// Covers nothing, so that uses go through the rules. An unreachable block has it too.
    pub(super) const LONELY: Self = Self { first: u32::MAX, count: 0 };

    pub(super) fn new(interval: Range<u32>) -> Self {
        Self { first: interval.start, count: interval.end - interval.start }
    }

    #[inline(always)]
    fn covers(self, inner: Self) -> bool {
        inner.first.wrapping_sub(self.first) < self.count
    }
}

impl Known {
    /// For an instruction that the walk has not reached.
    pub(super) const NOTHING: Self =
        Self { ty: Type::VOID, pointee: Type::VOID, scope: Scope { first: 0, count: 0 } };

    #[inline]
    pub(super) fn of(Body { function, globals }: Body<'_>, inst: Inst, scope: Scope) -> Self {
        let ty = function.result(inst).map_or(Type::VOID, |_| function.result_type(inst));
        let pointee = globals.pointer(ty).map_or(Type::VOID, |(_, pointee)| pointee);
        Self { ty, pointee, scope }
    }

    #[inline]
    pub(super) fn has_passed(self) -> bool {
        self.scope.first != 0 || self.scope.count != 0
    }
}

/// Passes instructions from `first` on while they are evidently right. Returns the first that is not.
#[inline(never)]
pub(super) fn pass_common(
    function: &Function,
    first: Option<Inst>,
    scope: Scope,
    known: &mut [Known],
) -> Option<Inst> {
    let mut inst = first?;
    while is_evidently_right(function, inst, scope, known) {
        known[inst.index()] = Known { ty: function.result_type(inst), pointee: Type::VOID, scope };
        inst = function.next_inst(inst)?;
    }
    Some(inst)
}

#[inline(always)]
fn is_evidently_right(function: &Function, inst: Inst, scope: Scope, known: &[Known]) -> bool {
    let is_plain = !function.is_removed(inst)
        && function.destination(inst).is_none()
        && function.location(inst).is_none()
        && function.decorations(inst).is_empty();
    if !is_plain {
        return false;
    }
    let read = |operand: Operand| {
        let found = operand.whole_value().and_then(|value| known.get(value.index()));
        *found.filter(|found| found.scope.covers(scope)).unwrap_or(&Known::NOTHING)
    };
    let (ty, words) = (function.result_type(inst), function.words(inst));
    let ends_block = || ty == Type::VOID && function.next_inst(inst).is_none();
    match (function.op(inst), function.operands(inst), words) {
        (Op::Load, &[pointer], []) => ty.is_numeric() && read(pointer).pointee == ty,
        (Op::Store, &[pointer, stored], []) => {
            let held = read(pointer).pointee;
            ty == Type::VOID && held != Type::VOID && read(stored).ty == held
        }
        (Op::IAdd | Op::ISub | Op::IMul, &[a, b], []) => {
            ty.is_int() && read(a).ty == ty && read(b).ty == ty
        }
        (Op::FAdd | Op::FSub | Op::FMul, &[a, b], []) => {
            ty.is_float() && read(a).ty == ty && read(b).ty == ty
        }
        (Op::IEq | Op::INe | Op::ILt | Op::ULt, &[a, b], []) => {
            let compared = read(a).ty;
            ty == Type::BOOL && matches!(compared, Type::I32 | Type::U32) && read(b).ty == compared
        }
        (Op::Const, [], [_, 0]) => matches!(ty, Type::I32 | Type::U32 | Type::F32),
        (Op::Jump, [], [_]) => ends_block(),
        (Op::Branch, &[condition], [_, _]) => ends_block() && read(condition).ty == Type::BOOL,
        _ => false,
    }
}
