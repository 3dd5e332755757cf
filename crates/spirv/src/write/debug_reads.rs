//! Debug instructions that name some lanes of a value.
//!
//! The lanes need an instruction of their own, and debug information must not add code. So such a debug
//! instruction waits for the end of the function, and is written only if the code has taken those lanes.

use super::body::Body;
use super::operands::{Nature, Written};
use phiweb_ir::{Inst, Swizzle};

/// A debug instruction, where it belongs, and what it reads.
pub struct DebugRead {
    inst: Inst,
    position: usize,
    source: Written,
    swizzle: Swizzle,
}

impl Body<'_, '_> {
    /// Returns whether the debug instruction `inst` must wait.
    pub fn postpone_debug(&mut self, inst: Inst) -> bool {
        let function = self.function;
        let [first, indices @ ..] = function.operands(inst) else { return false };
        let Some(value) = first.value() else { return false };
        let (source, swizzle) = (self.scratch.values[Inst::defining(value)], first.swizzle());
        let waits = matches!(source.nature, Nature::Computed | Nature::Variable)
            && !swizzle.is_whole()
            && !swizzle.is_identity(function.type_of(value).lanes())
            && indices.iter().all(|&index| function.constant(index).is_some());
        if waits {
            let position = self.position();
            self.scratch.debug_reads.push(DebugRead { inst, position, source, swizzle });
        }
        waits
    }

    pub fn write_postponed_debug(&mut self) {
        for DebugRead { inst, position, source, swizzle } in
            std::mem::take(&mut self.scratch.debug_reads)
        {
            if self.written_swizzle(source, swizzle).is_some_and(|it| it.home as usize <= position)
            {
                self.at(position, |body| body.carried(inst));
            }
        }
    }
}
