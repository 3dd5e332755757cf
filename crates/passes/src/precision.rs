//! Keeping `RelaxedPrecision` on the phis and selects that passes make.

use phiweb_ir::{Decoration, Flags, Function, Globals, Inst, Op, Operand, Type};

/// Whether a choice among `sources` loses nothing by being relaxed. A constant may need full precision.
pub(crate) fn are_relaxed(function: &Function, sources: &[Operand]) -> bool {
    let definitions = sources.iter().map(|source| source.value().map(Inst::defining));
    let mut defined = definitions.filter(|it| it.is_none_or(|it| function.op(it) != Op::Undef));
    let is_relaxed =
        |it: Option<Inst>| it.is_some_and(|it| function.flags(it).contains(Flags::RELAXED));
    defined.next().is_some_and(is_relaxed) && defined.all(is_relaxed)
}

/// Whether the struct type `ty` declares its member number `member` relaxed.
pub(crate) fn is_relaxed_member(globals: &Globals, ty: Type, member: u32) -> bool {
    let mark = |ty| globals.member_decoration(ty, member, Decoration::RELAXED_PRECISION);
    ty.declaration().and_then(mark).is_some()
}
