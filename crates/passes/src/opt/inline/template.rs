//! A callee made ready for copying: pruned, with at most one return, outside every construct.

use super::debug::{DebugInfo, Position};
use super::fresh::maybe_unset;
use super::marks::keeps_initializer;
use super::returns::join_returns;
use crate::Context;
use crate::flow::prune::prune;
use crate::flow::structure::{Structure, merges_bind};
use crate::precision::are_relaxed;
use hashbrown::HashSet;
use index_vec::{IndexVec, index_vec};
use phiweb_ir::{Block, Decoration, Flags, Function, Globals, Inst, Op, Operand, Register, Type};
use std::cell::OnceCell;

/// A call, and what surrounds it.
#[derive(Clone, Copy)]
pub(super) struct CallSite {
    pub call: Inst,
    pub within_continue: bool,
    pub within_loop: bool,
    pub depth: u32,
    pub position: Position,
}

pub(super) struct Template {
    pub body: Function,
    /// The return, unless the callee never returns.
    pub exit: Option<Inst>,
    pub calls: Vec<CallSite>,
    /// How deep its constructs nest.
    pub depth: u32,
    /// The variables that keep their initializers, sorted.
    pub constant_variables: Vec<Inst>,
    /// The variables that may be read before they are written, and what they hold. Only a call in a
    /// loop asks.
    unset_variables: OnceCell<Vec<(Inst, Type)>>,
    pub insts: Vec<Inst>,
    pub blocks: Vec<Block>,
    pub registers: Vec<Register>,
    /// Where each stands in the lists above. A parameter's is its place in the signature.
    pub inst_ranks: IndexVec<Inst, u32>,
    pub block_ranks: IndexVec<Block, u32>,
    pub register_ranks: IndexVec<Register, u32>,
}

impl Template {
    /// None if `callee` cannot be inlined at such a call.
    pub fn new(
        callee: &Function,
        within_continue: bool,
        globals: &Globals,
        context: &mut Context,
        debug: &DebugInfo,
    ) -> Option<Self> {
        if within_continue && callee.all_insts().any(|inst| callee.op(inst) == Op::Exit) {
            return None;
        }
        let mut body = callee.clone();
        if is_partly_annotated(&body, globals, context) {
            return None;
        }
        prune(&mut body, &mut context.analyses);
        join_returns(&mut body, within_continue, globals, context)?;
        relax_result(&mut body, globals, Inst::new(callee.inst_bound()));
        let (calls, depth) = survey(&body, globals, context, debug);
        let insts: Vec<Inst> = body.all_insts().collect();
        let (blocks, registers): (Vec<_>, Vec<_>) =
            (body.blocks().collect(), body.registers().collect());
        let mut inst_ranks = ranks(&insts, body.inst_bound());
        body.parameters()
            .iter()
            .zip(0..)
            .for_each(|(&it, rank)| inst_ranks[Inst::defining(it)] = rank);
        let is_constant =
            |&inst: &Inst| body.op(inst) == Op::Variable && keeps_initializer(&body, globals, inst);
        let mut constant_variables: Vec<Inst> = insts.iter().copied().filter(is_constant).collect();
        constant_variables.sort_unstable();
        Some(Self {
            constant_variables,
            unset_variables: OnceCell::new(),
            exit: insts.iter().copied().find(|&inst| body.op(inst) == Op::Return),
            block_ranks: ranks(&blocks, body.block_bound()),
            register_ranks: ranks(&registers, body.register_bound()),
            inst_ranks,
            body,
            calls,
            depth,
            insts,
            blocks,
            registers,
        })
    }

    pub fn unset_variables(&self, globals: &Globals) -> &[(Inst, Type)] {
        self.unset_variables.get_or_init(|| maybe_unset(&self.body, globals))
    }

    /// Whether the body is one block that returns, and so can go in the middle of another.
    pub fn is_straight(&self) -> bool {
        self.blocks.len() == 1 && self.exit.is_some()
    }
}

/// Marks the phis that join the results, which are numbered from `first_new`, if those are relaxed.
fn relax_result(body: &mut Function, globals: &Globals, first_new: Inst) {
    let returns = body.all_insts().filter(|&inst| body.op(inst) == Op::Return);
    let mut pending: Vec<Operand> = returns.flat_map(|it| body.operands(it)).copied().collect();
    let (mut phis, mut results) = (HashSet::new(), Vec::new());
    while let Some(result) = pending.pop() {
        match result.value().map(Inst::defining) {
            Some(phi) if phi >= first_new && body.op(phi) == Op::Phi => {
                if phis.insert(phi) {
                    pending.extend(body.operands(phi));
                }
            }
            _ => results.push(result),
        }
    }
    let is_declared = globals.decoration(body.global(), Decoration::RELAXED_PRECISION).is_some();
    if is_declared || are_relaxed(body, &results) {
        phis.into_iter().for_each(|phi| body.set_flags(phi, body.flags(phi) | Flags::RELAXED));
    }
}

pub(super) fn is_partly_annotated(
    function: &Function,
    globals: &Globals,
    context: &mut Context,
) -> bool {
    Structure::of(function).is_partial(function, context.analyses.cfg(function))
        && merges_bind(globals)
}

fn ranks<I: index_vec::Idx>(ids: &[I], bound: usize) -> IndexVec<I, u32> {
    let mut ranks = index_vec![0; bound];
    ids.iter().zip(0..).for_each(|(&id, rank)| ranks[id] = rank);
    ranks
}

/// The calls in `function`, in order within each block, and how deep its constructs nest.
pub(super) fn survey(
    function: &Function,
    globals: &Globals,
    context: &mut Context,
    debug: &DebugInfo,
) -> (Vec<CallSite>, u32) {
    let structure =
        if merges_bind(globals) { Structure::of(function) } else { Structure::default() };
    let (mut calls, mut deepest) = (Vec::new(), 0);
    for block in function.blocks() {
        let scope = structure.scope(block);
        // A call in a loop's header moves into the loop.
        let continue_target = function.merge(block).and_then(|merge| merge.continue_target());
        let depth = scope.depth + u32::from(continue_target.is_some());
        let is_all_continue = structure.continue_of(block) == Some(block)
            && structure.closed_by(function, block).is_none();
        let within_continue = scope.within_continue || is_all_continue;
        deepest = deepest.max(depth);
        let mut position = Position::default();
        for inst in function.insts(block) {
            match function.op(inst) {
                Op::Call => {
                    let within_loop = block != function.entry()
                        && context.analyses.loops(function).2.depth(block) > 0;
                    calls.push(CallSite {
                        call: inst,
                        within_continue,
                        within_loop,
                        depth,
                        position,
                    });
                }
                Op::Debug => debug.advance(&mut position, function, inst),
                _ => {}
            }
        }
    }
    (calls, deepest)
}
