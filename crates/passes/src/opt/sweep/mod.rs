//! The walk that the rewriting passes share. A pass only says what one instruction should become,
//! as a [`Rewrite`], and the sweep carries that out.
//!
//! Blocks are visited after their dominators, so an instruction's operands are final by the time it
//! is offered, but for a phi's sources along back edges. A chain of rewrites that enable each other
//! therefore ends in one walk, however long it is:
//!
//! | Instruction | Is offered as | Answer | The sweep |
//! |---|---|---|---|
//! | `%b = imul %a, 1` | It stands | `Same(%a)` | Removes it, and notes that `%a` stands in for `%b` |
//! | `%c = isub %b, %a` | `isub %a, %a` | `Constant(0)` | Makes it a `const`, and offers it again |
//! | `%d = iadd %x, %c` | It stands | `Same(%x)` | Removes it, and notes that `%x` stands in for `%d` |

mod rewrite;
mod stand_ins;

pub(super) use rewrite::{Rewrite, defined_by, edit, is_plain, normalized};

use phiweb_cfg::Dominators;
use phiweb_ir::{Block, Constant, Cursor, Function, Inst, Op, Operand};
use stand_ins::StandIns;

/// For one instruction and those made from it. Users' rules may go round in circles.
const MOST_REWRITES: u32 = 32;

/// Offers each reachable instruction to `rewrite`, and says whether anything changed.
pub(super) fn sweep(
    function: &mut Function,
    dominators: &Dominators,
    rewrite: impl FnMut(&mut Function, Inst) -> Option<Rewrite>,
) -> bool {
    let before = function.revision();
    let mut sweep = Sweep { function, rewrite, stand_ins: StandIns::default() };
    for &block in dominators.preorder() {
        sweep.visit_phis(block);
        sweep.visit_body(block);
    }
    sweep.stand_ins.apply_everywhere(function);
    function.revision() != before
}

struct Sweep<'a, R> {
    function: &'a mut Function,
    rewrite: R,
    stand_ins: StandIns,
}

impl<R: FnMut(&mut Function, Inst) -> Option<Rewrite>> Sweep<'_, R> {
    /// A phi that becomes something else moves down into the body, and is offered again there.
    fn visit_phis(&mut self, block: Block) {
        let Some(body) = self.first_of_body(block) else { return };
        let mut next = self.function.first_inst(block);
        while let Some(phi) = next.filter(|&inst| self.function.op(inst) == Op::Phi) {
            next = self.function.next_inst(phi);
            if self.offer(phi) && !self.function.is_removed(phi) && self.function.op(phi) != Op::Phi
            {
                self.function.place(phi, Cursor::Before(body));
            }
        }
    }

    fn visit_body(&mut self, block: Block) {
        let mut next = self.first_of_body(block);
        while let Some(inst) = next {
            next = self.function.next_inst(inst);
            self.settle(block, inst, next);
        }
    }

    fn first_of_body(&self, block: Block) -> Option<Inst> {
        self.function.insts(block).find(|&inst| self.function.op(inst) != Op::Phi)
    }

    /// Offers `original`, and all that rewrites put in its place, until none of that changes any more.
    /// `end` is the instruction that follows.
    #[inline]
    fn settle(&mut self, block: Block, original: Inst, end: Option<Inst>) {
        let (mut next, mut rewrites) = (Some(original), 0);
        while let Some(inst) = next.filter(|_| next != end && rewrites < MOST_REWRITES) {
            let previous = self.function.previous_inst(inst);
            next = self.function.next_inst(inst);
            if self.offer(inst) {
                rewrites += 1;
                if !self.function.is_removed(inst) {
                    // New instructions stand between the previous one and this, and come first.
                    next = match previous {
                        Some(previous) => self.function.next_inst(previous),
                        None => self.function.first_inst(block),
                    };
                }
            }
        }
    }

    /// Says whether `inst` was rewritten.
    #[inline]
    fn offer(&mut self, inst: Inst) -> bool {
        self.stand_ins.apply_to(self.function, inst);
        let Some(rewrite) = (self.rewrite)(self.function, inst) else { return false };
        match rewrite {
            Rewrite::Edited => {}
            Rewrite::Constant(constant) => self.make_constant(inst, constant),
            Rewrite::Same(operand) => self.give_way(inst, operand),
            Rewrite::Needless => self.function.remove(inst),
        }
        true
    }

    fn make_constant(&mut self, inst: Inst, mut constant: Constant) {
        // A `const` gives only the lanes that it writes, where the old operation may have given all.
        let mask = self.function.destination(inst).and_then(|destination| destination.mask());
        if let Some(mask) = mask.filter(|_| !self.function.op(inst).follows_mask()) {
            constant = constant.swizzled(mask.swizzle());
        }
        self.function.replace_with_constant(inst, constant);
    }

    fn give_way(&mut self, inst: Inst, operand: Operand) {
        let (Some(old), Some(new)) = (self.function.result(inst), operand.value()) else {
            // A register must still be written, or be read at this point.
            return self.function.replace_with_copy(inst, operand);
        };
        if !self.function.defining_op(new).is_leaf() {
            self.function.inherit_name(new, old);
        }
        self.stand_ins.set(self.function, old, operand);
        self.function.remove(inst);
    }
}
