//! `copy-prop`: operands read through moves, and through `vec`s whose lanes come from one value.
//!
//! Only values are propagated: a register may change between the move and the use. Blocks are visited
//! after their dominators, so a move's own source is final by the time it is looked through.

use crate::{Context, PassError};
use phiweb_cfg::Cfg;
use phiweb_ir::meaning::Allows;
use phiweb_ir::{Function, Globals, Inst, Op, Operand, Swizzle, Use};
use smallvec::SmallVec;

/// Lanes that are split anew at each `vec` of a chain are followed this far, to stay linear.
const LONGEST_CHAIN: usize = 8;

/// Makes every operand read the value that it is a copy of, and removes the moves.
pub fn copy_prop(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    if !globals.may_optimize(function) {
        return Ok(false);
    }
    if !function.all_insts().any(|inst| matches!(function.op(inst), Op::Mov | Op::Vec)) {
        return Ok(false);
    }
    let before = function.revision();
    let cfg = context.analyses.cfg(function);
    let (mut moves, mut phis) = (Vec::new(), Vec::new());
    for block in cfg.reverse_postorder().chain(cfg.unreachable().iter().copied()) {
        let mut next = function.first_inst(block);
        while let Some(inst) = next {
            next = function.next_inst(inst);
            if function.op(inst) == Op::Phi {
                phis.push(inst);
                continue;
            }
            propagate_into(function, cfg, inst);
            if copied_by(function, cfg, inst, Swizzle::WHOLE).is_some() {
                moves.push(inst);
            }
        }
    }
    phis.into_iter().for_each(|phi| propagate_into(function, cfg, phi));
    moves.into_iter().for_each(|inst| function.remove(inst));
    Ok(function.revision() != before)
}

#[inline(always)]
fn propagate_into(function: &mut Function, cfg: &Cfg, inst: Inst) {
    let may_be_copy = |(_, read): (Use, Operand)| {
        read.value().is_some_and(|it| matches!(function.defining_op(it), Op::Mov | Op::Vec))
    };
    if function.reads(inst).any(may_be_copy) {
        read_origins(function, cfg, inst);
    }
}

#[inline(never)]
fn read_origins(function: &mut Function, cfg: &Cfg, inst: Inst) {
    let mut changes: SmallVec<[(Use, Operand); 4]> = SmallVec::new();
    for (site, read) in function.reads(inst) {
        let step = |operand: &Operand| {
            copied_by(function, cfg, Inst::defining(operand.value()?), operand.swizzle())
        };
        let origin = std::iter::successors(step(&read), step).take(LONGEST_CHAIN).last();
        changes.extend(origin.map(|origin| (site, origin)));
    }
    changes.into_iter().for_each(|(site, origin)| function.set_use(site, origin));
}

/// The lanes of one value that `swizzle` of the result of `inst` is a copy of.
#[inline]
fn copied_by(function: &Function, cfg: &Cfg, inst: Inst, swizzle: Swizzle) -> Option<Operand> {
    let op = function.op(inst);
    // In unreachable code, moves can form a cycle.
    let is_plain_copy = matches!(op, Op::Mov | Op::Vec)
        && function.result(inst).is_some()
        && function.allows(inst, Allows::REWRITE)
        && function.block_of(inst).is_some_and(|block| cfg.is_reachable(block));
    if !is_plain_copy {
        return None;
    }
    let parts = function.operands(inst);
    if let &[source] = parts {
        return source.value().map(|_| function.swizzled(source, swizzle));
    }
    let lanes_of = |&part: &Operand| {
        (0..function.type_of(part).lanes())
            .map(move |lane| (part.value(), part.swizzle().lane(lane)))
    };
    let lanes: SmallVec<[_; 4]> = parts.iter().flat_map(lanes_of).collect();
    let picked =
        (0..swizzle.count().unwrap_or(lanes.len())).map(|position| lanes[swizzle.lane(position)]);
    let value = lanes[swizzle.lane(0)].0?;
    let from_one_value = picked.clone().all(|(source, _)| source == Some(value));
    from_one_value.then(|| function.swizzled(value, Swizzle::new(picked.map(|(_, lane)| lane))))
}
