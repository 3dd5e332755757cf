use crate::structured;
use crate::support::checked;
use phiweb_ir::{Module, Op};
use phiweb_passes::opt::peephole_select;
use phiweb_testkit::{Check, Features, programs};

/// Few arms would be free of effects otherwise.
fn emit_less(module: &mut Module) {
    for function in module.parts_mut().1 {
        let in_arms = function.blocks().filter(|&block| function.successors(block).len() == 1);
        let insts = in_arms.flat_map(|block| function.insts(block));
        let emits: Vec<_> = insts.filter(|&inst| function.op(inst) == Op::Emit).collect();
        emits.into_iter().for_each(|inst| function.remove(inst));
    }
}

fn check(features: Features, must_hold: fn(&Module) -> bool) {
    Check::new(programs(features).statements(2))
        .cases(250)
        .changes_at_least(0.1)
        .prepare(emit_less)
        .ensure(must_hold)
        .function_pass(checked(peephole_select));
}

#[test]
fn preserves_behaviour_on_any_graph() {
    check(Features::all(), |_| true);
}

#[test]
fn keeps_control_flow_structured() {
    check(structured::features(), structured::holds);
}
