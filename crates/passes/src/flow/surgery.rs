//! The unchecked steps that the editor and the passes share.

use super::phi_index::PhiIndex;
use super::structure::ends_with;
use phiweb_ir::{Block, Builder, Cursor, Function, Inst, Instruction, Merge, Op, Type};
use smallvec::SmallVec;

/// The targets of `block`, each once.
pub(crate) fn distinct_successors(function: &Function, block: Block) -> SmallVec<[Block; 2]> {
    let mut targets: SmallVec<[Block; 2]> = function.successors(block).collect();
    targets.sort_unstable();
    targets.dedup();
    targets
}

/// The target of a block that runs no code but its jump, and heads no construct. It may define
/// constants, and hold debug information.
pub(crate) fn only_jumps_to(function: &Function, block: Block) -> Option<Block> {
    let is_free = |inst: Inst| {
        function.op(inst) == Op::Debug
            || function.op(inst).is_leaf() && function.result(inst).is_some()
    };
    let first = function.insts(block).find(|&inst| !is_free(inst))?;
    (function.op(first) == Op::Jump && function.merge(block).is_none())
        .then(|| function.successors(block).next())?
}

/// Makes `block` end with a jump to `target`. The caller sees to phis and annotations.
pub(crate) fn end_with_jump(function: &mut Function, block: Block, target: Block) {
    match function.terminator(block) {
        Some(last) => function
            .replace(last, Instruction::new(Op::Jump, Type::VOID, &[]).words(&[target.raw()])),
        None => _ = Builder::new(function, Cursor::End(block)).jump(target),
    }
}

/// Makes `block` end with a switch that has only a default: a construct that is entered once, and
/// that nested selections can break from.
pub(crate) fn end_with_wrapper(function: &mut Function, block: Block, target: Block) {
    let old = function.terminator(block);
    let mut build = Builder::new(function, old.map_or(Cursor::End(block), Cursor::Before));
    let zero = build.constant(0u32);
    build.switch(zero, target, &[]);
    old.into_iter().for_each(|old| function.remove(old));
}

/// Gives the switch of `header` a literal for its default, if it has none at all. SPIRV-Cross would turn
/// it into `do ... while (false)`, which catches a `continue` that is meant for the loop around it.
pub(crate) fn let_continues_pass(function: &mut Function, header: Block) {
    let Some(bare) = function.terminator(header) else { return };
    let (Op::Switch, &[body]) = (function.op(bare), function.words(bare)) else { return };
    let (selector, body) = (function.operands(bare)[0], Block::from_raw(body));
    Builder::new(function, Cursor::Before(bare)).switch(selector, body, &[(0, body)]);
    function.remove(bare);
}

/// Whether `block` has one target, and at most the literal that [`let_continues_pass`] adds.
pub(crate) fn is_wrapper(function: &Function, block: Block) -> bool {
    let mut targets = function.successors(block);
    match (targets.next(), targets.next()) {
        (first, None) => first.is_some(),
        (first, second) => {
            first == second && targets.next().is_none() && ends_with(function, block, Op::Switch)
        }
    }
}

/// A selection with no hints.
pub(crate) fn selection(merge_block: Block) -> Option<Merge> {
    Some(Merge::new(merge_block, None, vec![0]))
}

/// Moves `first` and all that follows it from the end of `from` to the end of `to`, and tells the
/// successors' phis.
pub(crate) fn move_tail(
    function: &mut Function,
    phis: &mut PhiIndex,
    first: Inst,
    from: Block,
    to: Block,
) {
    let mut next = Some(first);
    while let Some(inst) = next {
        next = function.next_inst(inst);
        function.place(inst, Cursor::End(to));
    }
    for target in distinct_successors(function, to) {
        phis.rename(function, target, from, to);
    }
}

/// Moves `first` and the rest of its `block` to a new block, which `block` then jumps to.
///
/// A selection's annotation goes with the branch. A loop's stays with the phis, and a loop of one
/// block gets the new one as its continue target.
pub(crate) fn split_before(
    function: &mut Function,
    phis: &mut PhiIndex,
    block: Block,
    first: Inst,
) -> Block {
    let tail = function.add_block();
    move_tail(function, phis, first, block, tail);
    let jump = Builder::new(function, Cursor::End(block)).jump(tail);
    function.set_location(jump, function.location(first));
    if let Some(merge) = function.merge(block).cloned() {
        match merge.continue_target() {
            None => {
                function.set_merge(block, None);
                function.set_merge(tail, Some(merge));
            }
            Some(target) if target == block && function.successors(tail).any(|to| to == block) => {
                set_continue_target(function, block, tail);
            }
            Some(_) => {}
        }
    }
    tail
}

pub(crate) fn set_continue_target(function: &mut Function, header: Block, target: Block) {
    let merge = function.merge(header);
    let merge = merge.map(|old| Merge::new(old.block(), Some(target), old.control().to_vec()));
    function.set_merge(header, merge);
}
