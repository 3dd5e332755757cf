//! `skip-jumps`: sends a branch straight to where an arm that only jumps would go.
//!
//! Compilers give each `break`, `continue` and empty `else` a block. The selection keeps its
//! annotation, without which SPIRV-Cross and naga would nest all the code after it. That does not
//! matter at the start of a loop, where the test then moves into the header, nor at its end.
//!
//! Before that, merge blocks that only one arm leads to [go](merges).

mod merges;

use super::webgl_loops::may_be_for_webgl;
use crate::flow::phi_index::PhiIndex;
use crate::flow::straighten::Straightener;
use crate::flow::structure::{Structure, ends_with, heads_loop, merges_bind};
use crate::flow::surgery::{distinct_successors, only_jumps_to};
use crate::{Context, PassError};
use hashbrown::HashMap;
use phiweb_cfg::Cfg;
use phiweb_ir::numbers::selection_control;
use phiweb_ir::{Block, Cursor, Function, Globals, Inst, Op};

/// Removes the arms of branches and switches that only jump, and the merge blocks of one arm. Run it
/// late: other passes like to put code in them.
pub fn skip_jumps(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    if !globals.may_optimize(function) || function.blocks().nth(2).is_none() {
        return Ok(false);
    }
    let mut structure = Structure::of(function);
    let is_structured = !structure.is_empty() && merges_bind(globals);
    if is_structured && structure.is_partial(function, context.analyses.cfg(function)) {
        return Ok(false);
    }
    let before = function.revision();
    if is_structured && merges::move_up(function, &mut context.analyses, &structure) {
        structure = Structure::of(function);
    }
    let cfg = context.analyses.cfg(function);
    let mut skipper = Skipper {
        function,
        cfg,
        structure,
        is_structured,
        // `webgl-loops` writes at the end of each block that continues.
        keeps_continues: may_be_for_webgl(globals),
        phis: PhiIndex::default(),
    };
    let mut headers = Vec::new();
    for head in cfg.reverse_postorder() {
        if skipper.function.has_block(head) && cfg.successors(head).len() > 1 {
            skipper.skip_arms(head);
            if is_structured && let Some(header) = skipper.drop_selection(head) {
                skipper.skip_arms(head);
                headers.push(header);
            }
        }
    }
    if !headers.is_empty() {
        let (cfg, structure) = (context.analyses.cfg(function), Structure::of(function));
        Straightener::new(function, cfg, structure).join_blocks(function, headers.into_iter());
    }
    Ok(function.revision() != before)
}

fn has_one_predecessor(cfg: &Cfg, block: Block) -> bool {
    // Edges from one block stand together.
    let edges = cfg.predecessors(block);
    block != cfg.entry()
        && edges.first().map(|edge| edge.from()) == edges.last().map(|edge| edge.from())
}

struct Skipper<'a> {
    function: &'a mut Function,
    /// The graph as it was at the start. No block gains a predecessor meanwhile.
    cfg: &'a Cfg,
    structure: Structure,
    is_structured: bool,
    keeps_continues: bool,
    phis: PhiIndex,
}

impl Skipper<'_> {
    fn skip_arms(&mut self, head: Block) {
        let arms = distinct_successors(self.function, head);
        if !arms.iter().any(|&arm| self.way_past(head, arm).is_some()) {
            return;
        }
        // Where the edges to each block go from now on.
        let mut targets: HashMap<Block, Block> = arms.iter().map(|&arm| (arm, arm)).collect();
        for arm in arms {
            let Some(target) = self.way_past(head, arm) else { continue };
            if !targets.contains_key(&target) {
                self.phis.rename(self.function, target, arm, head);
            } else if ends_with(self.function, head, Op::Switch) && self.agree(target, head, arm) {
                self.phis.remove(self.function, target, arm);
            } else {
                continue;
            }
            targets.extend([(arm, target), (target, target)]);
            let is_leaf = |&inst: &Inst| self.function.op(inst).is_leaf();
            for leaf in self.function.insts(arm).filter(is_leaf).collect::<Vec<Inst>>() {
                self.function.place(leaf, Cursor::BeforeTerminator(head));
            }
            self.function.remove_block(arm);
        }
        let old: Vec<Block> = self.function.successors(head).collect();
        for (slot, arm) in old.into_iter().enumerate().filter(|(_, arm)| targets[arm] != *arm) {
            self.function.set_successor(head, slot, targets[&arm]);
        }
    }

    /// Where `arm` jumps, if `head` may go there in its place.
    fn way_past(&self, head: Block, arm: Block) -> Option<Block> {
        let (function, structure) = (&*self.function, &self.structure);
        let target = only_jumps_to(function, arm)?;
        if !has_one_predecessor(self.cfg, arm) || structure.is_named(arm) {
            return None;
        }
        let is_own_merge = function.merge(head).is_some_and(|merge| merge.block() == target);
        let may_leave = ends_with(function, head, Op::Branch)
            && !heads_loop(function, head)
            && structure.is_named(target)
            && !structure.is_back_edge(arm, target)
            && !(self.keeps_continues && structure.continue_of(target).is_some());
        // One that is skipped in its turn must have its own predecessor.
        let is_join = !has_one_predecessor(self.cfg, target) || structure.is_named(target);
        (is_join && (!self.is_structured || is_own_merge || may_leave)).then_some(target)
    }

    fn agree(&mut self, block: Block, first: Block, second: Block) -> bool {
        let function = &*self.function;
        function.phis(block).all(|phi| {
            self.phis.source(function, phi, first) == self.phis.source(function, phi, second)
        })
    }

    /// Makes a plain conditional break of an `if` that only breaks, at the start or the end of a
    /// loop's body. Returns the loop's header.
    fn drop_selection(&mut self, head: Block) -> Option<Block> {
        let function = &*self.function;
        let selection = function.merge(head).filter(|it| it.continue_target().is_none())?;
        let (rest, scope) = (selection.block(), self.structure.scope(head));
        let header =
            scope.loop_header.filter(|_| scope.header == scope.loop_header && !scope.continues)?;
        let (end, step) = function.merge(header).map(|it| (it.block(), it.continue_target()))?;
        let only_breaks = ends_with(function, head, Op::Branch)
            && [end, rest].iter().all(|&it| function.successors(head).any(|to| to == it))
            && selection.control() == [selection_control::NONE]
            && has_one_predecessor(self.cfg, rest);
        let is_first = function.successors(header).eq([head]);
        let is_last = only_jumps_to(function, rest) == step && !self.keeps_continues;
        (only_breaks && (is_first || is_last)).then(|| {
            self.function.set_merge(head, None);
            self.structure.forget_merge(rest);
            header
        })
    }
}
