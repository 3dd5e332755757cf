use crate::support::{checked, run};
use crate::{structured, webgl_loops};
use phiweb_check::{Interpreter, verify};
use phiweb_ir::{Function, Merge, Module, parse};
use phiweb_passes::opt::{UNROLL_SIZE_LIMIT, unroll, unroll_plain};
use phiweb_passes::ssa::{regs_to_ssa, vars_to_ssa};
use phiweb_testkit::{Check, programs};

fn hint_every_loop(module: &mut Module) {
    for function in module.parts_mut().1 {
        for block in function.blocks().collect::<Vec<_>>() {
            let hinted =
                |old: &Merge| Some(Merge::new(old.block(), Some(old.continue_target()?), vec![1]));
            if let Some(merge) = function.merge(block).and_then(hinted) {
                function.set_merge(block, Some(merge));
            }
        }
    }
}

fn check(prepare: fn(&mut Module), share: f64) {
    Check::new(programs(structured::features()).statements(2))
        .cases(400)
        .changes_at_least(share)
        .prepare(prepare)
        .ensure(structured::holds)
        .function_pass(checked(unroll));
}

#[test]
fn preserves_behaviour_in_ssa_form() {
    let prepare = |module: &mut Module| {
        hint_every_loop(module);
        run(module, vars_to_ssa);
        run(module, regs_to_ssa);
    };
    check(prepare, 0.1);
}

#[test]
fn preserves_behaviour_among_registers() {
    check(hint_every_loop, 0.02);
}

/// The testkit's loops all share one counter, so none of them is plain.
#[test]
fn unroll_plain_preserves_behaviour() {
    let observe = |module: &Module| {
        verify(module).unwrap();
        Interpreter::new(module).run(&module.functions()[0], &[]).to_string()
    };
    let (mut changed, mut with_loops) = (0, 0);
    for text in (0..100).map(webgl_loops::shader) {
        let mut module = parse(&text).unwrap();
        hint_every_loop(&mut module);
        let before = (observe(&module), loops_left(&module.functions()[0]));
        run(&mut module, unroll_plain);
        assert_eq!(observe(&module), before.0, "{text}\n{module}");
        assert!(structured::holds(&module), "{module}");
        let left = loops_left(&module.functions()[0]);
        changed += usize::from(left < before.1);
        with_loops += usize::from(left > 0);
    }
    assert!(changed > 20 && with_loops > 20, "{changed} changed, {with_loops} kept a loop");
}

/// `depth` hinted loops inside each other, of `trips` trips each, around `emits` instructions.
fn nest(depth: usize, trips: usize, emits: usize) -> Module {
    let mut text = format!(
        "fn @f() {{\nb0:\n%zero: i32 = const 0\n%one: i32 = const 1\n%n: i32 = const {trips}\n"
    );
    for k in 0..depth {
        text += &format!(
            "jump h{k}\nh{k}: !loop(m{k}, c{k}, 1)\n%i{k}: i32 = phi [b{k}: %zero], [c{k}: %j{k}]\n\
             %t{k}: bool = ilt %i{k}, %n\nbr %t{k}, b{}, m{k}\nb{}:\n",
            k + 1,
            k + 1
        );
    }
    text += &"emit %i0\n".repeat(emits);
    for k in (0..depth).rev() {
        text += &format!("jump c{k}\nc{k}:\n%j{k}: i32 = iadd %i{k}, %one\njump h{k}\nm{k}:\n");
    }
    parse(&(text + "ret\n}")).unwrap()
}

fn loops_left(function: &Function) -> usize {
    function.blocks().filter_map(|block| function.merge(block)?.continue_target()).count()
}

#[test]
fn growth_is_limited() {
    let unrolled = |depth, trips, emits| {
        let mut module = nest(depth, trips, emits);
        run(&mut module, unroll);
        let function = &module.functions()[0];
        (loops_left(function), function.inst_bound())
    };
    assert_eq!(unrolled(3, 4, 1).0, 0);
    assert_eq!(unrolled(1, 1024, 1).0, 0);
    assert_eq!(unrolled(1, 1025, 1).0, 1);
    assert_eq!(unrolled(1, 100, UNROLL_SIZE_LIMIT as usize / 100).0, 1);
    let (loops, size) = unrolled(40, 4, 1);
    assert!((30..40).contains(&loops) && size < 100_000, "{loops} loops, {size} instructions");
}

/// Every loop is examined, and is too large: in all that would be 800 million instructions.
#[test]
fn a_deep_nest_of_large_loops_is_not_examined_in_full() {
    let mut module = nest(10_000, 1, UNROLL_SIZE_LIMIT as usize);
    run(&mut module, unroll);
    assert_eq!(loops_left(&module.functions()[0]), 10_000);
}
