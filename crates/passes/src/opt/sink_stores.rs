//! `sink-stores`: where both arms of a branch end by storing through one pointer, stores a phi after them.
//!
//! That alone saves nothing, but it often leaves arms that `peephole-select` can flatten.

use super::sweep::is_plain;
use crate::flow::structure::{Structure, ends_with, heads_loop};

use crate::precision::are_relaxed;
use crate::{Context, PassError};
use phiweb_ir::meaning::Allows;
use phiweb_ir::{
    Block, Builder, Cursor, Effects, Flags, Function, Globals, Inst, Op, StorageClass,
};

/// Merges the last stores of a block's two predecessors, where they write the same place.
pub fn sink_stores(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    if !globals.may_optimize(function) {
        return Ok(false);
    }
    let (cfg, mut progress) = (context.analyses.cfg(function), false);
    let mut structure = None;
    // Inner joins first: a store that sinks to one may then end an outer arm.
    for join in cfg.reverse_postorder() {
        let &[first, second] = cfg.predecessors(join) else { continue };
        let ends = [first.from(), second.from()];
        let is_arm =
            |end| end != join && cfg.is_reachable(end) && ends_with(function, end, Op::Jump);
        if !ends.into_iter().all(is_arm) || matching_stores(function, globals, ends).is_none() {
            continue;
        }
        // A counted loop has nothing else in its header or its continue block.
        let structure = structure.get_or_insert_with(|| Structure::of(function));
        if heads_loop(function, join) || structure.continue_of(join).is_some() {
            continue;
        }
        let body = function.insts(join).find(|&inst| function.op(inst) != Op::Phi);
        let mut body = body.expect("a block has a terminator");
        while let Some(stores) = matching_stores(function, globals, ends) {
            sink(function, join, body, ends, stores);
            body = stores[0];
            progress = true;
        }
    }
    Ok(progress)
}

fn matching_stores(function: &Function, globals: &Globals, ends: [Block; 2]) -> Option<[Inst; 2]> {
    let [first, second] = ends.map(|end| last_store(function, globals, end));
    let stores = [first?, second?];
    let [first, second] = stores.map(|store| function.operands(store)[0]);
    (first == second).then_some(stores)
}

/// The last instruction of `block` that has any effect, if it is a store that may be moved.
fn last_store(function: &Function, globals: &Globals, block: Block) -> Option<Inst> {
    /// Bounds the search, which is repeated for each store that sinks. Debug information counts for little.
    const FURTHEST: usize = 32;
    let earlier =
        std::iter::successors(function.last_inst(block), |&inst| function.previous_inst(inst));
    let is_code = |&inst: &Inst| function.op(inst) != Op::Debug && !function.op(inst).is_leaf();
    let code = earlier.skip(1).take(FURTHEST * FURTHEST).filter(is_code);
    let store = code.take(FURTHEST).find(|&inst| !function.effects(inst).is_empty())?;
    let (Op::Store, &[pointer, stored]) = (function.op(store), function.operands(store)) else {
        return None;
    };
    let (class, ty) = globals.pointer(function.type_of(pointer))?;
    let is_ordinary = function.words(store).is_empty()
        && is_plain(function, store)
        && globals.effects(function, store) != Effects::all()
        && [
            StorageClass::OUTPUT,
            StorageClass::STORAGE_BUFFER,
            StorageClass::UNIFORM,
            StorageClass::WORKGROUP,
        ]
        .contains(&class);
    // The value's other uses stay as they are, so only its type and its marks matter.
    let may_wait = pointer.value().is_some()
        && globals.allows_phi(ty)
        && function.allows(Inst::defining(stored.value()?), Allows::PHI);
    (is_ordinary && may_wait && ty.is_numeric()).then_some(store)
}

/// The pointer is used in both arms, so its definition dominates `join`. `body` follows its phis.
fn sink(function: &mut Function, join: Block, body: Inst, ends: [Block; 2], stores: [Inst; 2]) {
    let values = stores.map(|store| function.operands(store)[1]);
    let ty = function.type_of(values[0]);
    let flags = if !ty.is_bool() && are_relaxed(function, &values) {
        Flags::RELAXED
    } else {
        Flags::empty()
    };
    let mut build = Builder::new(function, Cursor::Start(join));
    let phi = build.phi(ty, ends.into_iter().zip(values));
    function.set_flags(Inst::defining(phi), flags);
    function.remove(stores[1]);
    function.set_operand(stores[0], 1, phi);
    function.place(stores[0], Cursor::Before(body));
}
