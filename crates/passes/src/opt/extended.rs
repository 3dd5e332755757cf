//! Which imported set an extended instruction belongs to.

use phiweb_ir::numbers::op;
use phiweb_ir::{Arg, Function, Global, GlobalDef, Globals, Inst};

/// The name of the set that `global` imports.
pub(super) fn imported_name(globals: &Globals, global: Global) -> Option<&str> {
    let GlobalDef::Carried(_, import) = globals.get(global)? else { return None };
    match (import.opcode(), import.args()) {
        (op::EXT_INST_IMPORT, [Arg::Text(name)]) => Some(name),
        _ => None,
    }
}

fn is_extended(opcode: u16) -> bool {
    matches!(opcode, op::EXT_INST | op::EXT_INST_WITH_FORWARD_REFS_KHR)
}

/// The import that an extended instruction at module level names.
pub(super) fn set_of_global(def: &GlobalDef) -> Option<Global> {
    let GlobalDef::Carried(_, carried) = def else { return None };
    carried.args().first().filter(|_| is_extended(carried.opcode()))?.global()
}

/// The import that an extended instruction in a function names.
pub(super) fn set_of_inst(function: &Function, inst: Inst) -> Option<Global> {
    function.carried_opcode(inst).filter(|&opcode| is_extended(opcode))?;
    function.carried_args(inst).next()?.global()
}

/// Whether the set with this name only describes the source program.
pub(super) fn is_debug_info(name: &str) -> bool {
    name.starts_with("NonSemantic.Shader.DebugInfo.")
        || matches!(name, "OpenCL.DebugInfo.100" | "DebugInfo")
}
