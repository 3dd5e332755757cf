//! `dead-globals`: removes the types, constants, functions and `Private` variables that nothing needs.
//!
//! The interface stays as it is, used or not: every other variable, and whatever is decorated
//! `SpecId`, `BuiltIn` or for linkage. Debug information keeps the types and constants that it
//! describes, but no variable or function. A module with words that were not understood loses nothing, since
//! they may name anything.

use super::extended::{imported_name, is_debug_info, set_of_global};
use super::references::{self, Mention};
use crate::{Context, PassError};
use hashbrown::HashMap;
use index_vec::{IndexVec, index_vec};
use phiweb_ir::meaning::Allows;
use phiweb_ir::numbers::{debug, decoration, op};
use phiweb_ir::{
    Arg, Carried, Decoration, Effects, Function, Global, GlobalDef, Globals, Module, StorageClass,
    Type, TypeDef,
};
use std::ops::RangeInclusive;

/// `OpConstantTrue` to `OpSpecConstantOp`.
const CONSTANT_OPCODES: RangeInclusive<u16> = op::CONSTANT_TRUE..=op::SPEC_CONSTANT_OP;

/// Removes unused types, constants and `Private` variables, and in a module with entry points the
/// functions that none of them needs and that are not exported.
pub fn dead_globals(module: &mut Module, _: &mut Context) -> Result<bool, PassError> {
    let has_entry_point = module.globals().entry_points().next().is_some();
    Ok(remove_unneeded(module, |globals, global, def| {
        is_internal(globals, global, def, has_entry_point)
    }))
}

/// Removes the globals that `may_go` and that no other needs. Returns whether there were any.
pub(crate) fn remove_unneeded(
    module: &mut Module,
    may_go: impl Fn(&Globals, Global, &GlobalDef) -> bool,
) -> bool {
    let globals = module.globals();
    if globals.hidden_id_bound().is_some() {
        return false;
    }
    let Marks { is_live, described, .. } = find_live(module, may_go);
    let all = globals.iter().map(|(global, _)| global);
    let dead: Vec<Global> = all.filter(|&global| !is_live[global]).collect();
    if !dead.is_empty() {
        let (globals, functions) = module.parts_mut();
        let described: HashMap<Global, Global> = described.into_iter().collect();
        for &global in &dead {
            match described.get(&global) {
                Some(&set) => replace_by_no_info(globals, global, set),
                None => globals.remove(global),
            }
        }
        functions.retain(|function| is_live[function.global()]);
        references::trim_interfaces(globals);
    }
    !dead.is_empty()
}

/// Leaves `DebugInfoNone` of `set` in the place of a variable or a function, for the debug information that names it.
pub(super) fn replace_by_no_info(globals: &mut Globals, variable: Global, set: Global) {
    let args = vec![Arg::Global(set), Arg::Word(debug::INFO_NONE)];
    let no_info = Carried::new(op::EXT_INST, Effects::empty(), args);
    globals.set(variable, GlobalDef::Carried(Some(Type::VOID), no_info));
    globals.clear_names(variable);
    globals.decorations_mut(variable).clear();
}

fn find_live(module: &Module, may_go: impl Fn(&Globals, Global, &GlobalDef) -> bool) -> Marks {
    let globals = module.globals();
    let mut marks = Marks::new(globals);
    for (global, def) in globals.iter() {
        if !may_go(globals, global, def) {
            marks.mark(Mention::Global(global));
        }
    }
    references::in_directives(globals, &mut |mention| marks.mark(mention));
    let bodies: HashMap<Global, &Function> =
        module.functions().iter().map(|body| (body.global(), body)).collect();
    while let Some(global) = marks.pending.pop() {
        if let Some(body) = bodies.get(&global) {
            references::around_code(body, &mut |mention| marks.mark(mention));
            let named = body.all_insts().filter_map(|inst| body.global_of(inst));
            named.for_each(|global| marks.mark(Mention::Global(global)));
        }
        let set = globals.get(global).and_then(set_of_global);
        let debug_set = set.filter(|&set| imported_name(globals, set).is_some_and(is_debug_info));
        let is_only_described = |&global: &Global| {
            matches!(globals.get(global), Some(GlobalDef::Variable(..) | GlobalDef::Function(_)))
        };
        references::in_global(globals, global, &mut |mention| match (
            debug_set,
            mention.global().filter(is_only_described),
        ) {
            (Some(set), Some(variable)) => marks.described.push((variable, set)),
            _ => marks.mark(mention),
        });
    }
    marks
}

/// Whether nothing outside the module can tell that `global` is there.
pub(super) fn is_internal(
    globals: &Globals,
    global: Global,
    def: &GlobalDef,
    has_entry_point: bool,
) -> bool {
    let is_private = match def {
        GlobalDef::Type(_) => return true,
        GlobalDef::Function(_) => has_entry_point,
        GlobalDef::Constant(_)
        | GlobalDef::Composite(..)
        | GlobalDef::Null(_)
        | GlobalDef::Undef(_) => true,
        GlobalDef::Variable(ty, _) => {
            matches!(globals.pointer(*ty), Some((StorageClass::PRIVATE, _)))
        }
        GlobalDef::Carried(_, carried) => CONSTANT_OPCODES.contains(&carried.opcode()),
        _ => false,
    };
    let exposes = [decoration::SPEC_ID, Decoration::BUILT_IN, Decoration::LINKAGE_ATTRIBUTES];
    // A function that is not to be optimised may still go, so its control mask does not count.
    is_private
        && Allows::of_decorations(globals.decorations(global)).contains(Allows::REMOVE)
        && !globals.decorations(global).iter().any(|found| exposes.contains(&found.kind()))
}

struct Marks {
    is_live: IndexVec<Global, bool>,
    pending: Vec<Global>,
    /// The variables and functions that debug information names, each with the set that does.
    described: Vec<(Global, Global)>,
    /// The declarations of void and the numeric types.
    builtins: HashMap<Type, Global>,
}

impl Marks {
    fn new(globals: &Globals) -> Self {
        let builtins = globals.iter().filter_map(|(global, def)| match def {
            GlobalDef::Type(TypeDef::Builtin(ty)) => Some((*ty, global)),
            _ => None,
        });
        let is_live = index_vec![false; globals.bound()];
        Self { is_live, pending: Vec::new(), described: Vec::new(), builtins: builtins.collect() }
    }

    fn mark(&mut self, mention: Mention) {
        let global = match mention {
            Mention::Global(global) => Some(global),
            Mention::Type(ty) => ty.declaration().or_else(|| {
                self.builtins.get(&ty).or_else(|| self.builtins.get(&ty.lane_type())).copied()
            }),
        };
        if let Some(global) = global
            && let Some(is_live @ false) = self.is_live.get_mut(global)
        {
            *is_live = true;
            self.pending.push(global);
        }
    }
}
