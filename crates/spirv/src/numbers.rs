//! SPIR-V's numbers, and the lists of them that the reader and the writer need.

use phiweb_ir::Flags;
pub use phiweb_ir::numbers::{MAGIC, debug, decoration};

pub const HEADER_WORDS: usize = 5;

/// The component of an `OpVectorShuffle` that has no source.
pub const UNDEFINED_LANE: u32 = u32::MAX;

/// The decorations that the IR keeps as flags.
pub const FLAG_DECORATIONS: [(u32, Flags); 5] = [
    (decoration::RELAXED_PRECISION, Flags::RELAXED),
    (decoration::NO_CONTRACTION, Flags::EXACT),
    (decoration::NO_SIGNED_WRAP, Flags::NO_SIGNED_WRAP),
    (decoration::NO_UNSIGNED_WRAP, Flags::NO_UNSIGNED_WRAP),
    (decoration::NON_UNIFORM, Flags::NON_UNIFORM),
];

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
