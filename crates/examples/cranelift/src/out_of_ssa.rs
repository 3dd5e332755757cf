//! Applies a destruction plan: block parameters become stack slots, one for each register.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{
    Block, BlockCall, Function, InstBuilder, StackSlot, StackSlotData, StackSlotKind, Type, Value,
};
use phiweb_destruct::{Destructor, Edge, Place, Plan, Register, Scope, Source, check};

use crate::branches::edit_branches;
use crate::slots::instructions;
use crate::view::{View, value_id};

/// Removes every block parameter but the function's own. `pointer` is the target's pointer type.
///
/// A function with a `try_call` is refused: Cranelift passes its results only as block parameters.
pub fn out_of_ssa(
    function: &mut Function,
    pointer: Type,
    destructor: &mut Destructor,
) -> Result<(), Box<dyn std::error::Error>> {
    let may_throw = |&inst: &_| function.dfg.insts[inst].exception_table().is_some();
    if let Some(inst) = instructions(function).find(may_throw) {
        return Err(format!("{inst} is a try_call, which needs block parameters").into());
    }
    function.dfg.resolve_all_aliases();
    let view = View(function, &());
    let plan = destructor.plan(&view, &view, Scope::PhiWebs)?;
    debug_assert_eq!(check(&view, &view, plan), Ok(()));
    apply(function, pointer, plan);
    Ok(())
}

fn apply(function: &mut Function, pointer: Type, plan: &Plan) {
    let homes = Vec::from_iter(plan.registers().map(|register| -> (StackSlot, Type) {
        let ty = function.dfg.value_type(Value::from_u32(plan.representative(register).raw()));
        let align = ty.bytes().ilog2() as u8;
        let data = StackSlotData::new(StackSlotKind::ExplicitSlot, ty.bytes(), align);
        (function.create_sized_stack_slot(data), ty)
    }));
    let load = |at: &mut FuncCursor, register: Register| {
        let (slot, ty) = homes[register.index()];
        at.ins().stack_load(pointer, ty, slot, 0)
    };
    let store = |at: &mut FuncCursor, register: Register, value: Value| {
        at.ins().stack_store(pointer, value, homes[register.index()].0, 0);
    };
    let store_all = |at: &mut FuncCursor, values: Vec<Value>| {
        for value in values {
            plan.register(value_id(&value)).inspect(|&register| store(at, register, value));
        }
    };

    let (entry, mut at) = (function.layout.entry_block().unwrap(), FuncCursor::new(function));
    while let Some(block) = at.next_block() {
        if block != entry {
            at.func.dfg.detach_block_params(block);
        }
        let mut defined = at.func.dfg.block_params(block).to_vec();
        while let Some(inst) = at.next_inst() {
            store_all(&mut at, defined);
            for index in 0..at.func.dfg.inst_args(inst).len() {
                if let Some(register) = plan.register(value_id(&at.func.dfg.inst_args(inst)[index]))
                {
                    at.func.dfg.inst_args_mut(inst)[index] = load(&mut at, register);
                }
            }
            defined = at.func.dfg.inst_results(inst).to_vec();
        }
        edit_branches(at.func, block, |calls, pool| calls.iter_mut().for_each(|c| c.clear(pool)));
    }
    for (place, moves) in plan.sequences() {
        match place {
            Place::Arrival => unreachable!("the entry has no phis"),
            Place::Start(block) => at.goto_first_inst(Block::from_u32(block.raw())),
            Place::End(block) => at.goto_last_inst(Block::from_u32(block.raw())),
            Place::Edge(edge) => split(&mut at, edge),
        }
        for step in moves {
            let Source::Location(source) = step.source else { unreachable!("none is reported") };
            let value = load(&mut at, source);
            store(&mut at, step.destination, value);
        }
    }
}

/// Puts a block on `edge`, and leaves the cursor at its jump.
fn split(at: &mut FuncCursor, edge: Edge) {
    let middle = at.func.dfg.make_block();
    let target = edit_branches(at.func, Block::from_u32(edge.from().raw()), |calls, pool| {
        std::mem::replace(&mut calls[edge.slot()], BlockCall::new(middle, [], pool)).block(pool)
    });
    at.func.layout.append_block(middle);
    at.goto_bottom(middle);
    let jump = at.ins().jump(target, &[]);
    at.goto_inst(jump);
}
