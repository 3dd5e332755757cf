//! What a rewriting pass answers to the sweep, and the helpers with which it matches and edits.

use phiweb_ir::meaning::Allows;
use phiweb_ir::{Constant, Function, Inst, Instruction, Op, Operand, Swizzle};

/// What became of an instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Rewrite {
    /// It was edited in place, perhaps with new instructions before it. All are looked at again.
    Edited,
    /// It gives this constant.
    Constant(Constant),
    /// It gives the same as this operand, which is available where it stands.
    Same(Operand),
    /// It does nothing.
    Needless,
}

/// Whether an instruction means no more than its operation says, so that a pass may look through it.
#[inline]
pub(crate) fn is_plain(function: &Function, inst: Inst) -> bool {
    function.allows(inst, Allows::REWRITE)
}

/// The plain instruction that defines what `operand` reads, if it is an `op`.
#[inline]
pub(crate) fn defined_by(function: &Function, operand: Operand, op: Op) -> Option<Inst> {
    let inst = Inst::defining(operand.value()?);
    (function.op(inst) == op && is_plain(function, inst)).then_some(inst)
}

/// Gives `inst` another operation. Its destination and flags stay.
pub(crate) fn edit(
    function: &mut Function,
    inst: Inst,
    op: Op,
    operands: &[Operand],
    words: &[u32],
) -> Rewrite {
    let (mut ty, destination) = (function.result_type(inst), function.destination(inst));
    if let Some(mask) = destination.and_then(|to| to.mask()).filter(|_| op.follows_mask()) {
        ty = ty.with_lanes(mask.lanes().len());
    }
    let instruction = Instruction::new(op, ty, operands).words(words);
    function.replace(inst, instruction.writing(destination).flags(function.flags(inst)));
    Rewrite::Edited
}

/// Without a swizzle that changes nothing, so that equal operands look equal.
#[inline(always)]
pub(crate) fn normalized(function: &Function, operand: Operand) -> Operand {
    let (swizzle, whole) = (operand.swizzle(), operand.with_swizzle(Swizzle::WHOLE));
    let is_needless = !swizzle.is_whole() && swizzle.is_identity(function.type_of(whole).lanes());
    if is_needless { whole } else { operand }
}
