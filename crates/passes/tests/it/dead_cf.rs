use crate::structured;
use phiweb_cfg::Cfg;
use phiweb_ir::{Builder, Cursor, Function, Module, Op, parse};
use phiweb_passes::Context;
use phiweb_passes::opt::{dead_cf, inline};
use phiweb_testkit::{Check, Features};
use std::fmt::Write;

/// Makes some conditions constant. A loop may only be cut short, or it might not end.
pub fn decide_branches(module: &mut Module) {
    for function in module.parts_mut().1 {
        let cfg = Cfg::of_program(function);
        let loops = phiweb_cfg::Loops::new(&cfg);
        for &block in cfg.preorder() {
            let last = function.terminator(block).unwrap();
            if function.op(last) != Op::Branch || last.index().is_multiple_of(3) {
                continue;
            }
            let [first, second] = [0, 1].map(|slot| loops.depth(cfg.successors(block)[slot]));
            let is_plain = loops.depth(block) == 0 || function.merge(block).is_some();
            if first != second || is_plain && !is_loop_test(function, block) {
                let taken = if first == second { last.index() % 3 == 1 } else { first < second };
                let condition = Builder::new(function, Cursor::Before(last)).constant(taken);
                function.set_operand(last, 0, condition);
            }
        }
    }
}

fn is_loop_test(function: &Function, block: phiweb_ir::Block) -> bool {
    function.merge(block).is_some_and(|merge| merge.continue_target().is_some())
}

fn has_constant_branch(function: &Function) -> bool {
    let is_decided = |inst| {
        function.op(inst) == Op::Branch && function.constant(function.operands(inst)[0]).is_some()
    };
    function.all_insts().any(is_decided)
}

#[test]
fn preserves_behaviour_on_any_graph() {
    let mut context = Context::new();
    let is_tidy = |function: &Function| {
        Cfg::of_program(function).unreachable().is_empty() && !has_constant_branch(function)
    };
    Check::new(Features::all() - Features::STRUCTURED)
        .cases(150)
        .changes_at_least(0.5)
        .prepare(decide_branches)
        .ensure(|after| after.functions().iter().all(is_tidy))
        .function_pass(|function, globals| dead_cf(function, globals, &mut context));
}

#[test]
fn keeps_control_flow_structured() {
    let mut context = Context::new();
    Check::new(structured::features())
        .cases(150)
        .changes_at_least(0.5)
        .prepare(|module| {
            decide_branches(module);
            inline(module, &mut Context::new()).unwrap();
        })
        .ensure(structured::holds)
        .function_pass(|function, globals| {
            // Later runs meet what earlier ones made.
            let mut runs = 0;
            while dead_cf(function, globals, &mut context)? {
                runs += 1;
                assert!(runs < 10, "dead-cf does not settle");
            }
            Ok::<_, phiweb_passes::PassError>(runs > 0)
        });
}

fn blocks_after_one_run(body: &str) -> usize {
    let mut module = parse(&format!("fn @f(%n: i32) -> i32 {{\n{body}}}")).unwrap();
    let (globals, functions) = module.parts_mut();
    assert!(dead_cf(&mut functions[0], globals, &mut Context::new()).unwrap());
    phiweb_check::verify(&module).unwrap();
    module.functions()[0].blocks().count()
}

const LONG: usize = 5_000;

#[test]
fn one_run_settles_a_chain_of_dependent_branches() {
    let mut body = "entry:\n%c0: bool = const true\n%no: bool = const false\njump h0\n".to_owned();
    for (k, next) in (0..LONG).zip(1..) {
        writeln!(body, "h{k}:\nbr %c{k}, j{k}, t{k}\nt{k}:\nemit %n\njump j{k}").unwrap();
        writeln!(body, "j{k}:\n%c{next}: bool = phi [h{k}: %c{k}], [t{k}: %no]\njump h{next}")
            .unwrap();
    }
    assert_eq!(blocks_after_one_run(&format!("{body}h{LONG}:\nret %n\n")), 1);
}

#[test]
fn one_run_removes_nested_empty_selections_round_a_wide_phi() {
    let (mut body, mut phi) = (String::new(), format!("%r: i32 = phi [g{LONG}: %n]"));
    for (k, next) in (0..LONG).zip(1..) {
        writeln!(body, "g{k}:\n%c{k}: bool = ilt %n, %n\nbr %c{k}, exit, g{next}").unwrap();
        write!(phi, ", [g{k}: %n]").unwrap();
    }
    assert_eq!(
        blocks_after_one_run(&format!("{body}g{LONG}:\njump exit\nexit:\n{phi}\nret %r\n")),
        1
    );
}
