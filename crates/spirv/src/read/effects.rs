//! What passes must assume of a carried instruction. Whatever is not listed may do anything.

use super::raw::Raw;
use crate::grammar::{self, Class, Set, Slot, op};
use phiweb_ir::Effects;
use phiweb_ir::meaning::Allows;
use phiweb_ir::numbers::{glsl, image_operands};

const PURE: Effects = Effects::empty();
const ALL: Effects = Effects::all();
const READ: Effects = Effects::READS.union(Effects::MAY_TRAP);
const WRITE: Effects = Effects::WRITES.union(Effects::MAY_TRAP);
/// A demotion, which counts as a write, changes the invocations that take part.
const COLLECTIVE: Effects = Effects::CONVERGENT.union(Effects::READS);

const GLSL_INTERPOLATE_AT: std::ops::RangeInclusive<u32> =
    glsl::INTERPOLATE_AT_CENTROID..=glsl::INTERPOLATE_AT_OFFSET;

#[derive(Clone, Copy)]
pub struct Facts {
    pub set: Option<Set>,
    pub takes_pointer: bool,
    /// Whether the module decorates anything volatile, as it might an image.
    pub any_volatile: bool,
}

pub fn ends_invocation(opcode: u16) -> bool {
    matches!(
        opcode,
        op::KILL
            | op::TERMINATE_INVOCATION
            | op::IGNORE_INTERSECTION_KHR
            | op::TERMINATE_RAY_KHR
            | op::EMIT_MESH_TASKS_EXT
            | op::ABORT_KHR
    )
}

pub fn of(raw: Raw<'_>, class: Class, facts: Facts) -> Effects {
    match (facts.set, class) {
        (Some(set), _) => extended(set, raw.operands[3], facts.takes_pointer),
        (_, Class::Math) => math(raw.opcode),
        (_, Class::Image) => image(raw, facts.any_volatile),
        (_, Class::Derivative) => Effects::CONVERGENT,
        (_, Class::Subgroup) => COLLECTIVE,
        _ => other(raw.opcode),
    }
}

fn extended(set: Set, number: u32, takes_pointer: bool) -> Effects {
    match set {
        Set::Glsl if GLSL_INTERPOLATE_AT.contains(&number) => COLLECTIVE | READ,
        Set::Glsl if takes_pointer => WRITE,
        Set::Glsl | Set::OpenCl | Set::MinMax if !takes_pointer => PURE,
        _ if set.is_debug_info() => PURE,
        _ => ALL,
    }
}

fn math(opcode: u16) -> Effects {
    match opcode {
        op::U_DIV | op::S_DIV | op::U_MOD | op::S_REM | op::S_MOD => Effects::MAY_TRAP,
        op::CONVERT_F_TO_U | op::CONVERT_F_TO_S | op::GENERIC_CAST_TO_PTR => Effects::MAY_TRAP,
        op::VECTOR_EXTRACT_DYNAMIC | op::VECTOR_INSERT_DYNAMIC => Effects::MAY_TRAP,
        op::COOPERATIVE_MATRIX_MUL_ADD_KHR
        | op::COOPERATIVE_MATRIX_CONVERT_NV
        | op::COOPERATIVE_MATRIX_TRANSPOSE_NV
        | op::COMPOSITE_CONSTRUCT_COOP_MAT_QCOM
        | op::COMPOSITE_EXTRACT_COOP_MAT_QCOM => Effects::CONVERGENT,
        // It calls a function.
        op::COOPERATIVE_MATRIX_REDUCE_NV => ALL,
        _ => PURE,
    }
}

fn image(raw: Raw<'_>, any_volatile: bool) -> Effects {
    let mask =
        image_mask_position(raw.opcode).and_then(|at| raw.operands.get(at)).map_or(0, |&it| it);
    if !Allows::of_image_operands(mask).contains(Allows::MERGE | Allows::REMOVE) {
        return ALL;
    }
    match raw.opcode {
        op::IMAGE_FETCH
        | op::IMAGE_SPARSE_FETCH
        | op::IMAGE_READ
        | op::IMAGE_SPARSE_READ
        | op::IMAGE_WRITE
            if any_volatile =>
        {
            ALL
        }
        op::SAMPLED_IMAGE | op::IMAGE | op::IMAGE_SPARSE_TEXELS_RESIDENT => PURE,
        op::IMAGE_QUERY_LOD => Effects::CONVERGENT | Effects::MAY_TRAP,
        op::IMAGE_QUERY_FORMAT..=op::IMAGE_QUERY_SAMPLES => Effects::MAY_TRAP,
        op::IMAGE_SAMPLE_IMPLICIT_LOD
        | op::IMAGE_SAMPLE_DREF_IMPLICIT_LOD
        | op::IMAGE_SAMPLE_PROJ_IMPLICIT_LOD
        | op::IMAGE_SAMPLE_PROJ_DREF_IMPLICIT_LOD
        | op::IMAGE_SPARSE_SAMPLE_IMPLICIT_LOD
        | op::IMAGE_SPARSE_SAMPLE_DREF_IMPLICIT_LOD
        | op::IMAGE_SPARSE_SAMPLE_PROJ_IMPLICIT_LOD
        | op::IMAGE_SPARSE_SAMPLE_PROJ_DREF_IMPLICIT_LOD => READ | Effects::CONVERGENT,
        op::IMAGE_READ | op::IMAGE_SPARSE_READ => READ,
        op::IMAGE_WRITE => WRITE,
        // With a bias, a gather takes its level from derivatives.
        op::IMAGE_GATHER | op::IMAGE_SPARSE_GATHER if mask & image_operands::BIAS != 0 => {
            READ | Effects::CONVERGENT
        }
        op::IMAGE_SAMPLE_EXPLICIT_LOD..=op::IMAGE_DREF_GATHER
        | op::IMAGE_SPARSE_SAMPLE_EXPLICIT_LOD..=op::IMAGE_SPARSE_DREF_GATHER => READ,
        _ => ALL,
    }
}

/// Which word after the opcode holds the image operands, if the instruction has them.
fn image_mask_position(opcode: u16) -> Option<usize> {
    let layout = grammar::layout(opcode)?;
    let slot = layout.slots.iter().position(|slot| matches!(slot, Slot::BitEnum(_)))?;
    Some(slot + usize::from(layout.has_type) + usize::from(layout.has_result))
}

fn other(opcode: u16) -> Effects {
    match opcode {
        op::NOP
        | op::SIZE_OF
        | op::COOPERATIVE_MATRIX_LENGTH_KHR
        | op::COOPERATIVE_MATRIX_LENGTH_NV
        | op::CREATE_TENSOR_LAYOUT_NV..=op::TENSOR_VIEW_SET_STRIDE_NV
        | op::TENSOR_VIEW_SET_CLIP_NV
        | op::TENSOR_LAYOUT_SET_BLOCK_SIZE_NV
        | op::U_COUNT_LEADING_ZEROS_INTEL..=op::U_MUL32X16_INTEL => PURE,
        // A branch may be all that keeps an index in range, or two pointers in one buffer.
        op::ARRAY_LENGTH
        | op::UNTYPED_ARRAY_LENGTH_KHR
        | op::IMAGE_TEXEL_POINTER
        | op::ACCESS_CHAIN..=op::PTR_ACCESS_CHAIN
        | op::IN_BOUNDS_PTR_ACCESS_CHAIN
        | op::PTR_EQUAL..=op::PTR_DIFF
        | op::UNTYPED_ACCESS_CHAIN_KHR
        | op::UNTYPED_IN_BOUNDS_ACCESS_CHAIN_KHR
        | op::UNTYPED_PTR_ACCESS_CHAIN_KHR
        | op::UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN_KHR => Effects::MAY_TRAP,
        op::SUBGROUP_BALLOT_KHR
        | op::SUBGROUP_FIRST_INVOCATION_KHR
        | op::SUBGROUP_ALL_KHR..=op::SUBGROUP_READ_INVOCATION_KHR => COLLECTIVE,
        _ => ALL,
    }
}
