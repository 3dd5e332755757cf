//! `phis-to-regs` and `defs-to-regs`.

use crate::support::{checked, count_insts, has_inst, run};
use phiweb_ir::{Function, Globals, Inst, Op};
use phiweb_passes::opt::copy_prop;
use phiweb_passes::ssa::{
    defs_to_regs, defs_to_regs_in_block, phis_to_regs, phis_to_regs_in_block, regs_to_ssa,
};
use phiweb_passes::{Context, PassError};
use phiweb_testkit::{Check, Features, config, programs};
use proptest::prelude::*;

#[test]
fn phis_to_regs_leaves_no_phi() {
    Check::new(Features::all())
        .changes_at_least(0.4)
        .ensure(|after| !has_inst(after, |function, inst| function.op(inst) == Op::Phi))
        .function_pass(checked(phis_to_regs));
}

#[test]
fn defs_to_regs_leaves_no_computed_value_that_crosses_blocks() {
    let reads_across = |function: &Function, user: Inst| {
        let mut definitions =
            function.reads(user).filter_map(|(_, operand)| operand.value()).map(Inst::defining);
        definitions.any(|definition| {
            function.op(definition) != Op::Param
                && function.block_of(definition) != function.block_of(user)
        })
    };
    Check::new(Features::SSA_PROGRAMS)
        .changes_at_least(0.5)
        .ensure(|after| !has_inst(after, reads_across))
        .function_pass(checked(defs_to_regs));
    Check::new(Features::all()).changes_at_least(0.5).function_pass(checked(defs_to_regs));
}

#[test]
fn both_work_on_some_blocks_alone() {
    let mut context = Context::new();
    Check::new(Features::all()).changes_at_least(0.4).function_pass(
        |function: &mut Function, globals: &Globals| {
            let mut changed = false;
            for block in function.blocks().step_by(2).collect::<Vec<_>>() {
                changed |= phis_to_regs_in_block(function, globals, &mut context, block);
                changed |= defs_to_regs_in_block(function, globals, block);
            }
            Ok::<_, PassError>(changed)
        },
    );
}

proptest! {
    #![proptest_config(config(128))]

    #[test]
    fn regs_to_ssa_and_copy_prop_undo_both(program in programs(Features::SSA_PROGRAMS - Features::DEAD_BLOCKS)) {
        let mut module = program.module().clone();
        run(&mut module, copy_prop);
        let is_work = |function: &Function, inst: Inst| function.op(inst) != Op::Undef;
        let before = count_insts(&module, is_work);
        for pass in [phis_to_regs, defs_to_regs, regs_to_ssa, copy_prop] {
            run(&mut module, pass);
        }
        prop_assert!(module.functions().iter().all(|function| function.registers().next().is_none()));
        prop_assert!(count_insts(&module, is_work) <= before, "{}", module);
    }
}
