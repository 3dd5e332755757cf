//! Gets a function ready for planning: simplifies its terminators, and finds its convergent blocks.

use crate::flow::surgery::end_with_jump;
use phiweb_core::Edge;
use phiweb_core::tables::{IndexVec, refill};
use phiweb_ir::numbers::op;
use phiweb_ir::{Block, Builder, Constant, Cursor, Effects, Function, Inst, Op, Type};
use phiweb_structure::Hints;

#[derive(Debug, Default)]
pub(super) struct FunctionHints {
    is_convergent: IndexVec<Block, bool>,
}

impl Hints for FunctionHints {
    /// A phi has one source for all the edges from a block.
    fn has_moves(&self, _: Edge) -> bool {
        false
    }

    fn is_convergent(&self, block: Block) -> bool {
        self.is_convergent[block]
    }
}

pub(super) fn prepare(function: &mut Function, hints: &mut FunctionHints) {
    refill(&mut hints.is_convergent, function.block_bound(), false);
    // In the order of memory, as the function may not be in the processor's cache yet.
    for inst in (0..function.inst_bound()).map(Inst::new) {
        match (function.op(inst), function.block_of(inst)) {
            (Op::Branch | Op::Switch, Some(block)) => {
                drop_cases_of_default(function, block);
                simplify_terminator(function, block);
            }
            // It may hide a barrier.
            (Op::Call, Some(block)) => hints.is_convergent[block] = true,
            (Op::Carried, Some(block)) => {
                hints.is_convergent[block] |= is_convergent(function, inst)
            }
            _ => {}
        }
    }
}

/// Atomics and volatile accesses are marked only so that nothing moves them.
fn is_convergent(function: &Function, carried: Inst) -> bool {
    function.effects(carried).contains(Effects::CONVERGENT)
        && !matches!(function.carried_opcode(carried), Some(op::ATOMIC_LOAD..=op::ATOMIC_XOR))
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
    let count = function.successors(block).len();
    let first = function.successors(block).next().expect("a branch or a switch has a target");
    let last = function.last_inst(block).expect("it ends the block");
    if function.successors(block).all(|target| target == first) {
        end_with_jump(function, block, first);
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
