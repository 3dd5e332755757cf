//! The names of SPIR-V's numbers.

#[rustfmt::skip]
mod generated;

use hashbrown::HashMap;
use std::sync::OnceLock;

/// A table of the names that the SPIR-V specification gives to numbers.
///
/// ```
/// use phiweb_ir::SpirvNames;
///
/// assert_eq!(SpirvNames::Opcode.name(61), Some("OpLoad"));
/// assert_eq!(SpirvNames::StorageClass.number("Function"), Some(7));
/// assert_eq!(SpirvNames::Glsl.name(0), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SpirvNames {
    /// Opcodes, with their `Op`.
    Opcode,
    /// The instructions of `GLSL.std.450`.
    Glsl,
    /// Decorations.
    Decoration,
    /// Storage classes.
    StorageClass,
    /// Built-in variables.
    BuiltIn,
    /// Capabilities.
    Capability,
    /// Execution models.
    ExecutionModel,
    /// Execution modes.
    ExecutionMode,
}

const TABLES: usize = SpirvNames::ExecutionMode as usize + 1;

impl SpirvNames {
    /// Sorted by number.
    fn table(self) -> &'static [(u32, &'static str)] {
        match self {
            Self::Opcode => generated::OPCODE,
            Self::Glsl => generated::GLSL,
            Self::Decoration => generated::DECORATION,
            Self::StorageClass => generated::STORAGE_CLASS,
            Self::BuiltIn => generated::BUILT_IN,
            Self::Capability => generated::CAPABILITY,
            Self::ExecutionModel => generated::EXECUTION_MODEL,
            Self::ExecutionMode => generated::EXECUTION_MODE,
        }
    }

    /// The name of `number`, if it is known.
    pub fn name(self, number: u32) -> Option<&'static str> {
        let table = self.table();
        table.binary_search_by_key(&number, |&(number, _)| number).ok().map(|row| table[row].1)
    }

    /// The number that [`name`](Self::name) calls `name`.
    pub fn number(self, name: &str) -> Option<u32> {
        static INDEXES: [OnceLock<HashMap<&str, u32>>; TABLES] = [const { OnceLock::new() }; _];
        let build = || self.table().iter().map(|&(number, name)| (name, number)).collect();
        INDEXES[self as usize].get_or_init(build).get(name).copied()
    }
}
