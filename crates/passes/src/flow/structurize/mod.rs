//! `structurize`: gives a function that has no merge annotations the structure that shaders need.
//!
//! `phiweb-structure` plans it. Then `wiring` makes the blocks and edges that the plan calls for,
//! `carriers` takes the phis' sources, the flag and the selector along the new edges, and
//! `entry_phis`, `reload` and `bridges` mend the uses that their definitions no longer dominate.

mod bridges;
mod carriers;
mod entry_phis;
mod wiring;

use super::prune::prune;
use super::reload;
use super::reload_handles::reload_out_of_scope;
use super::surgery::end_with_jump;
use crate::{Context, PassError};
use bridges::Bridges;
use carriers::Carriers;
use entry_phis::{add_entry_phis, has_wide_junction};
use phiweb_core::Edge;
use phiweb_ir::numbers::op;
use phiweb_ir::{Block, Builder, Constant, Cursor, Effects, Function, Globals, Op, Type};
use phiweb_structure::{Hints, Step, Structurizer, Style, check_with};
use wiring::{Wiring, nesting_depth};

/// SPIR-V's universal limit on the nesting of control flow.
const DEEPEST_NESTING: usize = 1023;

/// Its limit on the cases of one switch, which has a default besides.
const MOST_CASES: usize = 16_383;

const STYLE: Style = Style::InnermostWithContinuing;

#[derive(Debug, Default)]
pub(crate) struct Scratch {
    structurizer: Structurizer,
    wiring: Wiring,
    carriers: Carriers,
    bridges: Bridges,
}

/// Turns any control flow into loops and selections with merge annotations, and deletes unreachable
/// blocks. A function that has annotations, or needs none, stays as it is.
///
/// # Errors
/// If the constructs would nest more deeply or have more cases than SPIR-V allows, or a value that
/// can neither pass through a phi nor be computed again would have to leave a loop by a flag. The
/// function is then not usable.
pub fn structurize(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    if is_structured(function) {
        return Ok(false);
    }
    for block in (0..function.block_bound()).map(Block::new) {
        drop_cases_of_default(function, block);
        simplify_terminator(function, block);
    }
    if !context.analyses.cfg(function).unreachable().is_empty() {
        prune(function, &mut context.analyses);
    }

    let Scratch { structurizer, wiring, carriers, .. } = &mut context.structurize;
    let hints = FunctionHints(function);
    let plan = structurizer.plan_with(function, STYLE, &hints);
    if context.checks_plans {
        check_with(function, STYLE, &hints, plan).map_err(|error| {
            PassError::new(
                function,
                globals,
                format!("the plan for its structure is wrong: {error}"),
            )
        })?;
    }
    let depth = nesting_depth(plan.steps());
    if depth > DEEPEST_NESTING {
        let cause = format!(
            "its loops and selections would nest {depth} deep, and SPIR-V allows {DEEPEST_NESTING}"
        );
        return Err(PassError::new(function, globals, cause));
    }
    let selects_too_far =
        |step: &Step| matches!(*step, Step::SetSelector(n) if n as usize > MOST_CASES);
    if plan.steps().iter().any(selects_too_far) {
        let cause = format!(
            "one of its loops has too many entries for a switch, in which SPIR-V allows {MOST_CASES} cases"
        );
        return Err(PassError::new(function, globals, cause));
    }
    // Only a test of the flag joins paths that the old graph kept apart and that lead to blocks
    // below their common dominator. A dispatcher's entries were siblings in the tree already.
    let old = plan.uses_flag().then(|| context.analyses.cfg(function).clone());
    wiring.build(function, plan.steps());
    if let Some(old) = old.as_ref().filter(|_| has_wide_junction(function, wiring)) {
        add_entry_phis(function, globals, old, context.analyses.dominators(function).1);
    }
    carriers.mend_phis(function, wiring);
    if old.is_some() {
        let uses = reload::mend_what_allows_no_phi(function, globals, context)?;
        let analyses = context.analyses.dominators(function);
        context.structurize.bridges.mend(function, uses, analyses);
    }
    reload_out_of_scope(function, globals, context);
    Ok(true)
}

/// The verifier holds a shader's annotations to be complete, if it has any.
fn is_structured(function: &Function) -> bool {
    if function.blocks().any(|block| function.merge(block).is_some()) {
        return true;
    }
    let is_straight = |block| {
        function.successors(block).len() == 0
            || function.last_inst(block).is_some_and(|last| function.op(last) == Op::Jump)
    };
    // With no branch, the reachable blocks form a line that either ends or runs into itself.
    let mut line =
        std::iter::successors(Some(function.entry()), |&at| function.successors(at).next());
    function.blocks().all(is_straight) && line.nth(function.block_bound()).is_none()
}

/// naga reads a case that shares the default's block as falling through into the next case.
fn drop_cases_of_default(function: &mut Function, block: Block) {
    let Some(switch) = function.last_inst(block).filter(|&last| function.op(last) == Op::Switch)
    else {
        return;
    };
    let default = function.successors(block).next().expect("a switch has a default");
    let cases: Vec<_> = function.switch_cases(switch).filter(|case| case.1 != default).collect();
    if cases.len() + 1 < function.successors(block).len() {
        let (selector, location) = (function.operands(switch)[0], function.location(switch));
        let shorter =
            Builder::new(function, Cursor::Before(switch)).switch(selector, default, &cases);
        function.set_location(shorter, location);
        function.remove(switch);
    }
}

/// Makes the kind of terminator follow from its targets, as it does in a plan: `jump` for one, `br`
/// for two.
fn simplify_terminator(function: &mut Function, block: Block) {
    let (count, Some(first)) =
        (function.successors(block).len(), function.successors(block).next())
    else {
        return;
    };
    let last = function.last_inst(block).expect("a block with successors has a terminator");
    if function.successors(block).all(|target| target == first) {
        if function.op(last) != Op::Jump {
            end_with_jump(function, block, first);
        }
    } else if count == 2 && function.op(last) == Op::Switch {
        let selector = function.operands(last)[0];
        let (literal, case) = function.switch_cases(last).next().expect("the switch has a case");
        let literal = Constant::splat(function.type_of(selector), literal);
        let mut build = Builder::new(function, Cursor::Before(last));
        let literal = build.constant(literal);
        let is_case = build.op(Op::IEq, Type::BOOL, &[selector, literal.into()]);
        build.branch(is_case, case, first);
        function.remove(last);
    }
}

struct FunctionHints<'a>(&'a Function);

impl Hints for FunctionHints<'_> {
    /// A phi has one source for all the edges from a block.
    fn has_moves(&self, _: Edge) -> bool {
        false
    }

    /// A call counts, as it may hide a barrier. Atomics and volatile accesses are marked only so
    /// that nothing moves them.
    fn is_convergent(&self, block: Block) -> bool {
        let function = self.0;
        function.insts(block).any(|inst| match function.op(inst) {
            Op::Call => true,
            Op::Carried => {
                function.effects(inst).contains(Effects::CONVERGENT)
                    && !matches!(
                        function.carried_opcode(inst),
                        Some(op::ATOMIC_LOAD..=op::ATOMIC_XOR)
                    )
            }
            _ => false,
        })
    }
}
