//! The operands that SPIR-V may require to be constants.

use phiweb_ir::numbers::{dim, image_operands, op};
use phiweb_ir::{Arg, Function, Globals, Inst, Op, SpirvNames, TypeDef, Use};

/// Struct indices, initializers, scopes, image offsets and the like. For a scalar this errs towards
/// yes. For a vector it is exact, if the instruction is known.
pub(crate) fn may_need_constant(
    function: &Function,
    globals: &Globals,
    user: Inst,
    site: Use,
) -> bool {
    let position = function.operand_position(user, site).filter(|_| !site.is_array_index());
    let Some(position) = position else { return false };
    let is_vector = || function.type_of(function.operands(user)[position]).lanes() > 1;
    match (function.op(user), position, function.carried_opcode(user)) {
        (Op::AccessChain | Op::Load, 1.., _)
        | (Op::Store | Op::CopyMemory, 2.., _)
        | (Op::Variable, ..) => true,
        (_, _, None) => false,
        (Op::Debug, ..) => !is_vector(),
        // A pure function of a maths library takes any value.
        (_, _, Some(op::EXT_INST)) => !function.effects(user).is_empty(),
        _ if !is_vector() => true,
        (_, 1, Some(op::IMAGE_READ)) if reads_subpass(function, globals, user) => true,
        (
            _,
            _,
            Some(
                op::IMAGE_SAMPLE_IMPLICIT_LOD..=op::IMAGE_WRITE
                | op::IMAGE_SPARSE_SAMPLE_IMPLICIT_LOD..=op::IMAGE_SPARSE_DREF_GATHER
                | op::IMAGE_SPARSE_READ
                | op::IMAGE_SAMPLE_FOOTPRINT_NV,
            ),
        ) => constant_offset(function, user) == Some(position),
        (_, _, Some(opcode)) => SpirvNames::Opcode.name(opcode.into()).is_none(),
    }
}

/// Vulkan wants the coordinate of such a read to be the constant zero.
fn reads_subpass(function: &Function, globals: &Globals, read: Inst) -> bool {
    let image = globals.type_def(function.type_of(function.operands(read)[0]));
    matches!(image, Some(TypeDef::Carried(image)) if image.args().get(1) == Some(&Arg::Word(dim::SUBPASS_DATA)))
}

/// The position of an image instruction's `ConstOffset`. The ids follow the mask in the order of its bits.
fn constant_offset(function: &Function, inst: Inst) -> Option<usize> {
    let mut position = 0;
    for arg in function.carried_args(inst) {
        match arg {
            Arg::Operand => position += 1,
            Arg::Word(mask) => {
                let has = |bit: u32| usize::from(mask & bit != 0);
                let before = has(image_operands::BIAS)
                    + has(image_operands::LOD)
                    + 2 * has(image_operands::GRAD);
                return (mask & image_operands::CONST_OFFSET != 0).then_some(position + before);
            }
            _ => {}
        }
    }
    None
}
