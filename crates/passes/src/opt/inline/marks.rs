//! What the marks of a callee, its parameters and a call say about inlining.

use crate::opt::memory::{Place, Root};
use crate::pointers::PointerUses;
use phiweb_ir::meaning::{Allows, Role};
use phiweb_ir::numbers::{decoration, op};
use phiweb_ir::{Decoration, Function, Globals, Inst, Op, Operand, StorageClass};

/// Whether some call of `callee` may be inlined.
pub(super) fn allow_callee(callee: &Function, globals: &Globals) -> bool {
    let is_passed_on = |mark: &Decoration| {
        Role::of(mark) == Role::Sharing || Role::of(mark).allows().contains(Allows::INLINE)
    };
    // Each call allocates or initializes these afresh, which a copy in the caller would not.
    let needs_own_frame = |inst: Inst| match callee.carried_opcode(inst) {
        Some(op::UNTYPED_VARIABLE_KHR) => !callee.operands(inst).is_empty(),
        Some(op::VARIABLE_LENGTH_ARRAY_INTEL | op::UNTYPED_VARIABLE_LENGTH_ARRAY_INTEL) => true,
        _ => false,
    };
    globals.allows(callee.global(), Allows::INLINE)
        && callee.parameters().iter().flat_map(|&it| callee.decorations(it)).all(is_passed_on)
        && !callee.all_insts().any(needs_own_frame)
}

/// Whether nothing is lost that `call` says, or that a parameter says of its argument.
pub(super) fn allow_call(
    caller: &Function,
    globals: &Globals,
    call: Inst,
    callee: &Function,
) -> bool {
    let mut pairs = callee.parameters().iter().zip(caller.operands(call));
    caller.allows(call, Allows::INLINE)
        && pairs.all(|(&parameter, &argument)| {
            let marks = callee.decorations(parameter).iter();
            let mut shared = marks.filter(|mark| Role::of(mark) == Role::Sharing);
            shared.all(|mark| holds_for(caller, globals, argument, mark.kind()))
        })
}

/// Whether the caller already treats `argument` as the decoration `kind` asks.
fn holds_for(caller: &Function, globals: &Globals, argument: Operand, kind: u32) -> bool {
    let has_it =
        |marks: &[Decoration]| marks.iter().any(|it| it.kind() == kind && it.member().is_none());
    let class = globals.pointer(caller.type_of(argument)).map(|(class, _)| class);
    // A buffer's address may alias any other unless something says that it does not.
    kind == decoration::ALIASED && class == Some(StorageClass::PHYSICAL_STORAGE_BUFFER)
        || argument.value().is_some_and(|value| has_it(caller.decorations(value)))
        || Place::of(caller, argument).is_some_and(|place| match place.root {
            Root::Local(variable) => has_it(caller.decorations(variable)),
            Root::Global(variable) => has_it(globals.decorations(variable)),
        })
}

/// Whether `variable` holds its constant initializer for good, so that once serves every call.
pub(super) fn keeps_initializer(function: &Function, globals: &Globals, variable: Inst) -> bool {
    let is_constant = |it: &Operand| {
        it.value().is_some_and(|it| matches!(function.defining_op(it), Op::Const | Op::Global))
    };
    let is_only_read = || {
        let uses = PointerUses::of(function, globals, variable.value());
        uses.escapes.is_empty() && uses.only_reads(function)
    };
    function.operands(variable).first().is_some_and(is_constant)
        && (function.decorations(variable).iter().any(forbids_stores) || is_only_read())
}

pub(super) fn forbids_stores(mark: &Decoration) -> bool {
    matches!(mark.kind(), decoration::NON_WRITABLE | decoration::CONSTANT)
}
