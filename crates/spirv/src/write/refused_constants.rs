//! Operands that may have any value at run time, but that the validator judges if they are constants.
//!
//! Folding and inlining make such constants, mostly in code that never runs. A copy hides them.

use super::body::Body;
use crate::grammar::op;
use crate::numbers::capability;
use phiweb_ir::numbers::{execution_mode, memory_semantics, scope};
use phiweb_ir::{Arg, Decoration, Globals, Inst, Operand};

impl Body<'_, '_> {
    /// The id of `operand`, which is number `position` of the carried `inst`.
    pub fn accepted_id(&mut self, inst: Inst, position: usize, operand: Operand) -> u32 {
        let id = self.id(operand);
        match self.function.constant(operand) {
            Some(constant) if self.is_refused(inst, position, constant.signed(0)) => {
                self.emit(op::COPY_OBJECT, constant.ty(), &[id]).id
            }
            _ => id,
        }
    }

    fn is_refused(&self, inst: Inst, position: usize, number: i64) -> bool {
        let globals = self.writer.globals;
        let is_shader = || globals.has_capability(capability::SHADER);
        match (self.function.carried_opcode(inst).unwrap_or(op::NOP), position) {
            (op::COPY_MEMORY_SIZED, 2) => number <= 0 || number % 4 != 0 && is_shader(),
            (op::SET_MESH_OUTPUTS_EXT, 0 | 1) => number as u32 > self.writer.mesh_limits[position],
            (
                op::PTR_ACCESS_CHAIN
                | op::IN_BOUNDS_PTR_ACCESS_CHAIN
                | op::UNTYPED_PTR_ACCESS_CHAIN_KHR
                | op::UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN_KHR,
                1,
            ) => number != 0 && self.steps_over_blocks(inst),
            // In a shader, scopes and semantics were constants all along.
            (opcode, _) => is_refused_ordering(opcode, position, number as u32) && !is_shader(),
        }
    }

    fn steps_over_blocks(&self, chain: Inst) -> bool {
        let (function, globals) = (self.function, self.writer.globals);
        let element = match function.carried_args(chain).next() {
            Some(Arg::Type(stated)) => Some(stated),
            _ => globals.pointer(function.type_of(function.operands(chain)[0])).map(|(_, ty)| ty),
        };
        element.and_then(|ty| ty.declaration()).is_some_and(|ty| {
            let kinds = [Decoration::BLOCK, Decoration::BUFFER_BLOCK];
            kinds.iter().any(|&kind| globals.decoration(ty, kind).is_some())
        })
    }
}

/// The least `OutputVertices` and the least `OutputPrimitivesEXT` of any entry point.
pub fn mesh_limits(globals: &Globals) -> [u32; 2] {
    [execution_mode::OUTPUT_VERTICES, execution_mode::OUTPUT_PRIMITIVES_EXT].map(|limit| {
        let stated = globals.directives().iter().filter_map(|it| match (it.opcode(), it.args()) {
            (op::EXECUTION_MODE, &[_, Arg::Word(mode), Arg::Word(most)]) if mode == limit => {
                Some(most)
            }
            _ => None,
        });
        stated.min().unwrap_or(u32::MAX)
    })
}

/// Whether `word` is no scope, or no memory semantics, that this operand of a kernel may have.
fn is_refused_ordering(opcode: u16, position: usize, word: u32) -> bool {
    use memory_semantics::*;
    const ORDERS: u32 = ACQUIRE | RELEASE | ACQUIRE_RELEASE | SEQUENTIALLY_CONSISTENT;
    const MEMORIES: u32 =
        SUBGROUP_MEMORY | WORKGROUP_MEMORY | CROSS_WORKGROUP_MEMORY | IMAGE_MEMORY;
    let is_atomic = matches!(
        opcode,
        op::ATOMIC_LOAD
            ..=op::ATOMIC_XOR
                | op::ATOMIC_FLAG_TEST_AND_SET
                | op::ATOMIC_FLAG_CLEAR
                | op::ATOMIC_F_MIN_EXT
                | op::ATOMIC_F_MAX_EXT
                | op::ATOMIC_F_ADD_EXT
    );
    let forbidden = match (opcode, position) {
        (op::CONTROL_BARRIER, 0 | 1) | (op::MEMORY_BARRIER, 0) => return word > scope::INVOCATION,
        (_, 1) if is_atomic => return word > scope::INVOCATION,
        (op::ATOMIC_LOAD, 2)
        | (op::ATOMIC_COMPARE_EXCHANGE | op::ATOMIC_COMPARE_EXCHANGE_WEAK, 3) => {
            RELEASE | ACQUIRE_RELEASE
        }
        (op::ATOMIC_STORE | op::ATOMIC_FLAG_CLEAR, 2) => ACQUIRE | ACQUIRE_RELEASE,
        (op::CONTROL_BARRIER, 2) | (op::MEMORY_BARRIER, 1) => 0,
        (_, 2) if is_atomic => 0,
        _ => return false,
    };
    (word & ORDERS).count_ones() > 1 || word & (forbidden | !(ORDERS | MEMORIES)) != 0
}
