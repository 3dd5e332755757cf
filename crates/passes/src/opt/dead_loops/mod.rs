//! `dead-loops`: removes the loops that have no effect, and whose results nothing uses.
//!
//! As in `dce`, all is dead until an effect needs it. A loop is needed if something in it is, and
//! then its branches are too. The header of a dead loop stays, runs once, and jumps to the exit.
//!
//! Running for ever is an effect, so a loop goes only if it [ends](ending).

mod ending;
mod exits;

use crate::flow::phi_index::PhiIndex;
use crate::flow::prune::prune;
use crate::flow::structure::{Structure, merges_bind};
use crate::flow::surgery::end_with_jump;
use crate::{Analyses, Context, PassError};
use exits::Exit;
use index_vec::{IndexVec, index_vec};
use phiweb_cfg::{Cfg, Loop, Loops};
use phiweb_ir::{Block, Cursor, Effects, Function, Globals, Inst, Op};

/// Removes the loops that nothing depends on: counted loops anywhere, and in a shader, which has
/// to end, also the others that wait for no other invocation.
pub fn dead_loops(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    if !globals.may_optimize(function) || function.blocks().nth(1).is_none() {
        return Ok(false);
    }
    let (cfg, dominators, loops) = context.analyses.loops(function);
    let mut needs = Needs::new(function, loops);
    needs.keep_loops_with_effects(globals, cfg);
    if needs.unneeded_loops == 0 {
        return Ok(false);
    }
    let exits = exits::find(function, globals, cfg, loops);
    let ends = ending::find(function, globals, cfg, dominators, loops, |id| !needs.has_loop(id));
    for id in loops.iter().filter(|id| exits[id.index()].is_none() || !ends[id.index()]) {
        needs.keep_loop(Some(id));
    }
    needs.spread_from_effects(globals, cfg);
    if needs.unneeded_loops == 0
        || merges_bind(globals) && Structure::of(function).is_partial(function, cfg)
    {
        return Ok(false);
    }

    let is_outermost_dead =
        |&id: &Loop| !needs.has_loop(id) && loops.parent(id).is_none_or(|it| needs.has_loop(it));
    let dead = loops.iter().filter(is_outermost_dead);
    let dead: Vec<(Block, Exit)> =
        dead.filter_map(|id| Some((loops.header(id), exits[id.index()]?))).collect();
    let is_needed = needs.insts;
    skip_loops(function, &dead);
    remove_the_rest(function, &mut context.analyses, &is_needed);
    Ok(true)
}

#[inline(always)]
fn has_effect(function: &Function, globals: &Globals, inst: Inst) -> bool {
    !function.op(inst).is_terminator()
        && (globals.effects(function, inst).contains(Effects::WRITES)
            || function.destination(inst).is_some()
            || function.op(inst) == Op::Variable)
}

/// The instructions and the loops that are known to be needed.
struct Needs<'a> {
    function: &'a Function,
    loops: &'a Loops,
    insts: IndexVec<Inst, bool>,
    /// By loop: its own terminators, for as long as it is not needed.
    waiting: Vec<Option<Vec<Inst>>>,
    unneeded_loops: usize,
    pending: Vec<Inst>,
}

impl<'a> Needs<'a> {
    fn new(function: &'a Function, loops: &'a Loops) -> Self {
        let count = loops.iter().len();
        let (insts, waiting) = (IndexVec::new(), vec![Some(Vec::new()); count]);
        Self { function, loops, insts, waiting, unneeded_loops: count, pending: Vec::new() }
    }

    fn has_loop(&self, id: Loop) -> bool {
        self.waiting[id.index()].is_none()
    }

    /// And the loops around it.
    fn keep_loop(&mut self, mut next: Option<Loop>) {
        while let Some(id) = next
            && let Some(terminators) = self.waiting[id.index()].take()
        {
            self.pending.extend(terminators);
            self.unneeded_loops -= 1;
            next = self.loops.parent(id);
        }
    }

    /// This settles most functions, and reads only a part of their loops.
    fn keep_loops_with_effects(&mut self, globals: &Globals, cfg: &Cfg) {
        let function = self.function;
        for &block in cfg.postorder() {
            let id = self.loops.innermost(block).filter(|&id| !self.has_loop(id));
            if id.is_some() && function.insts(block).any(|it| has_effect(function, globals, it)) {
                self.keep_loop(id);
            }
        }
    }

    /// Stops as soon as every loop is needed.
    fn spread_from_effects(&mut self, globals: &Globals, cfg: &Cfg) {
        let function = self.function;
        self.insts = index_vec![false; function.inst_bound()];
        for &block in cfg.preorder() {
            let waiting =
                self.loops.innermost(block).and_then(|id| self.waiting[id.index()].as_mut());
            match waiting {
                Some(terminators) => terminators.extend(function.terminator(block)),
                None => self.pending.extend(function.insts(block).filter(|&inst| {
                    function.op(inst).is_terminator() || has_effect(function, globals, inst)
                })),
            }
        }
        while self.unneeded_loops > 0
            && let Some(inst) = self.pending.pop()
        {
            if !std::mem::replace(&mut self.insts[inst], true) {
                self.keep_loop(self.loop_that_computes(globals, inst));
                let reads = function.reads(inst).filter_map(|(_, operand)| operand.value());
                self.pending.extend(reads.map(Inst::defining).filter(|&it| !self.insts[it]));
            }
        }
    }

    /// A constant can move. What a header computes without its phis is the same on the first trip as
    /// on the last, since a dead loop writes nothing. That is not so if it depends on other invocations,
    /// some of which have left the loop by then.
    fn loop_that_computes(&self, globals: &Globals, inst: Inst) -> Option<Loop> {
        let (op, block) = (self.function.op(inst), self.function.block_of(inst)?);
        let id = self.loops.innermost(block).filter(|_| !op.is_leaf())?;
        let is_invariant = op != Op::Phi
            && !self.function.effects(inst).contains(Effects::CONVERGENT)
            && !ending::sees_others(self.function, globals, inst);
        if self.loops.header(id) == block && is_invariant {
            self.loops.parent(id)
        } else {
            Some(id)
        }
    }
}

fn skip_loops(function: &mut Function, dead: &[(Block, Exit)]) {
    let mut phis = PhiIndex::default();
    for &(header, Exit { from, to }) in dead {
        if !function.successors(header).any(|target| target == to) {
            phis.rename(function, to, from, header);
        }
        function.set_merge(header, None);
        end_with_jump(function, header, to);
    }
}

/// Removes the bodies, and the dead code elsewhere that may read them.
fn remove_the_rest(
    function: &mut Function,
    analyses: &mut Analyses,
    is_needed: &IndexVec<Inst, bool>,
) {
    let cfg = analyses.cfg(function);
    let mut debug_insts = Vec::new();
    for inst in function.all_insts().collect::<Vec<Inst>>() {
        let is_cut_off = function.block_of(inst).is_some_and(|block| !cfg.is_reachable(block));
        match function.op(inst) {
            Op::Debug => debug_insts.push(inst),
            op if op.is_leaf() && function.result(inst).is_some() && is_cut_off => {
                function.place(inst, Cursor::Start(function.entry()));
            }
            op if op.is_leaf() || op.is_terminator() || is_needed[inst] => {}
            _ => function.remove(inst),
        }
    }
    prune(function, analyses);
    for debug in debug_insts {
        let reads = function.reads(debug).filter_map(|(_, operand)| operand.value());
        if reads.map(Inst::defining).any(|it| function.block_of(it).is_none()) {
            function.remove(debug);
        }
    }
}
