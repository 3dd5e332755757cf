//! The few numbers of the specification, other than opcodes, that the code names.

use phiweb_ir::Flags;

pub const MAGIC: u32 = 0x0723_0203;
pub const HEADER_WORDS: usize = 5;

/// The component of an `OpVectorShuffle` that has no source.
pub const UNDEFINED_LANE: u32 = u32::MAX;

/// The decorations that the IR keeps as flags.
pub const FLAG_DECORATIONS: [(u32, Flags); 5] = [
    (0, Flags::RELAXED),
    (42, Flags::EXACT),
    (4469, Flags::NO_SIGNED_WRAP),
    (4470, Flags::NO_UNSIGNED_WRAP),
    (5300, Flags::NON_UNIFORM),
];

pub mod capability {
    pub const MATRIX: u32 = 0;
    pub const SHADER: u32 = 1;
    pub const ADDRESSES: u32 = 4;
    pub const LINKAGE: u32 = 5;
    pub const KERNEL: u32 = 6;
    pub const FLOAT16: u32 = 9;
    pub const FLOAT64: u32 = 10;
    pub const INT64: u32 = 11;
    pub const INT16: u32 = 22;
    pub const INT8: u32 = 39;
    pub const UNTYPED_POINTERS: u32 = 4473;
    pub const SHADER_NON_UNIFORM: u32 = 5301;
    pub const BIT_INSTRUCTIONS: u32 = 6025;
    /// The extensions of the capabilities that the writer may add.
    pub const EXTENSIONS: [(u32, &str); 2] = [
        (SHADER_NON_UNIFORM, "SPV_EXT_descriptor_indexing"),
        (BIT_INSTRUCTIONS, "SPV_KHR_bit_instructions"),
    ];
    /// Each lets a module declare 8-bit or 16-bit types that it only loads and stores.
    pub const NARROW_STORAGE: [u32; 10] = [8, 4429, 4430, 4433, 4434, 4435, 4436, 4448, 4449, 4450];
}

pub mod decoration {
    pub const RESTRICT_POINTER: u32 = 5355;
    pub const ALIASED_POINTER: u32 = 5356;
    pub const USER_SEMANTIC: u32 = 5635;
    pub const USER_TYPE: u32 = 5636;
}

/// Instructions that all three sets of debug information number alike.
pub mod debug {
    pub const INFO_NONE: u32 = 0;
    pub const DECLARE: u32 = 28;
    pub const VALUE: u32 = 29;
    pub const FUNCTION_DEFINITION: u32 = 101;
}
