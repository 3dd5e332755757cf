//! The logical layout of a module.

use super::op;

/// The parts of a module, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    Sources,
    Names,
    Processes,
    Annotations,
    Declarations,
    Functions,
}

impl Section {
    pub const COUNT: usize = Self::Functions as usize + 1;

    /// The section of an instruction that comes before the declarations.
    #[inline]
    pub fn of(opcode: u16) -> Option<Self> {
        Some(match opcode {
            op::CAPABILITY | op::CONDITIONAL_CAPABILITY_INTEL => Self::Capabilities,
            op::EXTENSION | op::CONDITIONAL_EXTENSION_INTEL => Self::Extensions,
            op::EXT_INST_IMPORT => Self::Imports,
            op::MEMORY_MODEL | op::SAMPLER_IMAGE_ADDRESSING_MODE_NV => Self::MemoryModel,
            op::ENTRY_POINT | op::CONDITIONAL_ENTRY_POINT_INTEL => Self::EntryPoints,
            op::EXECUTION_MODE | op::EXECUTION_MODE_ID => Self::ExecutionModes,
            op::STRING | op::SOURCE | op::SOURCE_CONTINUED | op::SOURCE_EXTENSION => Self::Sources,
            op::NAME | op::MEMBER_NAME => Self::Names,
            op::MODULE_PROCESSED => Self::Processes,
            op::DECORATE..=op::GROUP_MEMBER_DECORATE
            | op::DECORATE_ID
            | op::DECORATE_STRING
            | op::MEMBER_DECORATE_STRING
            | op::MEMBER_DECORATE_ID_EXT => Self::Annotations,
            _ => return None,
        })
    }

    /// What the section holds, for messages.
    pub fn contents(self) -> &'static str {
        match self {
            Self::Capabilities => "capabilities",
            Self::Extensions => "extensions",
            Self::Imports => "imports",
            Self::MemoryModel => "memory model",
            Self::EntryPoints => "entry points",
            Self::ExecutionModes => "execution modes",
            Self::Sources => "strings and sources",
            Self::Names => "names",
            Self::Processes => "processing notes",
            Self::Annotations => "decorations",
            Self::Declarations => "types, constants and variables",
            Self::Functions => "functions",
        }
    }
}
