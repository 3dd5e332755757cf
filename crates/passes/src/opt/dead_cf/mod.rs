//! `dead-cf`: removes control flow that decides nothing.
//!
//! Branches on constants become jumps, unreachable blocks go, constructs that no longer choose or
//! repeat lose their annotations, empty selections are bypassed, and blocks that always run together
//! are joined. The search for constant branches also finds the constant phis of loops, which are folded.
//!
//! An annotated loop keeps its one back edge for as long as it is a loop. No code moves across a
//! merge block that invocations still meet at. Loops that do nothing are for `dead-loops`.
//! Outside kernels, a function that annotations describe only in part is left as it is.

mod constructs;

use super::propagation::Findings;
use crate::flow::prune::prune;
use crate::flow::straighten::Straightener;
use crate::flow::structure::{Structure, ends_with, heads_loop, merges_bind};
use crate::flow::surgery::{distinct_successors, end_with_jump, end_with_wrapper, is_wrapper};
use crate::{Analyses, Context, PassError};
use phiweb_cfg::Cfg;
use phiweb_ir::{Block, Builder, Cursor, Effects, Function, Globals, Inst, Op};

/// Removes constant branches, unreachable blocks, empty selections and loops that run once, and
/// merges blocks.
pub fn dead_cf(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    if !globals.may_optimize(function) {
        return Ok(false);
    }
    if function.blocks().nth(1).is_none() {
        return Ok(false);
    }
    let (before, analyses) = (function.revision(), &mut context.analyses);
    let structure = Structure::of(function);
    let is_structured = !structure.is_empty() && merges_bind(globals);
    if is_structured && structure.is_partial(function, analyses.cfg(function)) {
        return Ok(false);
    }
    let cfg = analyses.cfg(function);
    let must_stay = |switch| needs_its_cases(function, cfg, &structure, switch);
    let findings = Findings::of(function, globals, cfg, &must_stay);
    findings.fold_phis(function);
    for (block, target) in findings.targets {
        if !is_structured && !heads_loop(function, block) {
            function.set_merge(block, None);
        }
        take_branch(function, &structure, block, target);
    }
    prune(function, analyses);
    if is_structured && constructs::dissolve(function, analyses.cfg(function)) {
        prune(function, analyses);
    }
    let structure = if function.revision() == before { structure } else { Structure::of(function) };
    if is_structured && function.revision() != before {
        constructs::keep_continues(function, &structure);
    }
    straighten(function, globals, analyses, structure);
    Ok(function.revision() != before)
}

/// Whether a case of this annotated switch is fallen into conditionally: that branch needs no
/// selection merge only for as long as its target is a case.
fn needs_its_cases(function: &Function, cfg: &Cfg, structure: &Structure, header: Block) -> bool {
    let Some(merge) = function.merge(header) else { return false };
    let cases = distinct_successors(function, header);
    cases.into_iter().filter(|&case| case != merge.block()).any(|case| {
        cfg.predecessors(case).iter().map(|edge| edge.from()).any(|from| {
            from != header
                && !ends_with(function, from, Op::Jump)
                && !structure.is_back_edge(from, case)
        })
    })
}

/// Drops the edges of `block` that do not go to `target`. Annotations stay for the next step.
fn take_branch(function: &mut Function, structure: &Structure, block: Block, target: Block) {
    let Some(last) = function.terminator(block) else { return };
    if function.op(last) == Op::Switch && function.merge(block).is_some() {
        if !is_wrapper(function, block) {
            end_with_wrapper(function, block, target);
        }
    } else if function.op(last) == Op::Switch
        || structure.closed_by(function, block).is_none_or(|header| header == target)
    {
        end_with_jump(function, block, target);
    } else if function.constant(function.operands(last)[0]).is_none() {
        let takes_first = function.successors(block).next() == Some(target);
        let condition = Builder::new(function, Cursor::Before(last)).constant(takes_first);
        function.set_operand(last, 0, condition);
    }
}

fn straighten(
    function: &mut Function,
    globals: &Globals,
    analyses: &mut Analyses,
    structure: Structure,
) {
    let cfg = analyses.cfg(function);
    let mut straightener = Straightener::new(function, cfg, structure);
    // Inner and later selections first: removing one can empty another.
    for &head in cfg.postorder() {
        if !function.has_block(head) || ends_with(function, head, Op::Jump) {
            continue;
        }
        let is_debug = |inst| function.op(inst) == Op::Debug;
        let Some(diamond) = straightener.diamond(function, head, is_debug) else { continue };
        let arms_agree = function.phis(diamond.join).all(|phi| {
            let first = straightener.source(function, phi, diamond.ends[0]);
            diamond.ends[1..].iter().all(|&end| straightener.source(function, phi, end) == first)
        });
        if arms_agree {
            let condition =
                function.terminator(head).and_then(|last| function.operands(last)[0].value());
            straightener.bypass(function, &diamond);
            remove_unused(function, globals, condition.map(Inst::defining));
        }
    }
    straightener.join_blocks(function, cfg.reverse_postorder());
}

/// Removes `first` if nothing uses it, and so on through its operands. Left to `dce`, nested empty
/// selections would take a round of both passes each.
fn remove_unused(function: &mut Function, globals: &Globals, first: Option<Inst>) {
    let mut pending = Vec::from_iter(first);
    while let Some(inst) = pending.pop() {
        if function.block_of(inst).is_some()
            && function.op(inst) != Op::Param
            && !globals.effects(function, inst).contains(Effects::WRITES)
            && function.uses(inst.value()).next().is_none()
        {
            pending.extend(
                function.reads(inst).filter_map(|(_, read)| read.value()).map(Inst::defining),
            );
            function.remove(inst);
        }
    }
}
