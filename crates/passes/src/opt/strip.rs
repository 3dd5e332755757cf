//! The `strip-` passes: remove what describes a module without changing what it does.
//!
//! Words that were not understood may name any global. A module that has some keeps its strings and
//! its module-level instructions, with a warning.

use super::dead_globals::remove_unneeded;
use super::extended::{imported_name, is_debug_info, set_of_global, set_of_inst};
use crate::{Context, PassError};
use phiweb_ir::numbers::{decoration, op};
use phiweb_ir::{
    Arg, Decoration, Function, Global, GlobalDef, Globals, Inst, Instruction, Local, Module, Op,
};

const DEBUG_DIRECTIVES: [u16; 6] = [
    op::SOURCE,
    op::SOURCE_CONTINUED,
    op::SOURCE_EXTENSION,
    op::MODULE_PROCESSED,
    op::NAME,
    op::MEMBER_NAME,
];
const REFLECTION_DECORATIONS: [u32; 3] =
    [decoration::USER_SEMANTIC, decoration::USER_TYPE_GOOGLE, decoration::COUNTER_BUFFER];
const REFLECTION_EXTENSIONS: [&str; 2] = ["SPV_GOOGLE_hlsl_functionality1", "SPV_GOOGLE_user_type"];
const NON_SEMANTIC_EXTENSIONS: [&str; 2] =
    ["SPV_KHR_non_semantic_info", "SPV_KHR_relaxed_extended_instruction"];

/// Removes names, source text, line numbers and debug information. `DebugPrintf` stays.
pub fn strip_debug(module: &mut Module, context: &mut Context) -> Result<bool, PassError> {
    let (globals, functions) = module.parts_mut();
    let mut progress =
        retain(globals.directives_mut(), |it| !DEBUG_DIRECTIVES.contains(&it.opcode()));
    // The writer exports the functions of a module from elsewhere by their names.
    let keeps_function_names = globals.spirv_version().is_none();
    for global in all(globals) {
        let is_function = globals.get(global).is_some_and(|def| def.signature().is_some());
        if !(is_function && keeps_function_names) {
            progress |= globals.clear_names(global);
        }
        progress |=
            retain(globals.decorations_mut(global), |it| it.kind() != Decoration::SOURCE_LINE);
    }
    for function in functions {
        progress |= function.clear_names_and_locations();
        progress |= remove_insts(function, |function, inst| function.op(inst) == Op::Debug);
    }
    Ok(remove_sets(module, is_debug_info, context) | progress)
}

/// Removes the names of intermediate values, which most have only from a variable that was promoted.
/// A function with line numbers or debug information keeps them, as it is meant to be debugged.
pub fn strip_value_names(
    function: &mut Function,
    _: &Globals,
    _: &mut Context,
) -> Result<bool, PassError> {
    if function
        .all_insts()
        .any(|inst| function.op(inst) == Op::Debug || function.location(inst).is_some())
    {
        return Ok(false);
    }
    let is_named =
        |&inst: &Inst| function.op(inst) != Op::Variable && function.name(inst).is_some();
    let named: Vec<Inst> = function.all_insts().filter(is_named).collect();
    named.iter().for_each(|&inst| function.forget_name(inst.into()));
    Ok(!named.is_empty())
}

/// Removes the instructions of every `NonSemantic` set, and the decorations that serve HLSL's
/// reflection.
pub fn strip_nonsemantic(module: &mut Module, context: &mut Context) -> Result<bool, PassError> {
    let (globals, functions) = module.parts_mut();
    let is_reflection = |it: &Decoration| REFLECTION_DECORATIONS.contains(&it.kind());
    let mut progress = false;
    for global in all(globals) {
        progress |= retain(globals.decorations_mut(global), |it| !is_reflection(it));
    }
    for function in functions {
        let parameters = function.parameters().iter().map(|&value| Local::from(value));
        let locals = (parameters.chain(function.all_insts().map(Local::from)))
            .chain(function.registers().map(Local::from));
        let decorated: Vec<Local> =
            locals.filter(|&local| function.decorations(local).iter().any(is_reflection)).collect();
        for local in decorated {
            progress |= retain(function.decorations_mut(local), |it| !is_reflection(it));
        }
    }
    // The first of these also allows `OpDecorateString`, which other decorations may need.
    let has_text = |it: &Decoration| {
        it.kind() != decoration::LINKAGE_ATTRIBUTES && matches!(it.args(), [Arg::Text(_), ..])
    };
    let needs_strings =
        globals.iter().any(|(global, _)| globals.decorations(global).iter().any(has_text));
    if !needs_strings && globals.hidden_id_bound().is_none() {
        progress |= remove_extensions(globals, &REFLECTION_EXTENSIONS);
        progress |= remove_extensions(globals, &["SPV_GOOGLE_decorate_string"]);
    }
    Ok(remove_sets(module, is_non_semantic, context) | progress)
}

fn is_non_semantic(set: &str) -> bool {
    set.starts_with("NonSemantic.")
}

/// Removes the sets that `is_stripped` picks by name, their instructions, and the strings and
/// numbers that nothing else names.
fn remove_sets(module: &mut Module, is_stripped: fn(&str) -> bool, context: &mut Context) -> bool {
    let goes =
        |globals: &Globals, set: Global| imported_name(globals, set).is_some_and(is_stripped);
    let (globals, functions) = module.parts_mut();
    let has_sets = globals.iter().any(|(global, _)| goes(globals, global));
    let mut progress = false;
    for function in functions.iter_mut().filter(|_| has_sets) {
        progress |= remove_insts(function, |function, inst| {
            set_of_inst(function, inst).is_some_and(|set| goes(globals, set))
        });
    }
    let is_string =
        |def: &GlobalDef| matches!(def, GlobalDef::Carried(_, it) if it.opcode() == op::STRING);
    if globals.hidden_id_bound().is_some() {
        let left = globals.iter().find(|&(global, def)| goes(globals, global) || is_string(def));
        if let Some((global, _)) = left {
            let cause =
                "this and its like stay, since words that were not understood may name them";
            context.warn(PassError::at_global(global, globals, cause));
        }
        return progress;
    }
    progress |= remove_unneeded(module, |globals, global, def| match def {
        GlobalDef::Constant(_) => has_sets && globals.decorations(global).is_empty(),
        _ => is_string(def) || goes(globals, set_of_global(def).unwrap_or(global)),
    });
    let globals = module.globals_mut();
    if !globals
        .iter()
        .any(|(global, _)| imported_name(globals, global).is_some_and(is_non_semantic))
    {
        progress |= remove_extensions(globals, &NON_SEMANTIC_EXTENSIONS);
    }
    progress
}

fn remove_insts(function: &mut Function, goes: impl Fn(&Function, Inst) -> bool) -> bool {
    let insts: Vec<Inst> = function.all_insts().filter(|&inst| goes(function, inst)).collect();
    for &inst in &insts {
        // Only its like may use such a result, but the IR does not know that rule.
        if function.result(inst).is_some() {
            function.replace(inst, Instruction::new(Op::Undef, function.result_type(inst), &[]));
        } else {
            function.remove(inst);
        }
    }
    !insts.is_empty()
}

pub(super) fn remove_extensions(globals: &mut Globals, names: &[&str]) -> bool {
    retain(globals.directives_mut(), |directive| match (directive.opcode(), directive.args()) {
        (op::EXTENSION, [Arg::Text(name)]) => !names.contains(&&**name),
        _ => true,
    })
}

fn all(globals: &Globals) -> Vec<Global> {
    globals.iter().map(|(global, _)| global).collect()
}

/// Returns whether anything went.
fn retain<T>(items: &mut Vec<T>, stays: impl FnMut(&T) -> bool) -> bool {
    let count = items.len();
    items.retain(stays);
    items.len() != count
}
