//! `dead-globals`: removes the types, constants, functions and `Private` variables that nothing needs.
//!
//! The interface stays as it is, used or not: every other variable, and whatever is decorated
//! `SpecId`, `BuiltIn` or for linkage. So does all that debug information describes. A module with
//! words that were not understood loses nothing, since they may name anything.

use super::references::{self, Mention};
use crate::{Context, PassError};
use hashbrown::HashMap;
use index_vec::{IndexVec, index_vec};
use phiweb_ir::numbers::{decoration, op};
use phiweb_ir::{
    Decoration, Function, Global, GlobalDef, Globals, Module, StorageClass, Type, TypeDef,
};
use std::ops::RangeInclusive;

/// `OpConstantTrue` to `OpSpecConstantOp`.
const CONSTANT_OPCODES: RangeInclusive<u16> = op::CONSTANT_TRUE..=op::SPEC_CONSTANT_OP;

/// Removes unused types, constants and `Private` variables, and in a module with entry points the
/// functions that none of them needs and that are not exported.
pub fn dead_globals(module: &mut Module, _: &mut Context) -> Result<bool, PassError> {
    let globals = module.globals();
    if globals.hidden_id_bound().is_some() {
        return Ok(false);
    }
    let is_live = find_live(module);
    let all = globals.iter().map(|(global, _)| global);
    let dead: Vec<Global> = all.filter(|&global| !is_live[global]).collect();
    if !dead.is_empty() {
        let (globals, functions) = module.parts_mut();
        dead.iter().for_each(|&global| globals.remove(global));
        functions.retain(|function| is_live[function.global()]);
        references::trim_interfaces(globals);
    }
    Ok(!dead.is_empty())
}

fn find_live(module: &Module) -> IndexVec<Global, bool> {
    let globals = module.globals();
    let has_entry_point = globals.entry_points().next().is_some();
    let mut marks = Marks::new(globals);
    for (global, def) in globals.iter() {
        if !is_removable(globals, global, def, has_entry_point) {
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
        references::in_global(globals, global, &mut |mention| marks.mark(mention));
    }
    marks.is_live
}

fn is_removable(globals: &Globals, global: Global, def: &GlobalDef, has_entry_point: bool) -> bool {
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
    is_private && !globals.decorations(global).iter().any(|found| exposes.contains(&found.kind()))
}

struct Marks {
    is_live: IndexVec<Global, bool>,
    pending: Vec<Global>,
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
        Self { is_live, pending: Vec::new(), builtins: builtins.collect() }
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
