//! Extended instruction sets.

use super::{Slot, generated};
use phiweb_ir::numbers::{glsl, opencl};
use phiweb_ir::{Arg, Carried, SpirvNames};

/// An imported set, as far as its operands and effects differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Set {
    Glsl,
    OpenCl,
    ShaderDebugInfo,
    OpenClDebugInfo,
    DebugInfo,
    /// Any other set whose name starts with `NonSemantic.`: its operands are all ids.
    NonSemantic,
    /// AMD's three-operand minimum, maximum and median.
    MinMax,
    /// AMD's other sets.
    Vendor,
    Unknown,
}

impl Set {
    pub const GLSL_NAME: &str = "GLSL.std.450";
    pub const OPEN_CL_NAME: &str = "OpenCL.std";

    /// The set that an `OpExtInstImport` names.
    pub fn imported_by(import: &Carried) -> Self {
        let [Arg::Text(name)] = import.args() else { return Self::Unknown };
        match &**name {
            Self::GLSL_NAME => Self::Glsl,
            Self::OPEN_CL_NAME => Self::OpenCl,
            "OpenCL.DebugInfo.100" => Self::OpenClDebugInfo,
            "DebugInfo" => Self::DebugInfo,
            "SPV_AMD_shader_trinary_minmax" => Self::MinMax,
            "SPV_AMD_gcn_shader"
            | "SPV_AMD_shader_ballot"
            | "SPV_AMD_shader_explicit_vertex_parameter" => Self::Vendor,
            _ if name.starts_with("NonSemantic.Shader.DebugInfo.") => Self::ShaderDebugInfo,
            _ if name.starts_with("NonSemantic.") => Self::NonSemantic,
            _ => Self::Unknown,
        }
    }

    /// The operands of instruction `number`, if they are known.
    pub fn slots(self, number: u32) -> Option<&'static [Slot]> {
        match self {
            Self::Glsl => SpirvNames::Glsl.name(number).and(Some(&[Slot::Ids])),
            Self::OpenCl => generated::opencl_std(number),
            Self::OpenClDebugInfo => generated::opencl_debug_info(number),
            Self::DebugInfo => generated::debug_info(number),
            Self::Unknown => None,
            _ => Some(&[Slot::Ids]),
        }
    }

    /// Whether the set only describes the source program.
    pub fn is_debug_info(self) -> bool {
        matches!(self, Self::ShaderDebugInfo | Self::OpenClDebugInfo | Self::DebugInfo)
    }

    /// The number of the fused multiply-add.
    pub fn fma(self) -> Option<u32> {
        match self {
            Self::Glsl => Some(glsl::FMA),
            Self::OpenCl => Some(opencl::FMA),
            _ => None,
        }
    }
}
