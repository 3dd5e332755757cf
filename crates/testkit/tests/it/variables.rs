//! The programs over variables keep their promises.

use phiweb_cfg::{Cfg, Loops};
use phiweb_testkit::{
    Statement, Terminator, TestGraph, VariableProgram, config, variable_programs,
};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{TestCaseError, TestError, TestRunner};

fn sample() -> Vec<VariableProgram> {
    let (strategy, mut runner) = (variable_programs(12, 5), TestRunner::new(config(1)));
    (0..300).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

fn graph(program: &VariableProgram) -> TestGraph {
    TestGraph::new(program.blocks().map(|(_, terminator)| match terminator {
        Terminator::Jump(target) => vec![target.index()],
        Terminator::IfPositive(_, then, otherwise) => vec![then.index(), otherwise.index()],
        Terminator::Return => vec![],
    }))
}

#[test]
fn the_entry_writes_every_variable_and_nothing_branches_to_it() {
    for program in sample() {
        let written = program.blocks().next().unwrap().0.iter().map(|statement| match statement {
            Statement::Constant(variable, _) => variable.index(),
            other => panic!("{other:?}"),
        });
        assert!(written.eq(0..program.variable_count()));
        let cfg = Cfg::of_program(&graph(&program));
        assert_eq!(cfg.predecessors(cfg.entry()), []);
    }
}

#[test]
fn all_end_and_many_are_awkward() {
    let programs = sample();
    let count = |has: fn(&Cfg) -> bool| {
        programs.iter().filter(|program| has(&Cfg::of_program(&graph(program)))).count()
    };
    let irreducible = count(|cfg| {
        let loops = Loops::new(cfg);
        cfg.preorder().iter().filter_map(|&b| loops.innermost(b)).any(|l| loops.is_irreducible(l))
    });
    let unreachable = count(|cfg| !cfg.unreachable().is_empty());
    let repeated =
        count(|cfg| cfg.blocks().iter().any(|&b| matches!(cfg.successors(b), [a, b] if a == b)));
    let long = programs.iter().filter(|program| program.trace().len() > 10).count();
    let counts = [irreducible, unreachable, repeated, long];
    assert!(counts.iter().all(|&count| count >= 20), "{counts:?}");
}

#[test]
fn a_failure_shrinks_to_the_statement_that_shows_it() {
    let is_positive = |program: VariableProgram| match program.trace().contains(&0) {
        true => Err(TestCaseError::fail("zero")),
        false => Ok(()),
    };
    let outcome = TestRunner::new(config(100)).run(&variable_programs(12, 5), is_positive);
    let Err(TestError::Fail(_, smallest)) = outcome else { panic!("no program emits zero") };
    assert_eq!(
        format!("{smallest:?}"),
        "
block0:
  variable0 = 1
  variable1 = 12
  variable2 = 1
  jump block1
block1:
  variable0 = variable0 - variable0
  emit variable0
  jump block2
block2:
  emit variable0
  return"
    );
}
