//! `dead-interface` and `trim-entry-points`: remove the parts of a shader's interface that it does not use.
//!
//! `dead-interface` never removes an output, which the next stage may expect, nor a variable whose
//! mere presence has an effect, such as an input that turns on sample shading.

use super::dead_globals::{is_internal, remove_unneeded};
use super::extended::imported_name;
use super::memory::innermost_element;
use super::references::{self, Mention, interface_start};
use crate::{Context, PassError, Settings};
use hashbrown::{HashMap, HashSet};
use phiweb_ir::numbers::{built_in, decoration, op};
use phiweb_ir::reach::{Mentions, Reach};
use phiweb_ir::{
    Arg, Decoration, Function, Global, GlobalDef, Globals, Module, StorageClass, Type,
};

/// Does the work of [`dead_globals`](super::dead_globals), and also removes unused bindings, inputs,
/// push constants, workgroup variables, specialization constants and imports. [`Settings`] say
/// which of them to preserve.
pub fn dead_interface(module: &mut Module, context: &mut Context) -> Result<bool, PassError> {
    let (globals, settings) = (module.globals(), &context.settings);
    let mut preserved = HashSet::new();
    for directive in globals.directives().iter().filter(|_| settings.preserves_interface) {
        let listed = &directive.args()[interface_start(directive)..];
        preserved.extend(listed.iter().filter_map(Arg::global));
    }
    // Without an entry point, it is not known what will be used.
    let has_entry_point = globals.entry_points().next().is_some();
    let are_uses_known = has_entry_point && !has_intrinsics(module);
    let may_go = |globals: &Globals, global: Global| {
        are_uses_known && !preserved.contains(&global) && is_optional(globals, global, settings)
    };
    let released = release_counters(module, may_go);
    let removed = remove_unneeded(module, |globals, global, def| {
        is_internal(globals, global, def, has_entry_point) || may_go(globals, global)
    });
    // What is left is used by some entry point, so only one of several can list too much.
    let has_several = module.globals().entry_points().nth(1).is_some();
    Ok((has_several && unlist_unused(module, may_go)) | removed | released)
}

/// Takes every variable that an entry point does not use off its list, outputs too. The variables
/// themselves stay.
pub fn trim_entry_points(module: &mut Module, context: &mut Context) -> Result<bool, PassError> {
    Ok(!context.settings.preserves_interface
        && !has_intrinsics(module)
        && unlist_unused(module, |_, _| true))
}

/// DXC gives every writable structured buffer a counter. Unless code uses that, the decoration that
/// ties the two must not keep it bound.
fn release_counters(module: &mut Module, may_go: impl Fn(&Globals, Global) -> bool) -> bool {
    let globals = module.globals();
    let counter_of = |buffer: Global| {
        globals.decoration(buffer, decoration::COUNTER_BUFFER)?.args().first()?.global()
    };
    let mut pairs: Vec<(Global, Global)> =
        globals.iter().filter_map(|(buffer, _)| Some((buffer, counter_of(buffer)?))).collect();
    if pairs.is_empty() || globals.hidden_id_bound().is_some() {
        return false;
    }
    let bodies = module.functions().iter();
    let used: HashSet<Global> =
        bodies.flat_map(|body| body.all_insts().filter_map(|it| body.global_of(it))).collect();
    pairs.retain(|&(_, counter)| !used.contains(&counter) && may_go(globals, counter));
    for &(buffer, _) in &pairs {
        let decorations = module.globals_mut().decorations_mut(buffer);
        decorations.retain(|it| it.kind() != decoration::COUNTER_BUFFER);
    }
    !pairs.is_empty()
}

/// An intrinsic uses a variable without naming it, by a number that may count the variables before.
fn has_intrinsics(module: &Module) -> bool {
    let has_one = |body: &Function| body.all_insts().any(|inst| body.op(inst).is_intrinsic());
    module.functions().iter().any(has_one)
}

/// Whether `global` matters only if code uses it.
fn is_optional(globals: &Globals, global: Global, settings: &Settings) -> bool {
    let decorations = globals.decorations(global);
    let has = |kind: u32| globals.decoration(global, kind).is_some();
    let is_optional = match globals.get(global) {
        // Workgroup variables may overlap, so one's initializer may be read through another.
        Some(&GlobalDef::Variable(ty, None)) => {
            let is_bound = has(decoration::BINDING) || has(decoration::DESCRIPTOR_SET);
            let is_optional = |(class, held)| {
                OPTIONAL_CLASSES.contains(&class) && !has_per_sample_member(globals, held)
            };
            globals.pointer(ty).is_some_and(is_optional)
                && !(is_bound && settings.preserves_bindings)
        }
        _ if has(decoration::SPEC_ID) => !settings.preserves_spec_constants,
        _ => imported_name(globals, global).is_some(),
    };
    is_optional && decorations.iter().all(only_describes)
}

/// Such a member of a block turns on sample shading as a whole input does.
fn has_per_sample_member(globals: &Globals, ty: Type) -> bool {
    innermost_element(globals, ty).declaration().is_some_and(|block| {
        let mut marks = (globals.decorations_of_kind(block, decoration::SAMPLE))
            .chain(globals.decorations_of_kind(block, decoration::BUILT_IN));
        !marks.all(only_describes)
    })
}

const OPTIONAL_CLASSES: [StorageClass; 7] = [
    StorageClass::INPUT,
    StorageClass::UNIFORM,
    StorageClass::UNIFORM_CONSTANT,
    StorageClass::STORAGE_BUFFER,
    StorageClass::PUSH_CONSTANT,
    StorageClass::ATOMIC_COUNTER,
    StorageClass::WORKGROUP,
];

/// Whether a decoration has no effect while its target is unused.
fn only_describes(found: &Decoration) -> bool {
    use decoration::*;
    match found.kind() {
        BUILT_IN => !matches!(
            found.word(),
            Some(built_in::SAMPLE_ID | built_in::SAMPLE_POSITION | built_in::WORKGROUP_SIZE)
        ),
        SPEC_ID
        | LOCATION
        | COMPONENT
        | BINDING
        | DESCRIPTOR_SET
        | OFFSET
        | INPUT_ATTACHMENT_INDEX
        | FLAT
        | NO_PERSPECTIVE
        | CENTROID
        | PATCH
        | PER_PRIMITIVE_EXT
        | PER_VERTEX_KHR
        | RELAXED_PRECISION
        | NON_UNIFORM
        | NON_WRITABLE
        | NON_READABLE
        | RESTRICT
        | ALIASED
        | COHERENT
        | VOLATILE
        | USER_SEMANTIC
        | USER_TYPE_GOOGLE
        | COUNTER_BUFFER
        | Decoration::SOURCE_LINE => true,
        _ => false,
    }
}

/// Takes the variables that `may_go` off the lists of the entry points that do not use them.
fn unlist_unused(module: &mut Module, may_go: impl Fn(&Globals, Global) -> bool) -> bool {
    let globals = module.globals();
    if globals.hidden_id_bound().is_some() {
        return false;
    }
    let mut directives = globals.directives().to_vec();
    let listed = directives.iter().flat_map(|it| &it.args()[interface_start(it)..]);
    let candidates: HashSet<Global> =
        listed.filter_map(Arg::global).filter(|&it| may_go(globals, it)).collect();
    let mut reach = Reach::new(mentions(module), |global| candidates.contains(&global));
    for entry_point in directives.iter_mut().filter(|it| it.opcode() == op::ENTRY_POINT) {
        let start = interface_start(entry_point);
        let mut listed = entry_point.args_mut().split_off(start);
        let functions = entry_point.args().iter().filter_map(Arg::global);
        let used: HashSet<Global> = functions.flat_map(|function| reach.of(function)).collect();
        let stays = |global| used.contains(&global) || !candidates.contains(&global);
        listed.retain(|arg| arg.global().is_none_or(stays));
        entry_point.args_mut().extend(listed);
    }
    let progress = directives != globals.directives();
    *module.globals_mut().directives_mut() = directives;
    progress
}

/// The globals other than types that each declaration and its body name.
fn mentions(module: &Module) -> Mentions {
    let globals = module.globals();
    let bodies: HashMap<Global, &Function> =
        module.functions().iter().map(|body| (body.global(), body)).collect();
    let mut mentions = Mentions::new(globals.bound());
    for (global, _) in globals.iter() {
        let mut note =
            |it: Mention| it.global().into_iter().for_each(|it| mentions.note(global, it));
        references::in_global(globals, global, &mut note);
        if let Some(body) = bodies.get(&global) {
            references::around_code(body, &mut note);
            body.all_insts()
                .filter_map(|it| body.global_of(it))
                .map(Mention::Global)
                .for_each(note);
        }
    }
    mentions
}
