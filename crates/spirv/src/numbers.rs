//! SPIR-V's numbers, and the lists of them that the reader and the writer need.

pub use phiweb_ir::meaning::FLAG_DECORATIONS;
pub use phiweb_ir::numbers::{MAGIC, debug, decoration};

pub const HEADER_WORDS: usize = 5;

/// The component of an `OpVectorShuffle` that has no source.
pub const UNDEFINED_LANE: u32 = u32::MAX;

pub mod capability {
    pub use phiweb_ir::numbers::capability::*;

    /// The extensions of the capabilities that the writer may add.
    pub const EXTENSIONS: [(u32, &str); 2] = [
        (SHADER_NON_UNIFORM, "SPV_EXT_descriptor_indexing"),
        (BIT_INSTRUCTIONS, "SPV_KHR_bit_instructions"),
    ];
    /// Each lets a module declare 8-bit or 16-bit types that it only loads and stores.
    pub const NARROW_STORAGE: [u32; 10] = [
        FLOAT16_BUFFER,
        WORKGROUP_MEMORY_EXPLICIT_LAYOUT8_BIT_ACCESS_KHR,
        WORKGROUP_MEMORY_EXPLICIT_LAYOUT16_BIT_ACCESS_KHR,
        STORAGE_BUFFER16_BIT_ACCESS,
        UNIFORM_AND_STORAGE_BUFFER16_BIT_ACCESS,
        STORAGE_PUSH_CONSTANT16,
        STORAGE_INPUT_OUTPUT16,
        STORAGE_BUFFER8_BIT_ACCESS,
        UNIFORM_AND_STORAGE_BUFFER8_BIT_ACCESS,
        STORAGE_PUSH_CONSTANT8,
    ];
}
