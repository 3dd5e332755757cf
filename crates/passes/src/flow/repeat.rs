//! Computes a value a second time, at a place that the original dominates or once dominated.
//!
//! The copy gives the same value. Its operands dominated the original, so on the way from there none
//! of them has been computed again.

use phiweb_ir::numbers::op;
use phiweb_ir::{
    Builder, Cursor, Effects, Function, Globals, Inst, Instruction, Op, Operand, StorageClass,
};

/// Whether the result of `inst` depends on nothing but its operands.
pub(super) fn is_repeatable(function: &Function, globals: &Globals, inst: Inst) -> bool {
    let is_read_only = |pointer: &Operand| {
        use StorageClass as Class;
        let class = globals.pointer(function.type_of(*pointer)).map(|(class, _)| class);
        matches!(class, Some(Class::UNIFORM_CONSTANT | Class::PUSH_CONSTANT | Class::INPUT))
    };
    let effects = globals.effects(function, inst) - Effects::MAY_TRAP;
    match (function.op(inst), function.carried_opcode(inst)) {
        (Op::Phi | Op::Variable, _) => false,
        (Op::Load, _) => effects == Effects::READS && is_read_only(&function.operands(inst)[0]),
        // Through an untyped pointer. Only bound resources hold handles.
        (_, Some(op::LOAD)) => !function.result_type(inst).is_numeric(),
        _ => effects.is_empty(),
    }
}

/// Inserts a copy of `original`, which [is repeatable](is_repeatable).
pub(super) fn repeat(function: &mut Function, original: Inst, at: Cursor) -> Inst {
    let ty = function.result_type(original);
    let (mut operands, words) =
        (function.operands(original).to_vec(), function.words(original).to_vec());
    // A register may have been written since.
    for operand in operands.iter_mut().filter(|operand| operand.register().is_some()) {
        *operand = Builder::new(function, Cursor::Before(original)).mov(*operand).into();
    }
    let contents = Instruction::new(function.op(original), ty, &operands);
    let copy = function.insert(at, contents.words(&words).flags(function.flags(original)));
    function.set_location(copy, function.location(original));
    function.inherit_name(copy, original);
    if let decorations @ [_, ..] = function.decorations(original) {
        *function.decorations_mut(copy) = decorations.to_vec();
    }
    copy
}
