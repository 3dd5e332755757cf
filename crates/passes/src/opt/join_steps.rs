//! `join-steps`: joins a loop's continue block to the end of its body, as spirv-opt does.
//!
//! `dead-cf` keeps the two apart, so that SPIRV-Cross can write `for (...; i++)`. WebGL 1 takes no
//! other form, so the loops that `webgl-loops` serves stay as they are here too.

use super::webgl_loops::{counter, may_be_for_webgl};
use crate::flow::straighten::Straightener;
use crate::flow::structure::{Structure, heads_loop, merges_bind};
use crate::{Context, PassError};
use phiweb_ir::{Block, Cursor, Function, Globals, Inst, Op, Operand};

/// Saves a block in each loop whose body runs straight into its continue block. Run it last: other
/// passes can do less in a continue construct.
pub fn join_steps(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    let (cfg, structure) = (context.analyses.cfg(function), Structure::of(function));
    if !globals.may_optimize(function)
        || !merges_bind(globals)
        || structure.is_partial(function, cfg)
    {
        return Ok(false);
    }
    let is_for_webgl = may_be_for_webgl(globals);
    let headers = cfg.reverse_postorder().filter(|&header| {
        !is_for_webgl || counter(function, header).is_none() || has_long_step(function, header)
    });
    let steps = headers.filter_map(|header| function.merge(header)?.continue_target());
    let body_ends: Vec<Block> =
        steps.filter_map(|step| Some(cfg.predecessors(step).first()?.from())).collect();
    let loops: Vec<Block> =
        cfg.reverse_postorder().filter(|&it| heads_loop(function, it)).collect();
    let before = function.revision();
    Straightener::new(function, cfg, structure)
        .joining_steps()
        .join_blocks(function, body_ends.into_iter());
    if function.revision() == before {
        return Ok(false);
    }
    loops.into_iter().for_each(|header| put_counters_last(function, header));
    Ok(true)
}

/// SPIRV-Cross assigns a header's phis in order. For `sum += table[i]` in the block of the step, it
/// may read `table[i]` only when it assigns `sum`, so `i` must not have changed by then.
fn put_counters_last(function: &mut Function, header: Block) {
    let is_counter = |&phi: &Inst| {
        let is_free = |it: &Operand| {
            it.value().is_some_and(|it| it == phi.value() || function.defining_op(it).is_leaf())
        };
        let mut steps =
            function.operands(phi).iter().filter_map(|it| it.value()).map(Inst::defining);
        steps.any(|step| {
            function.operands(step).contains(&phi.value().into())
                && function.operands(step).iter().all(is_free)
        })
    };
    let Some(body) = function.insts(header).find(|&inst| function.op(inst) != Op::Phi) else {
        return;
    };
    for counter in function.phis(header).filter(is_counter).collect::<Vec<Inst>>() {
        function.place(counter, Cursor::Before(body));
    }
}

/// WebGL 1 takes no more than the counter's step, so such a loop has no form to lose.
fn has_long_step(function: &Function, header: Block) -> bool {
    let is_code =
        |op: Op| !(op.is_leaf() || op.is_terminator() || matches!(op, Op::Phi | Op::Debug));
    let step = function.merge(header).and_then(|merge| merge.continue_target());
    step.is_some_and(|step| function.insts(step).filter(|&it| is_code(function.op(it))).count() > 1)
}
