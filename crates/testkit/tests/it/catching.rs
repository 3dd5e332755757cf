//! Wrong passes are caught, and their programs shrunk.

use phiweb_ir::{Builder, Cursor, Function, Module, Op};
use phiweb_testkit::{Check, Features, Program, config, preserves_behaviour, programs};
use proptest::test_runner::{TestError, TestRunner};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// One register for each phi, written at the end of each predecessor. With `reads_into_value`, the
/// phi becomes a copy of the register, which is right. Without, its uses read the register itself,
/// which has the lost-copy and swap bugs.
fn out_of_ssa(function: &mut Function, reads_into_value: bool) -> bool {
    let phis: Vec<_> = function.all_insts().filter(|&inst| function.op(inst) == Op::Phi).collect();
    for &phi in &phis {
        let register = function.add_register(function.result_type(phi));
        for (predecessor, source) in function.phi_sources(phi).collect::<Vec<_>>() {
            Builder::new(function, Cursor::BeforeTerminator(predecessor)).assign(register, source);
        }
        if reads_into_value {
            function.replace_with_copy(phi, register);
        } else {
            function.rewrite_uses(phi.value(), register);
            function.remove(phi);
        }
    }
    !phis.is_empty()
}

fn naive(module: &mut Module) -> Result<bool, String> {
    Ok(out_of_ssa(&mut module.parts_mut().1[0], false))
}

fn size(program: &Program) -> usize {
    program.module().functions()[0].all_insts().count()
}

fn panic_message(test: impl FnOnce()) -> String {
    *catch_unwind(AssertUnwindSafe(test)).unwrap_err().downcast().unwrap()
}

#[test]
fn a_right_pass_passes() {
    let report = Check::new(Features::SSA_PROGRAMS)
        .cases(100)
        .changes_at_least(0.5)
        .function_pass(|function, _| Ok::<_, String>(out_of_ssa(function, true)));
    assert_eq!(report.programs, 100);
}

#[test]
fn naive_out_of_ssa_is_caught_and_shrunk() {
    let verdict = TestRunner::new(config(100)).run(&programs(Features::SSA_PROGRAMS), |program| {
        preserves_behaviour(&program, naive)?;
        Ok(())
    });
    let Err(TestError::Fail(why, program)) = verdict else { panic!("the pass was not caught") };
    assert!(size(&program) < 20, "{program}");
    let why = why.message();
    assert!(
        why.starts_with("the behaviour changed") && why.contains(&format!("before:\n{program}"))
    );
    assert!(why.split_once("after:\n").unwrap().1.contains("reg $"));
}

#[test]
fn shrinking_does_not_depend_on_a_lucky_seed() {
    let fails = |program: &Program| preserves_behaviour(program, naive).is_err();
    let programs = programs(Features::SSA_PROGRAMS);
    let failing: Vec<_> = (0..200).map(|seed| programs.generate(seed)).filter(fails).collect();
    assert!(failing.len() >= 20, "only {} programs show the fault", failing.len());
    for program in failing.into_iter().take(5) {
        let shrunk = program.shrink(fails);
        assert!(fails(&shrunk) && size(&shrunk) < 20, "{shrunk}");
    }
}

#[test]
fn each_way_to_go_wrong_is_named() {
    let program = programs(Features::empty()).generate(1);
    let cause = |pass: fn(&mut Function) -> Result<bool, &'static str>| {
        let verdict = preserves_behaviour(&program, |module| pass(&mut module.parts_mut().1[0]));
        verdict.unwrap_err().cause().to_owned()
    };
    assert_eq!(cause(|_| Err("no")), "the pass failed: no");
    assert!(cause(|_| Ok(true)).starts_with("the pass returned true"));
    let silent = cause(|function| {
        Builder::new(function, Cursor::Start(function.entry())).constant(1);
        Ok(false)
    });
    assert!(silent.starts_with("the pass returned false"));
    let damaging = cause(|function| {
        function.add_block();
        Ok(true)
    });
    assert!(damaging.starts_with("the result does not verify"));
}

#[test]
fn a_check_that_shows_nothing_fails() {
    let check = || Check::new(Features::empty()).cases(5);
    let idle = |_: &mut Module| Ok::<_, String>(false);
    assert_eq!(
        panic_message(|| _ = check().module_pass(idle)),
        "the pass changed only 0 of 5 programs"
    );
    assert!(
        panic_message(|| _ = check().ensure(|_| false).module_pass(idle))
            .starts_with("what must hold")
    );
    let panics = |_: &mut Module| -> Result<bool, String> { panic!("oops") };
    let message = panic_message(|| _ = check().module_pass(panics));
    assert!(message.starts_with("oops") && message.contains("fn @f("), "{message}");
}
