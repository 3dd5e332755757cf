//! Making locals of `Private` variables.
//!
//! A local forgets its value at each return, so the one function that uses the variable must run at
//! most once in an invocation. Every pointer into the variable changes type, so each must only be
//! loaded, stored, copied or indexed. A variable that debug information describes stays.

use super::call_graph::CallGraph;
use crate::Context;
use crate::opt::references::{self, Mention};
use crate::pointers::{PointerTypes, pointee};
use index_vec::{IndexVec, index_vec};
use phiweb_ir::meaning::Allows;
use phiweb_ir::{
    Builder, Cursor, Decoration, Flags, Function, Global, GlobalDef, Globals, Inst, Module, Op,
    Operand, StorageClass, Type,
};

/// Who uses a global.
#[derive(Clone, PartialEq)]
enum Users {
    None,
    /// One function, through these `global` instructions.
    One(usize, Vec<Inst>),
    Others,
}

pub(super) fn make_locals(module: &mut Module, graph: &CallGraph, context: &mut Context) -> bool {
    let globals = module.globals();
    let all = globals.iter().map(|(global, _)| global);
    let candidates: Vec<Global> = all.filter(|&global| is_candidate(globals, global)).collect();
    if candidates.is_empty() {
        return false;
    }
    let (users, runs_once) =
        (find_users(module, &candidates), find_run_once(module, graph, context));
    let (globals, functions) = module.parts_mut();
    let mut types = PointerTypes::new(globals);
    let mut changed = false;
    for global in candidates {
        if let Users::One(user, addresses) = &users[global]
            && runs_once[*user]
            && globals.may_optimize(&functions[*user])
            && let Some(derived) = derived_pointers(&functions[*user], addresses)
        {
            let function = &mut functions[*user];
            for &pointer in addresses.iter().chain(&derived) {
                if let Some(held) = pointee(function, globals, pointer.value()) {
                    function
                        .set_result_type(pointer, types.get(globals, StorageClass::FUNCTION, held));
                }
            }
            let variable =
                declare_local(function, globals, global, function.result_type(addresses[0]));
            for &address in addresses {
                function.rewrite_uses(address.value(), variable.value());
                function.remove(address);
            }
            globals.remove(global);
            changed = true;
        }
    }
    if changed {
        references::trim_interfaces(globals);
    }
    changed
}

fn is_candidate(globals: &Globals, global: Global) -> bool {
    let Some(&GlobalDef::Variable(ty, _)) = globals.get(global) else { return false };
    matches!(globals.pointer(ty), Some((StorageClass::PRIVATE, held)) if globals.allows_register(held))
        && globals.allows(global, Allows::REMOVE)
        && !references::is_linked(globals, global)
}

fn find_users(module: &Module, candidates: &[Global]) -> IndexVec<Global, Users> {
    let globals = module.globals();
    let mut users = index_vec![Users::Others; globals.bound()];
    candidates.iter().for_each(|&global| users[global] = Users::None);
    let mut rule_out = |mention| {
        if let Mention::Global(global) = mention {
            users[global] = Users::Others;
        }
    };
    references::in_directives(globals, &mut rule_out);
    globals.iter().for_each(|(global, _)| references::in_global(globals, global, &mut rule_out));
    module.functions().iter().for_each(|function| references::around_code(function, &mut rule_out));
    for (position, function) in module.functions().iter().enumerate() {
        for inst in function.all_insts() {
            match function.global_of(inst).map(|global| &mut users[global]) {
                Some(found @ Users::None) => *found = Users::One(position, vec![inst]),
                Some(Users::One(user, addresses)) if *user == position => addresses.push(inst),
                Some(found) => *found = Users::Others,
                None => {}
            }
        }
    }
    users
}

/// For each function, whether it runs at most once in an invocation.
fn find_run_once(module: &Module, graph: &CallGraph, context: &mut Context) -> Vec<bool> {
    // How often each may run, where 2 stands for any more than once.
    let mut runs: Vec<u8> = graph.roots().iter().map(|&is_root| u8::from(is_root)).collect();
    for &caller in graph.callers_first() {
        if graph.is_escaping(caller) || graph.is_recursive(caller) {
            runs[caller] = 2;
        }
        let function = &module.functions()[caller];
        for (call, callee) in graph.callees_of(function) {
            let (.., loops) = context.analyses.loops(function);
            let repeats = function.block_of(call).is_some_and(|block| loops.depth(block) > 0);
            runs[callee] = (runs[callee] + runs[caller] + u8::from(repeats)).min(2);
        }
    }
    runs.into_iter().map(|count| count < 2).collect()
}

/// The pointers made from `addresses`, unless one is used in a way that depends on its type.
fn derived_pointers(function: &Function, addresses: &[Inst]) -> Option<Vec<Inst>> {
    let (mut pending, mut derived) = (addresses.to_vec(), Vec::new());
    while let Some(pointer) = pending.pop() {
        for (user, site) in function.uses(function.result(pointer)?) {
            match (function.op(user), function.operand_position(user, site)?) {
                (Op::Load | Op::Store, 0) | (Op::CopyMemory, 0 | 1) | (Op::Debug, _) => {}
                (Op::AccessChain | Op::Mov, 0) => {
                    pending.push(user);
                    derived.push(user);
                }
                _ => return None,
            }
        }
    }
    Some(derived)
}

fn declare_local(function: &mut Function, globals: &Globals, global: Global, ty: Type) -> Inst {
    let mut build = Builder::new(function, Cursor::Start(function.entry()));
    let initializer: Option<Operand> = match (globals.get(global), globals.pointer(ty)) {
        (Some(&GlobalDef::Variable(_, Some(value))), Some((_, held))) => {
            match globals.constant(value) {
                Some(constant) => Some(build.constant(constant).into()),
                None => Some(build.global(value, held).into()),
            }
        }
        _ => None,
    };
    let variable = Inst::defining(build.op(Op::Variable, ty, initializer.as_slice()));
    if let Some(name) = globals.name(global) {
        function.set_name(variable, name);
    }
    for decoration in globals.decorations(global) {
        match decoration.kind() {
            Decoration::RELAXED_PRECISION => function.set_flags(variable, Flags::RELAXED),
            _ => function.decorations_mut(variable).push(decoration.clone()),
        }
    }
    variable
}
