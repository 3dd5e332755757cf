//! Finding where a module takes the address of its global variables.

use crate::growth::Growth;
use crate::pointers::PointerUses;
use hashbrown::HashSet;
use phiweb_ir::{Function, Global, GlobalDef, Globals, Module, Op, StorageClass, Type, Value};

/// The storage class of a global variable, and the type that it holds.
pub(super) fn variable(globals: &Globals, global: Global) -> Option<(StorageClass, Type)> {
    match globals.get(global)? {
        GlobalDef::Variable(pointer, _) => globals.pointer(*pointer),
        _ => None,
    }
}

/// A value that is the address of a global variable.
pub(super) struct Address {
    pub function: usize,
    pub value: Value,
    pub variable: Global,
}

/// The addresses of the `wanted` variables whose every use, in every function, passes `can_lower`.
/// A variable is lowered everywhere or nowhere, or it would be in two places at once.
pub(super) fn lowerable_addresses(
    module: &Module,
    wanted: impl Fn(Global) -> bool,
    can_lower: impl Fn(&Function, Global, &PointerUses, &mut Growth) -> bool,
) -> Vec<Address> {
    let globals = module.globals();
    if globals.hidden_id_bound().is_some() {
        return Vec::new();
    }
    let mut stuck: HashSet<Global> = HashSet::new();
    for (global, def) in globals.iter() {
        if let GlobalDef::Variable(_, Some(initializer)) = def {
            stuck.extend([global, *initializer]);
        }
    }
    let mut addresses = Vec::new();
    for (index, function) in module.functions().iter().enumerate() {
        let mut growth = Growth::of(function, globals);
        for inst in function.all_insts().filter(|&inst| function.op(inst) == Op::Global) {
            let Some(variable) = function.global_of(inst).filter(|&global| wanted(global)) else {
                continue;
            };
            let is_lowerable = |&value: &Value| {
                can_lower(
                    function,
                    variable,
                    &PointerUses::of(function, globals, value),
                    &mut growth,
                )
            };
            match function.result(inst).filter(is_lowerable) {
                Some(value) => addresses.push(Address { function: index, value, variable }),
                None => _ = stuck.insert(variable),
            }
        }
    }
    addresses.retain(|address| !stuck.contains(&address.variable));
    addresses
}
