//! Which values may pass through a new phi. The type says much, but marks, origin and uses count too.

use crate::constant_operands::may_need_constant;
use phiweb_ir::meaning::Allows;
use phiweb_ir::numbers::{capability, op};
use phiweb_ir::{Function, Globals, Inst, Op, StorageClass, Type, TypeDef, Value};

/// No more pointers than this are followed, towards the variable or away from it.
const MOST_POINTERS: usize = 64;

/// Whether the uses of `value` may read it through a new phi or select.
#[inline]
pub(crate) fn may_pass_through_phi(function: &Function, globals: &Globals, value: Value) -> bool {
    let inst = Inst::defining(value);
    let ty = function.result_type(inst);
    let must_stay_constant = || {
        matches!(function.op(inst), Op::Const | Op::Global)
            && function
                .uses(value)
                .any(|(user, site)| may_need_constant(function, globals, user, site))
    };
    globals.allows_phi(ty)
        // Only a shader ties a rounded conversion to its store.
        && (function.allows(inst, Allows::PHI) || globals.has_capability(capability::KERNEL))
        && !must_stay_constant()
        && (!is_logical_pointer(globals, ty) || may_be_variable_pointer(function, globals, value))
}

fn is_logical_pointer(globals: &Globals, ty: Type) -> bool {
    globals.pointer(ty).is_some_and(|(class, _)| {
        class != StorageClass::PHYSICAL_STORAGE_BUFFER
            && !globals.has_capability(capability::ADDRESSES)
            && !globals.resources_are_values()
    })
}

/// A logical pointer that has been through a phi is a *variable pointer*, and so is each that is
/// derived from it. It must not point into a matrix, nor be asked for an array's length.
fn may_be_variable_pointer(function: &Function, globals: &Globals, pointer: Value) -> bool {
    is_outside_matrices(function, globals, pointer) && is_only_accessed(function, pointer)
}

fn is_outside_matrices(function: &Function, globals: &Globals, mut pointer: Value) -> bool {
    for _ in 0..MOST_POINTERS {
        let inst = Inst::defining(pointer);
        let (base, indices) = match (function.op(inst), function.operands(inst)) {
            (Op::AccessChain | Op::Mov, [base, indices @ ..]) => (*base, indices),
            // These are variable pointers already, or whole variables.
            (Op::Phi | Op::Select | Op::Load | Op::Call | Op::Global | Op::Undef, _) => {
                return true;
            }
            _ => return false,
        };
        let mut whole = globals.pointer(function.type_of(base)).map(|(_, pointee)| pointee);
        for &index in indices {
            if whole.is_none_or(|ty| matches!(globals.type_def(ty), Some(TypeDef::Matrix(..)))) {
                return false;
            }
            let member = function.constant(index).map_or(0, |index| index.lanes()[0]);
            whole = whole.and_then(|ty| globals.part_type(ty, member));
        }
        let Some(base) = base.value() else { return true };
        pointer = base;
    }
    false
}

fn is_only_accessed(function: &Function, pointer: Value) -> bool {
    let mut pending = vec![pointer];
    for _ in 0..MOST_POINTERS {
        let Some(pointer) = pending.pop() else { return true };
        for (user, _) in function.uses(pointer) {
            match (function.op(user), function.carried_opcode(user)) {
                (Op::AccessChain | Op::Mov, _) | (_, Some(op::PTR_ACCESS_CHAIN)) => {
                    pending.extend(function.result(user));
                }
                (Op::Load | Op::Store | Op::CopyMemory | Op::Debug, _) => {}
                (Op::Phi | Op::Select | Op::Return, _) => {}
                (_, Some(op::ATOMIC_LOAD..=op::ATOMIC_XOR)) => {}
                _ => return false,
            }
        }
    }
    false
}
