//! Which loops end, provided that those inside them do.
//!
//! A counted loop does in any program. A shader has to end, and drivers compile it on that
//! assumption, so there every loop counts but one that may be waiting for another invocation.

use crate::opt::cse::SAMPLING;
use crate::opt::memory::{Place, Sharing};
use crate::opt::sweep::defined_by;
use phiweb_cfg::{Cfg, Dominators, Loop, Loops};
use phiweb_ir::numbers::capability;
use phiweb_ir::{Block, Constant, Effects, Function, Globals, Inst, Op, Operand, Type, eval};

/// By loop. Those that are not `wanted` get false.
pub(super) fn find(
    function: &Function,
    globals: &Globals,
    cfg: &Cfg,
    dominators: &Dominators,
    loops: &Loops,
    is_wanted: impl Fn(Loop) -> bool,
) -> Vec<bool> {
    let count = loops.iter().len();
    let (mut ends, mut may_wait) = (vec![false; count], vec![false; count]);
    for &block in cfg.preorder() {
        let Some(id) = loops.innermost(block).filter(|&id| is_wanted(id)) else { continue };
        ends[id.index()] |= is_counted_by(function, cfg, dominators, loops, id, block).is_some();
        may_wait[id.index()] |= function.insts(block).any(|it| sees_others(function, globals, it));
    }
    let is_shader = globals.has_capability(capability::SHADER);
    for id in loops.iter().rev() {
        if let Some(outer) = loops.parent(id) {
            may_wait[outer.index()] |= may_wait[id.index()];
        }
        ends[id.index()] |= is_shader && is_wanted(id) && !may_wait[id.index()];
        ends[id.index()] &= !loops.is_irreducible(id);
    }
    ends
}

/// Whether `inst` may read what another invocation writes meanwhile. To do so in a buffer that is not
/// coherent would be a data race.
pub(super) fn sees_others(function: &Function, globals: &Globals, inst: Inst) -> bool {
    if function.op(inst) == Op::Load {
        let place = Place::of(function, function.operands(inst)[0]);
        return place.is_none_or(|it| {
            matches!(it.root.sharing(globals), Sharing::Group | Sharing::Coherent)
        });
    }
    function.effects(inst).contains(Effects::READS)
        && !function.carried_opcode(inst).is_some_and(|opcode| SAMPLING.contains(&opcode))
}

/// Whether every trip passes the branch of `block`, and that leaves at some value of a counter with
/// an odd step. Such a counter wraps round through every value of its type.
fn is_counted_by(
    function: &Function,
    cfg: &Cfg,
    dominators: &Dominators,
    loops: &Loops,
    id: Loop,
    block: Block,
) -> Option<()> {
    let branch = function.terminator(block).filter(|&last| function.op(last) == Op::Branch)?;
    let leaves_on = cfg.successors(block).iter().position(|&to| !loops.contains(id, to))? == 0;
    let &[first, second] = cfg.predecessors(loops.header(id)) else { return None };
    let latch = [first.from(), second.from()].into_iter().find(|&it| loops.contains(id, it))?;
    let test = Inst::defining(function.operands(branch)[0].whole_value()?);
    let &[left, right] = function.operands(test) else { return None };

    let counts = |it| is_counter(function, loops.header(id), latch, it).is_some();
    let bound = [(left, right), (right, left)].into_iter().find(|&(it, _)| counts(it))?.1;
    let home = function.block_of(Inst::defining(bound.value()?))?;
    let is_comparison = (Op::IEq as u8..=Op::UGe as u8).contains(&(function.op(test) as u8));
    // An unknown bound can only be met. A constant one may be passed too, unless it is the last number.
    let (at, offsets) = match function.constant(bound) {
        Some(constant) => (constant.lanes()[0], &[0, 1, -1][..]),
        None if function.defining_op(bound.value()?).is_leaf() || !loops.contains(id, home) => {
            (0, &[0][..])
        }
        None => return None,
    };
    let leaves = |&offset: &i64| {
        let operands = [left, right].map(|side| {
            let bits = if side == bound { at } else { at.wrapping_add_signed(offset) };
            Constant::splat(function.type_of(side), bits)
        });
        eval::constant(function.op(test), Type::BOOL, &operands) == Some(leaves_on.into())
    };
    (is_comparison && dominators.dominates(block, latch) && offsets.iter().any(leaves))
        .then_some(())
}

/// Whether `operand` is a phi of `header` that each trip changes by an odd constant, or is its next value.
fn is_counter(function: &Function, header: Block, latch: Block, operand: Operand) -> Option<()> {
    let stepped = |next: Operand| {
        let step =
            [Op::IAdd, Op::ISub].into_iter().find_map(|op| defined_by(function, next, op))?;
        let &[left, right] = function.operands(step) else { return None };
        let is_odd = |it| function.constant(it).is_some_and(|it| it.lanes()[0] % 2 == 1);
        let commutes = function.op(step).is_commutative();
        if is_odd(right) { Some(left) } else { (commutes && is_odd(left)).then_some(right) }
    };
    let counter = stepped(operand).unwrap_or(operand);
    let phi = defined_by(function, counter, Op::Phi)
        .filter(|&it| function.block_of(it) == Some(header))?;
    let (_, next) = function.phi_sources(phi).find(|&(from, _)| from == latch)?;
    let is_scalar = |it: Operand| it.value().is_some_and(|it| function.type_of(it).lanes() == 1);
    ([operand, counter, next].into_iter().all(is_scalar) && stepped(next)? == counter).then_some(())
}
