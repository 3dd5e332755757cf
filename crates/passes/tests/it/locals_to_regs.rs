//! `locals-to-regs`.

use crate::support::{checked, has_inst};
use phiweb_ir::Op;
use phiweb_passes::lower::locals_to_regs;
use phiweb_testkit::{Check, Features};

#[test]
fn only_variables_that_escape_are_left() {
    Check::new(Features::MEMORY_PROGRAMS - Features::ESCAPES)
        .changes_at_least(0.5)
        .ensure(|after| {
            !has_inst(after, |function, inst| {
                matches!(function.op(inst), Op::Variable | Op::AccessChain)
            })
        })
        .function_pass(checked(locals_to_regs));
    Check::new(Features::all()).changes_at_least(0.4).function_pass(checked(locals_to_regs));
}
