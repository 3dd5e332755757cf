//! Where at most one arm of an `if` goes on, that arm becomes the code after the `if`:
//!
//! ```text
//! if (c) { return; } else { a; }        if (c) { return; }
//! b;                                    a; b;
//! ```
//!
//! The old merge block is reached by the same invocations as the arm, so none meet anywhere new.

use super::has_one_predecessor;
use crate::Analyses;
use crate::flow::prune::prune;
use crate::flow::straighten::Straightener;
use crate::flow::structure::{Structure, ends_with, heads_loop};
use crate::flow::surgery::only_jumps_to;
use phiweb_cfg::{Cfg, Dominators};
use phiweb_ir::{Block, Function, Merge, Op};

/// Says whether any merge moved. The function must be structured.
pub(super) fn move_up(
    function: &mut Function,
    analyses: &mut Analyses,
    structure: &Structure,
) -> bool {
    let (cfg, dominators) = analyses.dominators(function);
    let before = function.revision();
    for &head in cfg.preorder() {
        if let Some(merge) = better_merge(function, cfg, dominators, structure, head) {
            function.set_merge(head, Some(merge));
        }
    }
    if function.revision() == before {
        return false;
    }
    prune(function, analyses);
    let cfg = analyses.cfg(function);
    Straightener::new(function, cfg, Structure::of(function))
        .join_blocks(function, cfg.reverse_postorder());
    true
}

fn better_merge(
    function: &Function,
    cfg: &Cfg,
    dominators: &Dominators,
    structure: &Structure,
    head: Block,
) -> Option<Merge> {
    let merge = function.merge(head).filter(|merge| merge.continue_target().is_none())?;
    let end = merge.block();
    if !ends_with(function, head, Op::Branch) || structure.scope(head).within_continue {
        return None;
    }
    let is_plain = |&arm: &Block| has_one_predecessor(cfg, arm) && !structure.is_named(arm);
    // The arms may also meet before the merge block, or instead of it.
    let is_way_out = |block: Block| structure.is_named(block) && !heads_loop(function, block);
    if !dominators.children(head).all(|block| is_plain(&block) || is_way_out(block)) {
        return None;
    }
    let mut arms = cfg.successors(head).iter().copied().filter(is_plain);
    let has_code = |&arm: &Block| only_jumps_to(function, arm).is_none();
    let arm = match cfg.predecessors(end) {
        _ if !cfg.is_reachable(end) => arms.rfind(has_code),
        // The merge block becomes an arm, which is then skipped.
        [only] if only.from() == head => {
            let target = only_jumps_to(function, end)?;
            let merges_at = |header: Option<Block>| {
                header.and_then(|it| function.merge(it)).is_some_and(|it| it.block() == target)
            };
            // A loop that is its own continue target may also be entered here.
            let leaves = structure.continue_of(target).is_some_and(|header| header != target)
                || merges_at(structure.scope(head).breakable);
            arms.find(has_code).filter(|_| leaves)
        }
        [only] if ends_with(function, only.from(), Op::Jump) => {
            arms.find(|&arm| dominators.dominates(arm, only.from()))
        }
        _ => None,
    };
    Some(Merge::new(arm?, None, merge.control().to_vec()))
}
