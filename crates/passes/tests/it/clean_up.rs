//! `copy-prop` and `dce`.

use crate::support::{checked, has_inst};
use phiweb_ir::{Function, Inst, Op};
use phiweb_passes::opt::{copy_prop, dce};
use phiweb_testkit::{Check, Features};

#[test]
fn copy_prop_leaves_no_move_between_values() {
    let copies_a_value = |function: &Function, inst: Inst| {
        function.op(inst) == Op::Mov
            && function.result(inst).is_some()
            && function.operands(inst)[0].value().is_some()
    };
    Check::new(Features::all() - Features::DEAD_BLOCKS)
        .changes_at_least(0.3)
        .ensure(|after| !has_inst(after, copies_a_value))
        .function_pass(checked(copy_prop));
    Check::new(Features::all()).function_pass(checked(copy_prop));
}

#[test]
fn dce_leaves_no_unused_pure_value() {
    let is_unused = |function: &Function, inst: Inst| {
        function.effects(inst).is_empty()
            && function.result(inst).is_some_and(|value| function.uses(value).next().is_none())
    };
    Check::new(Features::all())
        .changes_at_least(0.5)
        .ensure(|after| !has_inst(after, is_unused))
        .function_pass(checked(dce));
}
