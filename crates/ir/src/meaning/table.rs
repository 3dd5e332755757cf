//! The role of every decoration, function control bit, memory operand and image operand.
//!
//! Each function gives none for a number that the grammar does not have.

use super::Role::{self, *};
use crate::Decoration;
use crate::numbers::{function_parameter_attribute, linkage_type};

/// `word` is the decoration's last literal, where the role depends on it.
pub(super) const fn decoration(kind: u32, word: Option<u32>) -> Option<Role> {
    use crate::numbers::decoration::*;
    Some(match kind {
        RELAXED_PRECISION | USER_SEMANTIC | USER_TYPE_GOOGLE | Decoration::SOURCE_LINE => Note,

        RESTRICT | RESTRICT_POINTER | CONSTANT | NON_WRITABLE | NON_READABLE => Claim,
        UNIFORM | UNIFORM_ID | NO_SIGNED_WRAP | NO_UNSIGNED_WRAP => Claim,
        ALIGNMENT | ALIGNMENT_ID | MAX_BYTE_OFFSET | MAX_BYTE_OFFSET_ID => Claim,
        FUNC_PARAM_ATTR => parameter_attribute(word),
        LINKAGE_ATTRIBUTES => linkage(word),

        NON_UNIFORM => Divergence,
        NO_CONTRACTION | SATURATED_CONVERSION | FP_MAX_ERROR_DECORATION_INTEL => Mode,
        SATURATED_TO_LARGEST_FLOAT8_NORMAL_CONVERSION_EXT => Mode,
        // It claims that there is no NaN, but to drop it would bring in the module's default.
        FP_FAST_MATH_MODE => GuardedMode,
        FP_ROUNDING_MODE => StoreMode,
        COHERENT | ALIASED | ALIASED_POINTER => Sharing,
        VOLATILE => Fixed,

        // Layout.
        BLOCK | BUFFER_BLOCK | ROW_MAJOR | COL_MAJOR | ARRAY_STRIDE | MATRIX_STRIDE => Interface,
        GLSL_SHARED | GLSL_PACKED | C_PACKED | OFFSET | ARRAY_STRIDE_ID_EXT => Interface,
        OFFSET_ID_EXT | MEMBER_OFFSET_NV | UTF_ENCODED_KHR => Interface,
        // Resources.
        SPEC_ID | BINDING | DESCRIPTOR_SET | INPUT_ATTACHMENT_INDEX | COUNTER_BUFFER => Interface,
        WEIGHT_TEXTURE_QCOM | BLOCK_MATCH_TEXTURE_QCOM | BLOCK_MATCH_SAMPLER_QCOM => Interface,
        BINDLESS_SAMPLER_NV | BINDLESS_IMAGE_NV | BOUND_SAMPLER_NV | BOUND_IMAGE_NV => Interface,
        HIT_OBJECT_SHADER_RECORD_BUFFER_NV | HIT_OBJECT_SHADER_RECORD_BUFFER_EXT => Interface,
        BANK_NV => Interface,
        // Inputs and outputs.
        BUILT_IN | LOCATION | COMPONENT | INDEX | INVARIANT | STREAM => Interface,
        NO_PERSPECTIVE | FLAT | PATCH | CENTROID | SAMPLE | XFB_BUFFER | XFB_STRIDE => Interface,
        EXPLICIT_INTERP_AMD | OVERRIDE_COVERAGE_NV | PASSTHROUGH_NV => Interface,
        VIEWPORT_RELATIVE_NV | SECONDARY_VIEWPORT_RELATIVE_NV => Interface,
        PER_PRIMITIVE_EXT | PER_VIEW_NV | PER_TASK_NV | PER_VERTEX_KHR => Interface,
        // Work graphs.
        NODE_SHARES_PAYLOAD_LIMITS_WITH_AMDX | NODE_MAX_PAYLOADS_AMDX => Interface,
        TRACK_FINISH_WRITING_AMDX | PAYLOAD_DISPATCH_INDIRECT_AMDX => Interface,
        PAYLOAD_NODE_NAME_AMDX | PAYLOAD_NODE_BASE_INDEX_AMDX => Interface,
        PAYLOAD_NODE_SPARSE_ARRAY_AMDX | PAYLOAD_NODE_ARRAY_SIZE_AMDX => Interface,

        // Float modes of a whole function.
        FUNCTION_ROUNDING_MODE_INTEL | FUNCTION_DENORM_MODE_INTEL => Fixed,
        FUNCTION_FLOATING_POINT_MODE_INTEL => Fixed,
        // Calling conventions, inline assembly and vector compute.
        SIMT_CALL_INTEL | REFERENCED_INDIRECTLY_INTEL | STACK_CALL_INTEL => Fixed,
        CLOBBER_INTEL | SIDE_EFFECTS_INTEL | FUNC_PARAM_IO_KIND_INTEL => Fixed,
        VECTOR_COMPUTE_VARIABLE_INTEL | VECTOR_COMPUTE_FUNCTION_INTEL => Fixed,
        VECTOR_COMPUTE_CALLABLE_FUNCTION_INTEL | GLOBAL_VARIABLE_OFFSET_INTEL => Fixed,
        SINGLE_ELEMENT_VECTOR_INTEL | MEDIA_BLOCK_IOINTEL | HOST_ACCESS_INTEL => Fixed,
        // Scopes that hold for one call, caches, and code that specialization may take out.
        ALIAS_SCOPE_INTEL | NO_ALIAS_INTEL | CONDITIONAL_INTEL => Fixed,
        CACHE_CONTROL_LOAD_INTEL | CACHE_CONTROL_STORE_INTEL => Fixed,
        // The hardware that an FPGA is to build for a variable, an access or a function.
        REGISTER_ALTERA | MEMORY_ALTERA | NUMBANKS_ALTERA | BANKWIDTH_ALTERA => Fixed,
        MAX_PRIVATE_COPIES_ALTERA | SINGLEPUMP_ALTERA | DOUBLEPUMP_ALTERA => Fixed,
        MAX_REPLICATES_ALTERA | SIMPLE_DUAL_PORT_ALTERA | TRUE_DUAL_PORT_ALTERA => Fixed,
        MERGE_ALTERA | BANK_BITS_ALTERA | FORCE_POW2_DEPTH_ALTERA => Fixed,
        STRIDESIZE_ALTERA | WORDSIZE_ALTERA | BURST_COALESCE_ALTERA | CACHE_SIZE_ALTERA => Fixed,
        DONT_STATICALLY_COALESCE_ALTERA | PREFETCH_ALTERA | STALL_ENABLE_ALTERA => Fixed,
        STALL_FREE_ALTERA | FUSE_LOOPS_IN_FUNCTION_ALTERA | MATH_OP_DSP_MODE_ALTERA => Fixed,
        INITIATION_INTERVAL_ALTERA | MAX_CONCURRENCY_ALTERA | PIPELINE_ENABLE_ALTERA => Fixed,
        BUFFER_LOCATION_ALTERA | IO_PIPE_STORAGE_ALTERA | INIT_MODE_ALTERA => Fixed,
        LATENCY_CONTROL_LABEL_ALTERA | LATENCY_CONTROL_CONSTRAINT_ALTERA => Fixed,
        CONDUIT_KERNEL_ARGUMENT_ALTERA | REGISTER_MAP_KERNEL_ARGUMENT_ALTERA => Fixed,
        STABLE_KERNEL_ARGUMENT_ALTERA | IMPLEMENT_IN_REGISTER_MAP_ALTERA => Fixed,
        MM_HOST_INTERFACE_ADDRESS_WIDTH_ALTERA | MM_HOST_INTERFACE_DATA_WIDTH_ALTERA => Fixed,
        MM_HOST_INTERFACE_LATENCY_ALTERA | MM_HOST_INTERFACE_READ_WRITE_MODE_ALTERA => Fixed,
        MM_HOST_INTERFACE_MAX_BURST_ALTERA | MM_HOST_INTERFACE_WAIT_REQUEST_ALTERA => Fixed,
        _ => return None,
    })
}

const fn parameter_attribute(attribute: Option<u32>) -> Role {
    use function_parameter_attribute::*;
    match attribute {
        Some(ZEXT | SEXT | SRET | NO_ALIAS | NO_CAPTURE | NO_WRITE | NO_READ_WRITE) => Claim,
        // The call itself makes the copy.
        Some(BY_VAL) => Interface,
        _ => Fixed,
    }
}

const fn linkage(ty: Option<u32>) -> Role {
    match ty {
        // Any other definition that the linker could choose does the same.
        Some(linkage_type::EXPORT | linkage_type::LINK_ONCE_ODR) => Export,
        _ => Interface,
    }
}

pub(super) const fn function_control(bit: u32) -> Option<Role> {
    use crate::numbers::function_control::*;
    Some(match bit {
        INLINE => Note,
        PURE | CONST => Claim,
        DONT_INLINE => Interface,
        OPT_NONE_EXT => Fixed,
        _ => return None,
    })
}

pub(super) const fn memory_operand(bit: u32) -> Option<Role> {
    use crate::numbers::memory_access::*;
    Some(match bit {
        NONTEMPORAL => Note,
        ALIGNED => Claim,
        VOLATILE | MAKE_POINTER_AVAILABLE | MAKE_POINTER_VISIBLE | NON_PRIVATE_POINTER => Fixed,
        ALIAS_SCOPE_INTEL_MASK | NO_ALIAS_INTEL_MASK => Fixed,
        _ => return None,
    })
}

pub(super) const fn image_operand(bit: u32) -> Option<Role> {
    use crate::numbers::image_operands::*;
    Some(match bit {
        NONTEMPORAL => Note,
        BIAS | LOD | GRAD | MIN_LOD | SAMPLE | SIGN_EXTEND | ZERO_EXTEND => Mode,
        CONST_OFFSET | OFFSET | CONST_OFFSETS | OFFSETS => Mode,
        VOLATILE_TEXEL | MAKE_TEXEL_AVAILABLE | MAKE_TEXEL_VISIBLE | NON_PRIVATE_TEXEL => Fixed,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numbers;

    #[test]
    fn all_that_the_grammar_has_is_classified() {
        for &kind in numbers::decoration::EVERY {
            assert!(decoration(kind, None).is_some(), "decoration {kind} has no role");
        }
        let check = |name: &str, every: &[u32], role: fn(u32) -> Option<Role>| {
            for bit in (0..u32::BITS).map(|position| 1 << position) {
                assert_eq!(role(bit).is_some(), every.contains(&bit), "{name} {bit:#x}");
            }
        };
        check("function control", numbers::function_control::EVERY, function_control);
        check("memory operand", numbers::memory_access::EVERY, memory_operand);
        check("image operand", numbers::image_operands::EVERY, image_operand);
    }
}
