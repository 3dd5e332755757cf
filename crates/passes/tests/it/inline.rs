use crate::structured;
use crate::support::{count_insts, has_inst};
use phiweb_check::{Interpreter, verify};
use phiweb_ir::{Function, Inst, Module, Op, parse};
use phiweb_passes::Context;
use phiweb_passes::opt::{
    INLINE_SIZE_LIMIT, dead_cf, dead_globals, inline, peephole_select, simplify,
};
use phiweb_testkit::{Check, Features, programs};
use std::fmt::Write;

fn is_call(function: &Function, inst: Inst) -> bool {
    function.op(inst) == Op::Call
}

#[test]
fn preserves_behaviour_and_leaves_no_call() {
    let mut context = Context::new().check_plans(true);
    Check::new(Features::all() - Features::EXITS)
        .cases(150)
        .changes_at_least(0.3)
        .ensure(|after| !has_inst(after, is_call))
        .module_pass(|module| inline(module, &mut context));
}

#[test]
fn keeps_control_flow_structured() {
    let mut context = Context::new().check_plans(true);
    Check::new(structured::features())
        .cases(80)
        .changes_at_least(0.3)
        .ensure(structured::holds)
        .module_pass(|module| inline(module, &mut context));
}

#[test]
fn no_break_comes_to_leave_several_levels() {
    let (mut context, mut tried) = (Context::new(), 0);
    for seed in 0..150 {
        let mut module = programs(structured::features()).generate(seed).module().clone();
        if structured::breaks_through_a_switch(&module) {
            continue;
        }
        tried += usize::from(inline(&mut module, &mut context).unwrap());
        assert!(!structured::breaks_through_a_switch(&module), "inline, seed {seed}");
        let (globals, functions) = module.parts_mut();
        for function in functions {
            for pass in [simplify, peephole_select, dead_cf] {
                pass(function, globals, &mut context).unwrap();
            }
        }
        assert!(!structured::breaks_through_a_switch(&module), "clean-up, seed {seed}");
    }
    assert!(tried > 30, "only {tried} programs had a call");
}

#[test]
fn dead_globals_preserves_behaviour() {
    Check::new(Features::all())
        .cases(60)
        .changes_at_least(0.3)
        .prepare(|module| _ = inline(module, &mut Context::new()).unwrap())
        .module_pass(|module| dead_globals(module, &mut Context::new()));
}

/// Each of `levels` functions calls the next `calls` times, and the last adds one.
fn tower(levels: usize, calls: usize) -> Module {
    let mut text = "OpEntryPoint GLCompute, @main, \"main\"\nfn @main() {\nentry:\n".to_owned();
    text += "%n: i32 = const 0\n%r: i32 = call @f0(%n)\nemit %r\nret\n}\n";
    for (level, next) in (0..levels).zip(1..) {
        writeln!(text, "fn @f{level}(%x0: i32) -> i32 {{\nentry:").unwrap();
        for (call, result) in (0..calls).zip(1..) {
            writeln!(text, "%x{result}: i32 = call @f{next}(%x{call})").unwrap();
        }
        writeln!(text, "ret %x{calls}\n}}").unwrap();
    }
    let last = "entry:\n%one: i32 = const 1\n%r: i32 = iadd %x, %one\nret %r";
    parse(&format!("{text}fn @f{levels}(%x: i32) -> i32 {{\n{last}\n}}")).unwrap()
}

fn inlined(mut module: Module) -> Module {
    assert!(inline(&mut module, &mut Context::new()).unwrap());
    verify(&module).unwrap();
    module
}

#[test]
fn long_chains_and_long_blocks_of_calls_go() {
    for (levels, calls, result) in [(5_000, 1, "1"), (1, 5_000, "5000"), (10, 2, "1024")] {
        let module = inlined(tower(levels, calls));
        let [main] = module.functions() else { panic!("a callee is left") };
        assert_eq!(Interpreter::new(&module).run(main, &[]).to_string(), result);
    }
}

#[test]
fn calls_that_double_stop_at_the_limit() {
    let module = inlined(tower(40, 2));
    assert!(has_inst(&module, is_call));
    assert!((10_000..INLINE_SIZE_LIMIT).contains(&(count_insts(&module, |_, _| true) as u64)));
}
