//! `share-reads`, `sink-stores`, `dead-stores` and `join-steps`.

use crate::structured;
use crate::support::{checked, run};
use phiweb_ir::{Builder, Cursor, GlobalDef, Instruction, Module, Op, StorageClass, Type, TypeDef};
use phiweb_passes::opt::{dead_cf, dead_stores, join_steps, share_reads, sink_stores};
use phiweb_testkit::{Check, Features};

#[test]
fn share_reads_preserves_behaviour() {
    Check::new(Features::all()).changes_at_least(0.03).function_pass(checked(share_reads));
}

/// Makes every block that jumps write its own number to one output first.
fn store_everywhere(module: &mut Module) {
    let (globals, functions) = module.parts_mut();
    let ty = globals.add_type(TypeDef::Pointer(StorageClass::OUTPUT, Type::U32));
    let output = globals.add(GlobalDef::Variable(ty, None));
    for function in functions {
        let start = Cursor::Start(function.entry());
        let pointer = Builder::new(function, start).global(output, ty).into();
        for block in function.blocks().collect::<Vec<_>>() {
            if function.successors(block).len() == 1 {
                let mut build = Builder::new(function, Cursor::BeforeTerminator(block));
                let operands = [pointer, build.constant(block.raw()).into()];
                build.insert(Instruction::new(Op::Store, Type::VOID, &operands));
            }
        }
    }
}

#[test]
fn sink_stores_preserves_behaviour() {
    Check::new(Features::all())
        .cases(128)
        .prepare(store_everywhere)
        .changes_at_least(0.1)
        .function_pass(checked(sink_stores));
}

#[test]
fn join_steps_keeps_control_flow_structured() {
    Check::new(structured::features())
        .prepare(|module| run(module, dead_cf))
        .changes_at_least(0.02)
        .ensure(structured::holds)
        .function_pass(checked(join_steps));
}

#[test]
fn dead_stores_preserves_behaviour() {
    Check::new(Features::all())
        .cases(128)
        .changes_at_least(0.03)
        .function_pass(checked(dead_stores));
}
