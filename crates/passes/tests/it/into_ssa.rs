//! The passes that build SSA, with every plan judged by its checker.

use crate::support::{checked, has_inst, run};
use phiweb_cfg::{Cfg, Loops};
use phiweb_ir::{Function, Inst, Module, Op};
use phiweb_passes::ssa::{lcssa, regs_to_ssa, repair_ssa, vars_to_ssa};
use phiweb_testkit::{Check, Features, programs};

fn has_only_array_registers(module: &Module) -> bool {
    module.functions().iter().all(|function| {
        function.registers().all(|register| function.array_length(register).is_some())
    })
}

#[test]
fn regs_to_ssa_leaves_only_array_registers() {
    for features in [Features::REGISTER_PROGRAMS, Features::all()] {
        Check::new(features)
            .changes_at_least(0.5)
            .ensure(has_only_array_registers)
            .function_pass(checked(regs_to_ssa));
    }
}

#[test]
fn vars_to_ssa_preserves_behaviour() {
    for features in [Features::MEMORY_PROGRAMS, Features::all()] {
        Check::new(features).changes_at_least(0.4).function_pass(checked(vars_to_ssa));
    }
}

#[test]
fn vars_to_ssa_leaves_no_variable_that_is_only_indexed_by_constants() {
    let features = Features::MEMORY_PROGRAMS
        - Features::DYNAMIC_INDICES
        - Features::ESCAPES
        - Features::UNDEFINED
        - Features::DEAD_BLOCKS;
    Check::new(features)
        .changes_at_least(0.5)
        .ensure(|after| !has_inst(after, |function, inst| function.op(inst) == Op::Variable))
        .function_pass(checked(vars_to_ssa));
}

#[test]
fn repair_ssa_mends_dominance() {
    let broken =
        programs(Features::all() - Features::MEMORY - Features::GLOBALS).broken_dominance();
    Check::new(broken)
        .changes_at_least(0.2)
        .ensure(|after| phiweb_check::verify(after).is_ok())
        .function_pass(checked(repair_ssa));
}

fn is_loop_closed(function: &Function) -> bool {
    let cfg = Cfg::of_program(function);
    let loops = Loops::new(&cfg);
    function.all_insts().filter(|&user| function.op(user) != Op::Debug).all(|user| {
        function.reads(user).all(|(site, operand)| {
            let defining_loop = operand
                .value()
                .and_then(|value| loops.innermost(function.block_of(Inst::defining(value))?));
            let place = function.block_of_use(user, site).filter(|&block| cfg.is_reachable(block));
            defining_loop
                .zip(place)
                .is_none_or(|(defining_loop, place)| loops.contains(defining_loop, place))
        })
    })
}

#[test]
fn lcssa_closes_every_loop() {
    Check::new(Features::all() - Features::MEMORY - Features::GLOBALS)
        .prepare(|module| run(module, regs_to_ssa))
        .changes_at_least(0.2)
        .ensure(|after| after.functions().iter().all(is_loop_closed))
        .function_pass(checked(lcssa));
    Check::new(Features::all()).function_pass(checked(lcssa));
}
