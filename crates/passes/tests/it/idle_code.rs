//! `dead-loops` and `skip-jumps`.

use crate::structured;
use crate::support::{checked, run};
use phiweb_cfg::{Cfg, Loops};
use phiweb_ir::numbers::{capability, op};
use phiweb_ir::{Arg, Carried, Effects, Inst, Module, Op};
use phiweb_passes::opt::{dce, dead_cf, dead_loops, simplify, skip_jumps};
use phiweb_passes::ssa::{regs_to_ssa, vars_to_ssa};
use phiweb_testkit::{Check, Features};

/// Generated code emits nearly everywhere. Without that in its loops, many of them do nothing.
fn silence_loops(module: &mut Module) {
    for function in module.parts_mut().1 {
        let loops = Loops::new(&Cfg::of_program(function));
        let in_loops = function.blocks().filter(|&block| loops.depth(block) > 0);
        let insts: Vec<Inst> = in_loops.flat_map(|block| function.insts(block)).collect();
        for inst in insts {
            if function.op(inst) == Op::Emit {
                function.remove(inst);
            }
        }
    }
    [vars_to_ssa, regs_to_ssa, simplify, dce, dead_cf].into_iter().for_each(|it| run(module, it));
}

fn make_shader(module: &mut Module) {
    let shader =
        Carried::new(op::CAPABILITY, Effects::empty(), vec![Arg::Word(capability::SHADER)]);
    module.parts_mut().0.directives_mut().push(shader);
}

#[test]
fn dead_loops_preserves_behaviour_on_any_graph() {
    Check::new(Features::all() - Features::STRUCTURED)
        .cases(300)
        .prepare(|module| {
            make_shader(module);
            silence_loops(module);
        })
        .changes_at_least(0.02)
        .function_pass(checked(dead_loops));
    Check::new(Features::all()).function_pass(checked(dead_loops));
}

#[test]
fn dead_loops_keeps_control_flow_structured() {
    Check::new(structured::features())
        .cases(300)
        .prepare(|module| {
            make_shader(module);
            silence_loops(module);
        })
        .changes_at_least(0.02)
        .ensure(structured::holds)
        .function_pass(checked(dead_loops));
}

#[test]
fn skip_jumps_preserves_behaviour_on_any_graph() {
    Check::new(Features::all() - Features::STRUCTURED)
        .cases(150)
        .prepare(|module| run(module, dce))
        .changes_at_least(0.1)
        .function_pass(checked(skip_jumps));
}

#[test]
fn skip_jumps_keeps_control_flow_structured() {
    Check::new(structured::features())
        .cases(300)
        .prepare(silence_loops)
        .changes_at_least(0.1)
        .ensure(structured::holds)
        .function_pass(checked(skip_jumps));
}
