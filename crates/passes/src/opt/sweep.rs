//! The walk that the rewriting passes share: every reachable instruction once, definitions before uses.
//!
//! An instruction's operands are final by the time it is looked at, but for a phi's sources along
//! back edges. So a chain of rewrites that enable each other ends in one walk, however long it is.

use phiweb_cfg::Dominators;
use phiweb_ir::meaning::Allows;
use phiweb_ir::{
    Block, Constant, Cursor, Function, Inst, Instruction, Op, Operand, Swizzle, Value,
};

/// Rewrites allowed for one instruction and those made from it. Users' rules may go round in circles.
const FUEL: u32 = 32;

/// What became of an instruction.
#[derive(Clone, Copy, Debug)]
pub(super) enum Rewrite {
    /// It was edited in place, perhaps with new instructions before it. All are looked at again.
    Edited,
    /// It gives this constant.
    Constant(Constant),
    /// It gives the same as this operand, which is available where it stands.
    Same(Operand),
    /// It does nothing.
    Needless,
}

/// Whether an instruction means no more than its operation says, so that a pass may look through it.
#[inline]
pub(super) fn is_plain(function: &Function, inst: Inst) -> bool {
    function.allows(inst, Allows::REWRITE)
}

/// The plain instruction that defines what `operand` reads, if it is an `op`.
#[inline]
pub(super) fn defined_by(function: &Function, operand: Operand, op: Op) -> Option<Inst> {
    let inst = Inst::defining(operand.value()?);
    (function.op(inst) == op && is_plain(function, inst)).then_some(inst)
}

/// Gives `inst` another operation. Its destination and flags stay.
pub(super) fn edit(
    function: &mut Function,
    inst: Inst,
    op: Op,
    operands: &[Operand],
    words: &[u32],
) -> Rewrite {
    let (mut ty, destination) = (function.result_type(inst), function.destination(inst));
    if let Some(mask) = destination.and_then(|to| to.mask()).filter(|_| op.follows_mask()) {
        ty = ty.with_lanes(mask.lanes().len());
    }
    let instruction = Instruction::new(op, ty, operands).words(words);
    function.replace(inst, instruction.writing(destination).flags(function.flags(inst)));
    Rewrite::Edited
}

/// Without a swizzle that changes nothing, so that equal operands look equal.
#[inline]
pub(super) fn normalized(function: &Function, operand: Operand) -> Operand {
    function.swizzled(operand.with_swizzle(Swizzle::WHOLE), operand.swizzle())
}

/// Offers each reachable instruction to `rewrite`, and says whether anything changed.
pub(super) fn sweep(
    function: &mut Function,
    dominators: &Dominators,
    mut rewrite: impl FnMut(&mut Function, Inst) -> Option<Rewrite>,
) -> bool {
    let revision = function.revision();
    let mut replacements = Replacements::default();
    for &block in dominators.preorder() {
        sweep_block(function, block, &mut replacements, &mut rewrite);
    }
    if !replacements.0.is_empty() {
        function.rewrite_all_uses(|value| replacements.get(value));
    }
    function.revision() != revision
}

fn sweep_block(
    function: &mut Function,
    block: Block,
    replacements: &mut Replacements,
    rewrite: &mut impl FnMut(&mut Function, Inst) -> Option<Rewrite>,
) {
    let Some(body) = function.insts(block).find(|&inst| function.op(inst) != Op::Phi) else {
        return;
    };
    let mut next = function.first_inst(block);
    while let Some(first) = next {
        let was_phi = function.op(first) == Op::Phi;
        let after = function.next_inst(first);
        let (mut current, mut fuel) = (Some(first), FUEL);
        next = after;
        while let Some(inst) = current.filter(|_| current != after) {
            replacements.apply(function, inst);
            let previous = function.previous_inst(inst);
            current = function.next_inst(inst);
            let Some(found) = (fuel > 0).then(|| rewrite(function, inst)).flatten() else {
                continue;
            };
            fuel -= 1;
            if !carry_out(function, inst, found, replacements) {
                continue;
            }
            if was_phi && function.op(inst) != Op::Phi {
                function.place(inst, Cursor::Before(body));
                next = if after == Some(body) { Some(inst) } else { after };
                break;
            }
            current = previous.map_or(function.first_inst(block), |inst| function.next_inst(inst));
        }
    }
}

/// Says whether the instruction is still there and worth another look.
fn carry_out(
    function: &mut Function,
    inst: Inst,
    rewrite: Rewrite,
    replacements: &mut Replacements,
) -> bool {
    match rewrite {
        Rewrite::Edited => {}
        Rewrite::Constant(constant) => {
            let mask = function.destination(inst).and_then(|destination| destination.mask());
            let picks = mask.filter(|_| !function.op(inst).follows_mask());
            let written = picks.map_or(constant, |mask| constant.swizzled(mask.swizzle()));
            function.replace_with_constant(inst, written);
        }
        Rewrite::Same(operand) => match (function.result(inst), operand.value()) {
            (Some(old), Some(new)) => {
                if !function.defining_op(new).is_leaf() {
                    function.inherit_name(new, old);
                }
                replacements.set(function, old, operand);
                function.remove(inst);
                return false;
            }
            _ => function.replace_with_copy(inst, operand),
        },
        Rewrite::Needless => {
            function.remove(inst);
            return false;
        }
    }
    true
}

/// By removed value, what stands for it. Empty until there is one.
#[derive(Default)]
struct Replacements(Vec<Option<Operand>>);

impl Replacements {
    #[inline]
    fn get(&self, value: Value) -> Option<Operand> {
        *self.0.get(value.index())?
    }

    fn set(&mut self, function: &Function, old: Value, new: Operand) {
        let newer = new.value().and_then(|value| self.get(value));
        let new = newer.map_or(new, |newer| function.swizzled(newer, new.swizzle()));
        if self.0.len() <= old.index() {
            self.0.resize(function.inst_bound(), None);
        }
        self.0[old.index()] = Some(new);
    }

    /// Leaves the operands normalized. Array indices wait for the end of the sweep, as no rewrite
    /// looks into them.
    #[inline]
    fn apply(&self, function: &mut Function, inst: Inst) {
        for position in 0..function.operands(inst).len() {
            let old = function.operands(inst)[position];
            let new = match old.value().and_then(|value| self.get(value)) {
                Some(new) => function.swizzled(new, old.swizzle()),
                None => normalized(function, old),
            };
            if new != old {
                function.set_operand(inst, position, new);
            }
        }
    }
}
