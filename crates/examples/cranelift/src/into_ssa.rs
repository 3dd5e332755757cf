//! Applies a construction plan: stack slots become block parameters.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{Block, Function, InstBuilder, StackSlot, Type, Value};
use phiweb_construct::{Constructor, Definition, Plan, Variable, check};

use crate::branches::edit_branches;
use crate::slots::{Slots, instructions};
use crate::view::View;

/// Promotes each stack slot that is only loaded and stored whole. `pointer` is the target's
/// pointer type.
pub fn into_ssa(function: &mut Function, pointer: Type, constructor: &mut Constructor) {
    function.dfg.resolve_all_aliases();
    let slots = Slots::new(function);
    let plan = constructor.run(&View(function, &slots));
    debug_assert_eq!(check(&View(function, &slots), plan), Ok(()));
    apply(function, pointer, &slots, plan);
}

fn apply(function: &mut Function, pointer: Type, slots: &Slots, plan: &Plan) {
    let accesses = instructions(function).filter(|&i| slots.promoted_access(function, i).is_some());
    let accesses = Vec::from_iter(accesses);
    let (phis, entry) = (plan.phis(), function.layout.entry_block().unwrap());
    let mut parameters = vec![None; phis.bound()];
    for phi in phis.iter() {
        let ty = slots.types[StackSlot::from_u32(phis.variable(phi).raw())];
        let block = Block::from_u32(phis.block(phi).raw());
        parameters[phi.index()] = Some(function.dfg.append_block_param(block, ty));
    }
    // Cranelift has no undefined value. A load of the slot, which nothing writes any more, is one.
    let mut undefined = SecondaryMap::<StackSlot, Option<Value>>::new();
    let mut value_of = |function: &mut Function, variable: Variable, definition| match definition {
        Definition::Value(value) => Value::from_u32(value.raw()),
        Definition::Phi(phi) => parameters[phi.index()].unwrap(),
        Definition::Undefined => {
            let slot = StackSlot::from_u32(variable.raw());
            let mut top = FuncCursor::new(function).at_first_insertion_point(entry);
            *undefined[slot]
                .get_or_insert_with(|| top.ins().stack_load(pointer, slots.types[slot], slot, 0))
        }
    };
    for phi in phis.iter() {
        for (edge, source) in phis.sources(phi) {
            let argument = value_of(function, phis.variable(phi), source);
            edit_branches(function, Block::from_u32(edge.from().raw()), |calls, pool| {
                calls[edge.slot()].append_argument(argument, pool);
            });
        }
    }
    for inst in accesses {
        function.layout.remove_inst(inst);
        function.dfg.clear_results(inst);
    }
    for read in plan.reads() {
        let value = value_of(function, read.variable(), read.definition());
        function.dfg.change_to_alias(Value::from_u32(read.result().unwrap().raw()), value);
    }
    function.dfg.resolve_all_aliases();
}
