//! `reload-handles`: keeps each pointer, image and sampler within its *scope*.
//!
//! SPIR-V lets a value be used wherever its definition dominates. In a language with braces, one
//! that is made inside a loop is out of scope after it, and must get there in a variable. No
//! variable can hold a handle, so naga refuses such a module. The handle is made again instead:
//!
//! ```text
//! do { p = &a[i]; *p += 3 } while (c);        do { p = &a[i]; *p += 3 } while (c);
//! *p ^= 7;                                    q = &a[i]; *q ^= 7;
//! ```

use super::repeat::{is_repeatable, repeat};
use super::structure::merges_bind;
use crate::{Context, PassError};
use hashbrown::HashMap;
use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::Graph;
use phiweb_ir::{Block, Cursor, Function, Globals, Inst, Merge, Op, Use};

/// Computes a pointer, an image or a sampler again where it is used outside the construct that
/// defines it, as naga needs. One that came from a call or from writable memory stays as it is.
pub fn reload_handles(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    Ok(globals.may_optimize(function)
        && merges_bind(globals)
        && reload_out_of_scope(function, globals, context))
}

/// Says whether it changed anything. Definitions must dominate their uses.
pub(super) fn reload_out_of_scope(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> bool {
    // What the entry defines is in scope everywhere.
    let is_past_entry = |inst| function.block_of(inst).is_some_and(|at| at != function.entry());
    let mut insts = (0..function.inst_bound()).map(Inst::new);
    if !insts.any(|inst| is_handle(function, globals, inst) && is_past_entry(inst)) {
        return false;
    }
    let scopes = Dominators::new(&Cfg::new(&WithConstructsSkipped(function)));
    let (mut pending, mut copies) = (Vec::new(), HashMap::new());
    for &block in context.analyses.cfg(function).preorder() {
        let push_uses = |function: &Function, user: Inst, pending: &mut Vec<(Inst, Use, Inst)>| {
            // An array's index is a number, so the operands are all that can be handles.
            for (position, operand) in function.operands(user).iter().enumerate() {
                if let Some(handle) = operand.value().map(Inst::defining)
                    && is_handle(function, globals, handle)
                    && function.block_of(handle).is_some_and(|home| !scopes.dominates(home, block))
                    && is_repeatable(function, globals, handle)
                {
                    pending.push((user, function.operand_use(user, position), handle));
                }
            }
        };
        // The first use in a block is mended first, so that its copy can serve the others.
        let users = function.insts(block);
        for user in users.filter(|&user| !matches!(function.op(user), Op::Phi | Op::Debug)) {
            push_uses(function, user, &mut pending);
        }
        pending.reverse();
        while let Some((user, site, handle)) = pending.pop() {
            let copy = *copies.entry((block, handle)).or_insert_with(|| {
                let copy = repeat(function, handle, Cursor::Before(user));
                push_uses(function, copy, &mut pending);
                copy
            });
            function.rewrite_use(site, copy.value());
        }
    }
    !copies.is_empty()
}

/// Whether `inst` computes something that no variable can hold.
#[inline(always)]
fn is_handle(function: &Function, globals: &Globals, inst: Inst) -> bool {
    let ty = function.result_type(inst);
    !ty.is_numeric()
        && function.result(inst).is_some()
        && !matches!(function.op(inst), Op::Undef | Op::Global)
        && !globals.allows_phi(ty)
}

/// The function's graph, with edges that skip each construct and each loop's body. A block
/// dominates another here just if its values are in scope there.
struct WithConstructsSkipped<'a>(&'a Function);

impl Graph for WithConstructsSkipped<'_> {
    fn block_bound(&self) -> usize {
        self.0.block_bound()
    }

    fn entry(&self) -> Block {
        self.0.entry()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let merge = self.0.merge(block);
        let own = [merge.map(Merge::block), merge.and_then(Merge::continue_target)];
        // A loop's header is inside it, so the edge that skips a loop starts before the header.
        let loops = self.0.successors(block).filter_map(|target| self.0.merge(target));
        let past_loops = loops.filter(|it| it.continue_target().is_some()).map(Merge::block);
        self.0.successors(block).chain(own.into_iter().flatten()).chain(past_loops)
    }
}
