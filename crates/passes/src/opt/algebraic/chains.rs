//! Joining an access chain to the one that it is based on.

use crate::opt::sweep::Rewrite;
use phiweb_ir::{Flags, Function, Inst, Instruction, Op, Operand};
use smallvec::SmallVec;

/// Each link of a long chain would repeat the indices of all those before it.
const MOST_OPERANDS: usize = 32;

#[inline(never)]
pub(super) fn join(function: &mut Function, outer: Inst) -> Option<Rewrite> {
    let (&base, indices) = function.operands(outer).split_first()?;
    let inner = Inst::defining(base.value()?);
    let may_join = function.op(inner) == Op::AccessChain
        && function.operands(inner).len() + indices.len() <= MOST_OPERANDS
        // A register may have been written again since.
        && function.operands(inner).iter().all(|operand| operand.value().is_some())
        && [inner, outer].iter().all(|&chain| function.decorations(chain).is_empty());
    if !may_join {
        return None;
    }
    let operands: SmallVec<[Operand; 8]> =
        function.operands(inner).iter().chain(indices).copied().collect();
    // The whole diverges if either half does, and is in bounds if both are.
    let (first, second) = (function.flags(inner), function.flags(outer));
    let flags = (second - (Flags::IN_BOUNDS - first)) | first & Flags::NON_UNIFORM;
    let joined = Instruction::new(Op::AccessChain, function.result_type(outer), &operands);
    function.replace(outer, joined.writing(function.destination(outer)).flags(flags));
    Some(Rewrite::Edited)
}
