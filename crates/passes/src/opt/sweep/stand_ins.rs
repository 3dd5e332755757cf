//! What is read in place of the values that a sweep has removed.
//!
//! Each reader is mended when the sweep gets to it, which spares the upkeep of use lists.

use super::normalized;
use phiweb_core::tables::IndexVec;
use phiweb_ir::{Function, Inst, Operand, Value};

/// Empty until a value is removed.
#[derive(Default)]
pub(super) struct StandIns(IndexVec<Value, Option<Operand>>);

impl StandIns {
    #[inline]
    fn get(&self, value: Value) -> Option<Operand> {
        *self.0.get(value)?
    }

    /// What to read for `operand`, normalized.
    #[inline]
    fn resolve(&self, function: &Function, operand: Operand) -> Operand {
        match operand.value().and_then(|value| self.get(value)) {
            Some(stand_in) => function.swizzled(stand_in, operand.swizzle()),
            None => normalized(function, operand),
        }
    }

    pub fn set(&mut self, function: &Function, removed: Value, stand_in: Operand) {
        if self.0.len() <= removed.index() {
            self.0.resize(function.inst_bound(), None);
        }
        self.0[removed] = Some(self.resolve(function, stand_in));
    }

    /// Mends the operands of `inst`, but not the array indices in them, as no rewrite looks at those.
    #[inline(always)]
    pub fn apply_to(&self, function: &mut Function, inst: Inst) {
        let is_final = |operand: &Operand| match operand.value() {
            Some(value) if self.get(value).is_some() => false,
            _ => normalized(function, *operand) == *operand,
        };
        if !function.operands(inst).iter().all(is_final) {
            self.mend(function, inst);
        }
    }

    #[inline(never)]
    fn mend(&self, function: &mut Function, inst: Inst) {
        for position in 0..function.operands(inst).len() {
            let old = function.operands(inst)[position];
            let new = self.resolve(function, old);
            if new != old {
                function.set_operand(inst, position, new);
            }
        }
    }

    /// Mends what is left: array indices, sources along back edges, and unreachable code.
    pub fn apply_everywhere(self, function: &mut Function) {
        if !self.0.is_empty() {
            function.rewrite_all_uses(|value| self.get(value));
        }
    }
}
