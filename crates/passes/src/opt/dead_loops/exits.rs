//! The loops that always go on in the same way, whichever exit is taken.

use crate::flow::phi_index::PhiIndex;
use crate::flow::structure::{heads_loop, merges_bind};
use crate::flow::surgery::only_jumps_to;
use phiweb_cfg::{Cfg, Loops};
use phiweb_ir::{Block, Function, Globals};

/// An edge into the block where the code after a loop starts.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    pub from: Block,
    pub to: Block,
}

/// By loop: one of its exits, if all lead to one block, and give its phis the same.
pub(super) fn find(
    function: &Function,
    globals: &Globals,
    cfg: &Cfg,
    loops: &Loops,
) -> Vec<Option<Exit>> {
    let mut exits: Vec<Option<Exit>> = vec![None; loops.iter().len()];
    let (mut differing, mut phis) = (Vec::new(), PhiIndex::default());
    for &from in cfg.preorder() {
        let Some(id) = loops.innermost(from) else { continue };
        let header = loops.header(id);
        let merge =
            function.merge(header).filter(|_| heads_loop(function, header) && merges_bind(globals));
        let merge = merge.map(|merge| merge.block());
        for &to in cfg.successors(from).iter().filter(|&&to| !loops.contains(id, to)) {
            let exit = past_jumps(function, cfg, Exit { from, to }, merge);
            let first = *exits[id.index()].get_or_insert(exit);
            let agrees = exit.to == merge.unwrap_or(first.to)
                && first.to == exit.to
                && loops.parent(id).is_none_or(|outer| loops.contains(outer, to))
                && function.phis(exit.to).all(|phi| {
                    phis.source(function, phi, exit.from) == phis.source(function, phi, first.from)
                });
            if !agrees {
                differing.push(id);
            }
        }
    }
    differing.into_iter().for_each(|id| exits[id.index()] = None);
    exits
}

/// A `break` often has a block of its own.
fn past_jumps(function: &Function, cfg: &Cfg, mut exit: Exit, merge: Option<Block>) -> Exit {
    while Some(exit.to) != merge
        && cfg.predecessors(exit.to).len() == 1
        && let Some(to) = only_jumps_to(function, exit.to)
    {
        exit = Exit { from: exit.to, to };
    }
    exit
}
