//! What needs each capability that can be removed. Where in doubt, a rule says "needed".

use super::contents::Contents;
use phiweb_ir::StorageClass;
use phiweb_ir::numbers::capability::*;
use phiweb_ir::numbers::{built_in, decoration, dim, image_format, image_operands, op};
use std::ops::RangeInclusive;

/// Extensions that bring nothing but these capabilities and what they allow.
pub(super) const EXTENSIONS: [(&str, &[u32]); 9] = [
    (
        "SPV_KHR_8bit_storage",
        &[
            STORAGE_BUFFER8_BIT_ACCESS,
            UNIFORM_AND_STORAGE_BUFFER8_BIT_ACCESS,
            STORAGE_PUSH_CONSTANT8,
        ],
    ),
    (
        "SPV_KHR_16bit_storage",
        &[
            STORAGE_BUFFER16_BIT_ACCESS,
            UNIFORM_AND_STORAGE_BUFFER16_BIT_ACCESS,
            STORAGE_PUSH_CONSTANT16,
            STORAGE_INPUT_OUTPUT16,
        ],
    ),
    ("SPV_KHR_shader_draw_parameters", &[DRAW_PARAMETERS]),
    ("SPV_KHR_shader_clock", &[SHADER_CLOCK_KHR]),
    ("SPV_KHR_subgroup_vote", &[SUBGROUP_VOTE_KHR]),
    ("SPV_KHR_multiview", &[MULTI_VIEW]),
    ("SPV_KHR_device_group", &[DEVICE_GROUP]),
    ("SPV_EXT_demote_to_helper_invocation", &[DEMOTE_TO_HELPER_INVOCATION]),
    ("SPV_KHR_expect_assume", &[EXPECT_ASSUME_KHR]),
];

pub(super) fn is_needed(capability: u32, module: &Contents) -> bool {
    let has = |opcodes: &[u16]| opcodes.iter().any(|opcode| module.opcodes.contains(opcode));
    let has_any = |mut opcodes: RangeInclusive<u16>| opcodes.any(|opcode| has(&[opcode]));
    let reads = |built_ins: &[u32]| built_ins.iter().any(|it| module.built_ins.contains(it));
    let has_image = |test: &dyn Fn(Image) -> bool| {
        module.images.iter().any(|operands| Image::new(operands).is_none_or(test))
    };
    let has_dim = |wanted: u32| has_image(&|image| image.dim == wanted);
    let buffers = [
        StorageClass::STORAGE_BUFFER,
        StorageClass::PHYSICAL_STORAGE_BUFFER,
        StorageClass::UNIFORM,
    ];
    let subgroup_masks =
        || (built_in::SUBGROUP_EQ_MASK..=built_in::SUBGROUP_LT_MASK).any(|it| reads(&[it]));
    // Any of three capabilities may be the one that allows a reduction or a scan.
    let reduces = || {
        has_any(op::GROUP_NON_UNIFORM_I_ADD..=op::GROUP_NON_UNIFORM_LOGICAL_XOR)
            || has_any(op::GROUP_I_ADD..=op::GROUP_S_MAX)
            || has_any(op::GROUP_I_ADD_NON_UNIFORM_AMD..=op::GROUP_S_MAX_NON_UNIFORM_AMD)
            || has_any(op::GROUP_I_MUL_KHR..=op::GROUP_LOGICAL_XOR_KHR)
    };
    match capability {
        // Numbers.
        INT8 => module.integers & 8 != 0,
        INT16 => module.integers & 16 != 0,
        INT64 => module.integers & 64 != 0,
        FLOAT16 => module.floats & 16 != 0,
        FLOAT64 => module.floats & 64 != 0,
        INT64_ATOMICS => module.integers & 64 != 0 && has_any(op::ATOMIC_LOAD..=op::ATOMIC_XOR),
        STORAGE_BUFFER8_BIT_ACCESS => module.stores(8, &buffers),
        STORAGE_BUFFER16_BIT_ACCESS => module.stores(16, &buffers),
        UNIFORM_AND_STORAGE_BUFFER8_BIT_ACCESS => module.stores(8, &[StorageClass::UNIFORM]),
        UNIFORM_AND_STORAGE_BUFFER16_BIT_ACCESS => module.stores(16, &[StorageClass::UNIFORM]),
        STORAGE_PUSH_CONSTANT8 => module.stores(8, &[StorageClass::PUSH_CONSTANT]),
        STORAGE_PUSH_CONSTANT16 => module.stores(16, &[StorageClass::PUSH_CONSTANT]),
        STORAGE_INPUT_OUTPUT16 => module.stores(16, &[StorageClass::INPUT, StorageClass::OUTPUT]),

        // Images.
        SAMPLED1_D | IMAGE1_D => has_dim(dim::DIM_1D),
        SAMPLED_RECT | IMAGE_RECT => has_dim(dim::RECT),
        SAMPLED_BUFFER | IMAGE_BUFFER => has_dim(dim::BUFFER),
        SAMPLED_CUBE_ARRAY | IMAGE_CUBE_ARRAY => {
            has_image(&|it| it.dim == dim::CUBE && it.is_arrayed)
        }
        IMAGE_MS_ARRAY => has_image(&|it| it.is_multisampled && it.is_arrayed),
        STORAGE_IMAGE_MULTISAMPLE => has_image(&|it| it.is_multisampled),
        STORAGE_IMAGE_EXTENDED_FORMATS => has_image(&|it| it.has_format),
        STORAGE_IMAGE_READ_WITHOUT_FORMAT => {
            has(&[op::IMAGE_READ, op::IMAGE_SPARSE_READ])
                && has_image(&|it| !it.has_format && it.may_be_storage)
        }
        STORAGE_IMAGE_WRITE_WITHOUT_FORMAT => {
            has(&[op::IMAGE_WRITE]) && has_image(&|it| !it.has_format && it.may_be_storage)
        }
        INPUT_ATTACHMENT => {
            has_dim(dim::SUBPASS_DATA)
                || module.decorations.contains(&decoration::INPUT_ATTACHMENT_INDEX)
        }
        IMAGE_QUERY => has_any(op::IMAGE_QUERY_FORMAT..=op::IMAGE_QUERY_SAMPLES),
        SPARSE_RESIDENCY => {
            has_any(op::IMAGE_SPARSE_SAMPLE_IMPLICIT_LOD..=op::IMAGE_SPARSE_TEXELS_RESIDENT)
                || has(&[op::IMAGE_SPARSE_READ])
        }
        MIN_LOD => module.image_operands & image_operands::MIN_LOD != 0,
        IMAGE_GATHER_EXTENDED => {
            module.image_operands
                & (image_operands::OFFSET | image_operands::OFFSETS | image_operands::CONST_OFFSETS)
                != 0
        }

        // Subgroups.
        GROUP_NON_UNIFORM_VOTE => {
            has_any(op::GROUP_NON_UNIFORM_ALL..=op::GROUP_NON_UNIFORM_ALL_EQUAL)
        }
        GROUP_NON_UNIFORM_BALLOT => {
            has_any(op::GROUP_NON_UNIFORM_BROADCAST..=op::GROUP_NON_UNIFORM_BALLOT_FIND_MSB)
                || reduces()
                || subgroup_masks()
        }
        GROUP_NON_UNIFORM_SHUFFLE => {
            has(&[op::GROUP_NON_UNIFORM_SHUFFLE, op::GROUP_NON_UNIFORM_SHUFFLE_XOR])
        }
        GROUP_NON_UNIFORM_SHUFFLE_RELATIVE => {
            has(&[op::GROUP_NON_UNIFORM_SHUFFLE_UP, op::GROUP_NON_UNIFORM_SHUFFLE_DOWN])
        }
        GROUP_NON_UNIFORM_ARITHMETIC | GROUP_NON_UNIFORM_CLUSTERED => reduces(),
        GROUP_NON_UNIFORM_QUAD => {
            has(&[op::GROUP_NON_UNIFORM_QUAD_BROADCAST, op::GROUP_NON_UNIFORM_QUAD_SWAP])
        }
        SUBGROUP_VOTE_KHR => has_any(op::SUBGROUP_ALL_KHR..=op::SUBGROUP_ALL_EQUAL_KHR),

        // Built-in variables.
        CLIP_DISTANCE => reads(&[built_in::CLIP_DISTANCE]),
        CULL_DISTANCE => reads(&[built_in::CULL_DISTANCE]),
        DRAW_PARAMETERS => {
            reads(&[built_in::BASE_VERTEX, built_in::BASE_INSTANCE, built_in::DRAW_INDEX])
        }
        MULTI_VIEW => reads(&[built_in::VIEW_INDEX]),
        DEVICE_GROUP => reads(&[built_in::DEVICE_INDEX]),

        // Other instructions.
        DERIVATIVE_CONTROL => has_any(op::D_PDX_FINE..=op::FWIDTH_COARSE),
        INTERPOLATION_FUNCTION => module.interpolates,
        DEMOTE_TO_HELPER_INVOCATION => {
            has(&[op::DEMOTE_TO_HELPER_INVOCATION, op::IS_HELPER_INVOCATION_EXT])
        }
        SHADER_CLOCK_KHR => has(&[op::READ_CLOCK_KHR]),
        EXPECT_ASSUME_KHR => has(&[op::ASSUME_TRUE_KHR, op::EXPECT_KHR]),
        _ => true,
    }
}

#[derive(Clone, Copy)]
struct Image {
    dim: u32,
    is_arrayed: bool,
    is_multisampled: bool,
    may_be_storage: bool,
    has_format: bool,
}

impl Image {
    fn new(operands: &[u32]) -> Option<Self> {
        let &[dim, _depth, arrayed, multisampled, sampled, format, ..] = operands else {
            return None;
        };
        Some(Self {
            dim,
            is_arrayed: arrayed != 0,
            is_multisampled: multisampled != 0,
            may_be_storage: sampled != 1,
            has_format: format != image_format::UNKNOWN,
        })
    }
}
