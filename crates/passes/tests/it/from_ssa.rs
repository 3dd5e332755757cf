//! `from-ssa` and `from-ssa-phi-webs`.

use crate::support::{checked, has_inst, run};
use phiweb_ir::{Module, Op};
use phiweb_passes::opt::copy_prop;
use phiweb_passes::ssa::{from_ssa, from_ssa_phi_webs, regs_to_ssa};
use phiweb_testkit::{Check, Features};

fn no_phi_is_left(module: &Module) -> bool {
    !has_inst(module, |function, inst| {
        function.op(inst) == Op::Phi && module.globals().allows_register(function.result_type(inst))
    })
}

fn no_number_is_left_in_a_value(module: &Module) -> bool {
    !has_inst(module, |function, inst| {
        let is_computed = function.result(inst).is_some() && !function.op(inst).is_leaf();
        is_computed && function.result_type(inst).is_numeric()
    })
}

#[test]
fn from_ssa_preserves_behaviour() {
    for features in [Features::SSA_PROGRAMS, Features::all()] {
        Check::new(features)
            .cases(150)
            .changes_at_least(0.5)
            .ensure(|after| no_phi_is_left(after) && no_number_is_left_in_a_value(after))
            .function_pass(checked(from_ssa));
    }
}

#[test]
fn from_ssa_phi_webs_preserves_behaviour() {
    for features in [Features::SSA_PROGRAMS, Features::all()] {
        Check::new(features)
            .cases(150)
            .changes_at_least(0.3)
            .ensure(no_phi_is_left)
            .function_pass(checked(from_ssa_phi_webs));
    }
}

#[test]
fn webs_that_copy_propagation_has_tangled_come_apart() {
    Check::new(Features::REGISTER_PROGRAMS)
        .cases(150)
        .changes_at_least(0.2)
        .prepare(|module| {
            run(module, regs_to_ssa);
            run(module, copy_prop);
        })
        .ensure(no_phi_is_left)
        .function_pass(checked(from_ssa_phi_webs));
}
