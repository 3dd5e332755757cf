//! The three scalarising lowerings.

use crate::support::{checked, has_inst};
use phiweb_ir::{Form, Function, Inst, Op};
use phiweb_passes::lower::{alu_to_scalar, const_to_scalar, phis_to_scalar};
use phiweb_testkit::{Check, Features};

fn is_vector(function: &Function, inst: Inst, op: Op) -> bool {
    function.op(inst) == op && function.result_type(inst).lanes() > 1
}

#[test]
fn alu_to_scalar_leaves_no_vector_arithmetic() {
    let is_left = |function: &Function, inst: Inst| match function.op(inst).form() {
        Form::LaneWise(..) => function.result_type(inst).lanes() > 1,
        Form::Reduction(..) => true,
        _ => is_vector(function, inst, Op::Select),
    };
    Check::new(Features::all())
        .changes_at_least(0.4)
        .ensure(|after| !has_inst(after, is_left))
        .function_pass(checked(alu_to_scalar));
}

#[test]
fn phis_to_scalar_leaves_no_vector_phi() {
    Check::new(Features::all())
        .changes_at_least(0.15)
        .ensure(|after| !has_inst(after, |function, inst| is_vector(function, inst, Op::Phi)))
        .function_pass(checked(phis_to_scalar));
}

#[test]
fn const_to_scalar_leaves_no_vector_constant() {
    Check::new(Features::all() - Features::MEMORY - Features::GLOBALS - Features::DEBUG)
        .changes_at_least(0.3)
        .ensure(|after| !has_inst(after, |function, inst| is_vector(function, inst, Op::Const)))
        .function_pass(checked(const_to_scalar));
    Check::new(Features::all()).function_pass(checked(const_to_scalar));
}
