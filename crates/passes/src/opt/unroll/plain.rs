//! The loops that spirv-opt unrolls. Copies of the others would mostly repeat their control flow.

use super::has_hint;
use crate::opt::sweep::defined_by;
use hashbrown::HashSet;
use phiweb_cfg::{Cfg, Loop, Loops};
use phiweb_ir::{Block, Function, Inst, Op, Operand};

/// The headers of the hinted loops that have no loop inside, one test that goes straight to their
/// merge block, one way to their continue target, and a counter that steps by a constant.
pub(super) fn headers(function: &Function, cfg: &Cfg, loops: &Loops) -> HashSet<Block> {
    let outer: HashSet<Loop> = loops.iter().filter_map(|id| loops.parent(id)).collect();
    let innermost = loops.iter().filter(|id| !outer.contains(id));
    let plain = innermost.filter(|&id| is_plain(function, cfg, loops, id).is_some());
    plain.map(|id| loops.header(id)).collect()
}

fn is_plain(function: &Function, cfg: &Cfg, loops: &Loops, id: Loop) -> Option<()> {
    let header = Some(loops.header(id)).filter(|&header| has_hint(function, header))?;
    let step = function.merge(header)?.continue_target()?;
    let leaves = |&&block: &&Block| cfg.successors(block).iter().any(|&to| !loops.contains(id, to));
    let mut tests = loops.blocks(id).iter().filter(leaves);
    let (Some(&test), None) = (tests.next(), tests.next()) else { return None };
    let condition = function.operands(function.terminator(test)?).first()?.value()?;
    let counts = |&operand: &Operand| is_counter(function, header, operand);
    let has_one_way_on = step == header || cfg.predecessors(step).len() == 1;
    let ends_it = cfg.successors(test).contains(&function.merge(header)?.block());
    (has_one_way_on && ends_it && function.operands(Inst::defining(condition)).iter().any(counts))
        .then_some(())
}

fn is_counter(function: &Function, header: Block, counter: Operand) -> bool {
    let is_step = |&next: &Operand| {
        let sum = [Op::IAdd, Op::ISub].into_iter().find_map(|op| defined_by(function, next, op));
        sum.is_some_and(|sum| {
            let terms = function.operands(sum);
            terms.contains(&counter) && terms.iter().any(|&term| function.constant(term).is_some())
        })
    };
    defined_by(function, counter, Op::Phi).is_some_and(|phi| {
        function.block_of(phi) == Some(header) && function.operands(phi).iter().any(is_step)
    })
}
