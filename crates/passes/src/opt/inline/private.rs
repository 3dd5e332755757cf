//! Making locals of `Private` variables.
//!
//! Each function that uses the variable gets a local of its own. That is the same if no value passes
//! from one call to another through it, which holds in three cases:
//!
//! - each user runs at most once in an invocation, and no two serve the same entry point;
//! - nothing reads it;
//! - nothing writes it. Only numbers are copied for this reason, as a table would be filled at each call.
//!
//! A `Workgroup` variable that nothing reads is treated likewise, but stays declared.
//!
//! Every pointer into the variable changes type, so each must only be loaded, stored, copied or
//! indexed. Debug information that describes the variable goes on to describe the locals.

use super::call_graph::CallGraph;
use super::debug::DebugInfo;
use crate::opt::dce;
use crate::opt::memory::innermost_element;
use crate::opt::references::{self, Mention};
use crate::pointers::{PointerTypes, pointee};
use crate::{Context, PassError};
use hashbrown::{HashMap, HashSet};
use index_vec::{IndexVec, index_vec};
use phiweb_ir::meaning::Allows;
use phiweb_ir::numbers::debug;
use phiweb_ir::{
    Arg, Builder, Carried, Cursor, Decoration, Flags, Function, Global, GlobalDef, Globals, Inst,
    Instruction, Module, Op, Operand, StorageClass, Type,
};
use std::collections::BTreeSet;

/// A function that uses a variable.
#[derive(Clone)]
struct User {
    function: usize,
    /// The `global` instructions that give the variable's address.
    addresses: Vec<Inst>,
    /// The `DebugDeclare`s that name the variable itself.
    declarations: Vec<Inst>,
}

/// What one function does with a variable.
#[derive(Default)]
struct Accesses {
    /// The pointers made from its address.
    derived: Vec<Inst>,
    reads: bool,
    writes: bool,
    /// Some are not valid for a local.
    has_memory_operands: bool,
}

/// A `Workgroup` variable may be read only to be copied to one that goes. This many links are followed.
const MOST_ROUNDS: usize = 4;

/// The `graph` is made anew if it is missing and needed.
pub(super) fn make_locals(
    module: &mut Module,
    mut graph: Option<CallGraph>,
    context: &mut Context,
) -> Result<bool, PassError> {
    let mut changed = false;
    for _ in 0..MOST_ROUNDS {
        let mut with_dead_stores = BTreeSet::new();
        changed |= run_round(module, &mut graph, context, &mut with_dead_stores);
        if with_dead_stores.is_empty() {
            break;
        }
        let (globals, functions) = module.parts_mut();
        for position in with_dead_stores {
            dce(&mut functions[position], globals, context)?;
        }
    }
    Ok(changed)
}

/// Notes the functions that wrote a `Workgroup` variable which is now local.
fn run_round(
    module: &mut Module,
    graph: &mut Option<CallGraph>,
    context: &mut Context,
    with_dead_stores: &mut BTreeSet<usize>,
) -> bool {
    let globals = module.globals();
    let all = globals.iter().map(|(global, _)| global);
    let candidates: Vec<Global> = all.filter(|&global| is_candidate(globals, global)).collect();
    // Words that were not understood may read or write any variable.
    if candidates.is_empty() || globals.hidden_id_bound().is_some() {
        return false;
    }
    let mut debug = DebugInfo::new(globals);
    let records = debug.variable_records(globals);
    let users = find_users(module, &candidates, &records);
    let is_private = |&global: &Global| {
        matches!(class_and_type(globals, global), Some((StorageClass::PRIVATE, _)))
    };
    let only_roots = match candidates.iter().any(is_private) {
        true => {
            find_only_roots(module, graph.get_or_insert_with(|| CallGraph::new(module)), context)
        }
        false => Vec::new(),
    };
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
        let Some((class, held)) = class_and_type(globals, global) else { continue };
        let (is_private, mut roots) = (class == StorageClass::PRIVATE, HashSet::new());
        let runs_alone = |user: &User| {
            user.addresses.is_empty()
                || only_roots[user.function].is_some_and(|it| roots.insert(it))
        };
        let passes_nothing_on = match is_private {
            true => {
                users.iter().all(runs_alone)
                    || accesses.iter().all(|it| !it.reads)
                    || accesses.iter().all(|it| !it.writes) && held.is_numeric()
            }
            false => accesses.iter().all(|it| !it.reads && !it.has_memory_operands),
        };
        if !passes_nothing_on || users.len() > 1 && is_costly_to_repeat(globals, global) {
            continue;
        }
        let record = records.get(&global).filter(|_| is_private);
        let declaration = record.and_then(|&it| debug.make_local(globals, it));
        for (user, accesses) in users.iter().zip(&accesses) {
            let function = &mut functions[user.function];
            for &pointer in user.addresses.iter().chain(&accesses.derived) {
                if let Some(held) = pointee(function, globals, pointer.value()) {
                    function
                        .set_result_type(pointer, types.get(globals, StorageClass::FUNCTION, held));
                }
            }
            use_local(function, globals, global, user, declaration.as_ref());
        }
        if is_private {
            globals.remove(global);
        } else {
            with_dead_stores.extend(users.iter().map(|user| user.function));
        }
        changed = true;
    }
    if changed {
        references::trim_interfaces(globals);
    }
    changed
}

fn class_and_type(globals: &Globals, global: Global) -> Option<(StorageClass, Type)> {
    let &GlobalDef::Variable(ty, _) = globals.get(global)? else { return None };
    globals.pointer(ty)
}

/// Each local gets the variable's name and decorations.
fn is_costly_to_repeat(globals: &Globals, global: Global) -> bool {
    const MOST_BYTES: usize = 256;
    let marks = globals.decorations(global);
    let bytes = |arg: &Arg| if let Arg::Text(text) = arg { text.len() } else { 4 };
    let args: usize = marks.iter().flat_map(Decoration::args).map(bytes).sum();
    globals.name(global).map_or(0, str::len) + 8 * marks.len() + args > MOST_BYTES
}

fn is_candidate(globals: &Globals, global: Global) -> bool {
    let Some((class, held)) = class_and_type(globals, global) else { return false };
    // Workgroup variables that are blocks all share their memory.
    let is_unaliased = || {
        let is_block = |ty| globals.decoration(ty, Decoration::BLOCK).is_some();
        globals.decorations(global).is_empty()
            && !innermost_element(globals, held).declaration().is_some_and(is_block)
    };
    (class == StorageClass::PRIVATE || class == StorageClass::WORKGROUP && is_unaliased())
        && globals.allows_register(held)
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
    // The mentions of each global that are not accounted for.
    let mut others: IndexVec<Global, usize> = index_vec![0; globals.bound()];
    let mut count = |mention: Mention| mention.global().into_iter().for_each(|it| others[it] += 1);
    references::in_directives(globals, &mut count);
    for (global, _) in globals.iter() {
        references::in_global(globals, global, &mut |mention| {
            if mention.global().and_then(|named| records.get(&named)) != Some(&global) {
                count(mention);
            }
        });
    }
    module.functions().iter().for_each(|function| references::around_code(function, &mut count));
    for (position, function) in module.functions().iter().enumerate() {
        for inst in function.all_insts() {
            let described = declared_global(function, inst);
            let Some(global) = described.or(function.global_of(inst)) else { continue };
            let Some(users) = &mut users[global] else { continue };
            if users.last().is_none_or(|user| user.function != position) {
                users.push(User {
                    function: position,
                    addresses: Vec::new(),
                    declarations: Vec::new(),
                });
            }
            let user = users.last_mut().expect("there is one now");
            if described.is_some() {
                user.declarations.push(inst);
                others[global] -= 1;
            } else {
                user.addresses.push(inst);
            }
        }
    }
    candidates
        .iter()
        .filter(|&&global| others[global] > 0)
        .for_each(|&global| users[global] = None);
    users
}

/// The global that `inst` is a `DebugDeclare` of. That is how glslang describes HLSL's statics.
fn declared_global(function: &Function, inst: Inst) -> Option<Global> {
    (function.op(inst) == Op::Debug && function.operands(inst).is_empty()).then_some(())?;
    let mut args = function.carried_args(inst).skip(1);
    (args.next()? == Arg::Word(debug::DECLARE)).then(|| args.nth(1)?.global())?
}

/// Puts a new local in the place of `global`, whose addresses have the local's type already.
fn use_local(
    function: &mut Function,
    globals: &Globals,
    global: Global,
    user: &User,
    declaration: Option<&Carried>,
) {
    let Some(&first) = user.addresses.first() else {
        return user.declarations.iter().for_each(|&inst| function.remove(inst));
    };
    let variable = declare_local(function, globals, global, function.result_type(first));
    for &address in &user.addresses {
        function.rewrite_uses(address.value(), variable.value());
        function.remove(address);
    }
    let operands = [variable.value().into()];
    if let Some(declaration) = declaration {
        Builder::new(function, Cursor::After(variable)).carried(
            Op::Debug,
            Type::VOID,
            declaration,
            &operands,
        );
    }
    for &inst in &user.declarations {
        let Some(mut carried) = function.carried(inst) else { continue };
        carried.args_mut()[3] = Arg::Operand;
        function.replace(
            inst,
            Instruction::new(Op::Debug, Type::VOID, &operands).words(&carried.to_words()),
        );
    }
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
            found.has_memory_operands |=
                function.op(user) != Op::Debug && !function.words(user).is_empty();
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
