//! The operands that SPIR-V may require to be constants.

use phiweb_ir::numbers::op;
use phiweb_ir::{Function, Inst, Op, Use};

/// Struct indices, initializers, scopes, image offsets and the like.
pub(crate) fn may_need_constant(function: &Function, user: Inst, site: Use) -> bool {
    let position = function.operand_position(user, site).filter(|_| !site.is_array_index());
    match (function.op(user), position) {
        (_, None) => false,
        (Op::AccessChain | Op::Load, Some(1..))
        | (Op::Store | Op::CopyMemory, Some(2..))
        | (Op::Variable, _) => true,
        // A pure function of a maths library takes any value.
        (Op::Carried, _) if function.effects(user).is_empty() => {
            function.carried(user).is_none_or(|carried| carried.opcode() != op::EXT_INST)
        }
        (op, _) => op.is_carried(),
    }
}
