//! Images, samplers and their kin, which SPIR-V wants made in the block that uses them.

use hashbrown::HashMap;
use phiweb_ir::{Cursor, Function, Globals, Inst, Instruction, Op, StorageClass, TypeDef, Value};

/// Whether `inst` loads or makes a handle.
pub(crate) fn makes_handle(function: &Function, globals: &Globals, inst: Inst) -> bool {
    let ty = function.result_type(inst);
    matches!(function.op(inst), Op::Load | Op::Mov | Op::Carried)
        && matches!(globals.type_def(ty), Some(TypeDef::Carried(_)))
        && !globals.allows_phi(ty)
}

/// Whether running `inst` again, later, gives the same.
fn is_repeatable(function: &Function, globals: &Globals, inst: Inst) -> bool {
    let operands = function.operands(inst);
    let loads_constant = function.op(inst) == Op::Load
        && globals.pointer(function.type_of(operands[0])).map(|(class, _)| class)
            == Some(StorageClass::UNIFORM_CONSTANT);
    operands.iter().all(|operand| operand.value().is_some())
        && (loads_constant || function.effects(inst).is_empty())
}

/// Makes each handle again in every other block that uses it.
pub(crate) fn remake_handles(function: &mut Function, globals: &Globals) {
    if !function.all_insts().any(|inst| makes_handle(function, globals, inst)) {
        return;
    }
    let mut copies: HashMap<_, Value> = HashMap::new();
    let users =
        function.all_insts().filter(|&inst| !matches!(function.op(inst), Op::Phi | Op::Debug));
    // Depth first, so that a copy's own operands are made before anything that comes after it.
    let mut pending: Vec<(Inst, usize)> = users.map(|user| (user, 0)).collect();
    pending.reverse();
    while let Some((user, position)) = pending.pop() {
        let Some(operand) = function.operands(user).get(position) else { continue };
        pending.push((user, position + 1));
        let block = function.block_of(user);
        let Some(source) = operand.value().map(Inst::defining).filter(|&source| {
            makes_handle(function, globals, source)
                && function.block_of(source) != block
                && is_repeatable(function, globals, source)
        }) else {
            continue;
        };
        let copy = *copies.entry((block, source)).or_insert_with(|| {
            let copy = duplicate(function, source, Cursor::Before(user));
            pending.push((copy, 0));
            copy.value()
        });
        function.set_operand(user, position, copy);
    }
}

/// A copy of `inst` that defines its own value.
pub(crate) fn duplicate(function: &mut Function, inst: Inst, cursor: Cursor) -> Inst {
    let (operands, words) = (function.operands(inst).to_vec(), function.words(inst).to_vec());
    let contents = Instruction::new(function.op(inst), function.result_type(inst), &operands);
    let copy = function.insert(cursor, contents.words(&words).flags(function.flags(inst)));
    function.set_location(copy, function.location(inst));
    let decorations = function.decorations(inst).to_vec();
    if !decorations.is_empty() {
        *function.decorations_mut(copy) = decorations;
    }
    copy
}
