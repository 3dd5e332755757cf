//! Making locals of `Private` variables.
//!
//! Each function that uses the variable gets a local of its own. That is the same if no value passes
//! from one call to another through it, which holds in three cases:
//!
//! - each user runs at most once in an invocation, and no two serve the same entry point;
//! - nothing reads it;
//! - nothing writes it. Only numbers are copied for this reason, as a table would be filled at each call.
//!
//! Every pointer into the variable changes type, so each must only be loaded, stored, copied or
//! indexed. Debug information that describes the variable goes on to describe the locals.

use super::call_graph::CallGraph;
use super::debug::DebugInfo;
use crate::Context;
use crate::opt::references::{self, Mention};
use crate::pointers::{PointerTypes, pointee};
use hashbrown::{HashMap, HashSet};
use index_vec::{IndexVec, index_vec};
use phiweb_ir::meaning::Allows;
use phiweb_ir::{
    Builder, Cursor, Decoration, Flags, Function, Global, GlobalDef, Globals, Inst, Module, Op,
    Operand, StorageClass, Type,
};

/// A function that uses a variable.
#[derive(Clone)]
struct User {
    function: usize,
    /// The `global` instructions that give the variable's address.
    addresses: Vec<Inst>,
}

/// What one function does with a variable.
#[derive(Default)]
struct Accesses {
    /// The pointers made from its address.
    derived: Vec<Inst>,
    reads: bool,
    writes: bool,
}

pub(super) fn make_locals(module: &mut Module, graph: &CallGraph, context: &mut Context) -> bool {
    let globals = module.globals();
    let all = globals.iter().map(|(global, _)| global);
    let candidates: Vec<Global> = all.filter(|&global| is_candidate(globals, global)).collect();
    if candidates.is_empty() {
        return false;
    }
    let mut debug = DebugInfo::new(globals);
    let records = debug.variable_records(globals);
    let users = find_users(module, &candidates, &records);
    let only_roots = find_only_roots(module, graph, context);
    let (globals, functions) = module.parts_mut();
    let mut types = PointerTypes::new(globals);
    let mut changed = false;
    for global in candidates {
        let Some(users) = users[global].as_ref().filter(|users| !users.is_empty()) else {
            continue;
        };
        let of_user = |user: &User| accesses(&functions[user.function], globals, &user.addresses);
        let Some(accesses) = users.iter().map(of_user).collect::<Option<Vec<_>>>() else {
            continue;
        };
        let first = &users[0];
        let held = pointee(&functions[first.function], globals, first.addresses[0].value());
        let mut roots = HashSet::new();
        let passes_nothing_on =
            users.iter().all(|user| only_roots[user.function].is_some_and(|it| roots.insert(it)))
                || accesses.iter().all(|it| !it.reads)
                || accesses.iter().all(|it| !it.writes) && held.is_some_and(Type::is_numeric);
        if !passes_nothing_on {
            continue;
        }
        let declaration = records.get(&global).and_then(|&it| debug.make_local(globals, it));
        for (user, accesses) in users.iter().zip(&accesses) {
            let function = &mut functions[user.function];
            for &pointer in user.addresses.iter().chain(&accesses.derived) {
                if let Some(held) = pointee(function, globals, pointer.value()) {
                    function
                        .set_result_type(pointer, types.get(globals, StorageClass::FUNCTION, held));
                }
            }
            let variable =
                declare_local(function, globals, global, function.result_type(user.addresses[0]));
            for &address in &user.addresses {
                function.rewrite_uses(address.value(), variable.value());
                function.remove(address);
            }
            if let Some(declaration) = &declaration {
                let mut build = Builder::new(function, Cursor::After(variable));
                build.carried(Op::Debug, Type::VOID, declaration, &[variable.value().into()]);
            }
        }
        globals.remove(global);
        changed = true;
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

/// The users of each candidate that only code names, and perhaps its one debug record.
fn find_users(
    module: &Module,
    candidates: &[Global],
    records: &HashMap<Global, Global>,
) -> IndexVec<Global, Option<Vec<User>>> {
    let globals = module.globals();
    let mut users = index_vec![None; globals.bound()];
    candidates.iter().for_each(|&global| users[global] = Some(Vec::<User>::new()));
    let mut rule_out =
        |mention: Mention| mention.global().into_iter().for_each(|it| users[it] = None);
    references::in_directives(globals, &mut rule_out);
    for (global, _) in globals.iter() {
        references::in_global(globals, global, &mut |mention| {
            if mention.global().and_then(|named| records.get(&named)) != Some(&global) {
                rule_out(mention);
            }
        });
    }
    module.functions().iter().for_each(|function| references::around_code(function, &mut rule_out));
    for (position, function) in module.functions().iter().enumerate() {
        for inst in function.all_insts() {
            let Some(users) = function.global_of(inst).and_then(|it| users[it].as_mut()) else {
                continue;
            };
            match users.last_mut().filter(|user| user.function == position) {
                Some(user) => user.addresses.push(inst),
                None => users.push(User { function: position, addresses: vec![inst] }),
            }
        }
    }
    users
}

/// For each function that runs at most once in an invocation, the one root that it runs under.
fn find_only_roots(
    module: &Module,
    graph: &CallGraph,
    context: &mut Context,
) -> Vec<Option<usize>> {
    // How often each may run, where 2 stands for any more than once.
    let mut runs: Vec<u8> = graph.roots().iter().map(|&is_root| u8::from(is_root)).collect();
    let mut roots: Vec<usize> = (0..runs.len()).collect();
    for &caller in graph.callers_first() {
        if graph.is_escaping(caller) || graph.is_recursive(caller) {
            runs[caller] = 2;
        }
        let function = &module.functions()[caller];
        for (call, callee) in graph.callees_of(function) {
            let (.., loops) = context.analyses.loops(function);
            let repeats = function.block_of(call).is_some_and(|block| loops.depth(block) > 0);
            runs[callee] = (runs[callee] + runs[caller] + u8::from(repeats)).min(2);
            roots[callee] = roots[caller];
        }
    }
    runs.into_iter().zip(roots).map(|(count, root)| (count < 2).then_some(root)).collect()
}

/// None if the function must stay as it is, or uses a pointer in a way that depends on its type.
fn accesses(function: &Function, globals: &Globals, addresses: &[Inst]) -> Option<Accesses> {
    globals.may_optimize(function).then_some(())?;
    let (mut pending, mut found) = (addresses.to_vec(), Accesses::default());
    while let Some(pointer) = pending.pop() {
        for (user, site) in function.uses(function.result(pointer)?) {
            match (function.op(user), function.operand_position(user, site)?) {
                (Op::Load, 0) | (Op::CopyMemory, 1) => found.reads = true,
                (Op::Store | Op::CopyMemory, 0) => found.writes = true,
                (Op::Debug, _) => {}
                (Op::AccessChain | Op::Mov, 0) => {
                    pending.push(user);
                    found.derived.push(user);
                }
                _ => return None,
            }
        }
    }
    Some(found)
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
