//! A caller's own passes in a pipeline, and warnings.

use crate::support::{GCD, words_of};
use phiweb::ir::{Module, Op, parse};
use phiweb::passes::PassError;
use phiweb::{Error, Options, Pipeline, Warning};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

fn squares(count: usize) -> Module {
    let function =
        |i| format!("fn @f{i}(%n: i32) -> i32 {{\nentry:\n%x: i32 = imul %n, %n\nret %x\n}}\n");
    parse(&(0..count).map(function).collect::<String>()).unwrap()
}

#[test]
fn own_passes_run_in_their_place_and_are_reported_by_name() {
    let seen = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&seen);
    let pipeline = Pipeline::new()
        .then_module("keep-two", |module, _| {
            let (globals, functions) = module.parts_mut();
            functions.drain(2..).for_each(|function| globals.remove(function.global()));
            Ok(true)
        })
        .then_all("dce".parse().unwrap())
        .then_function("count", move |_, _, _| {
            counter.fetch_add(1, Ordering::Relaxed);
            Ok(false)
        });
    let report = pipeline.run(&mut squares(5)).unwrap();
    let rows: Vec<_> = report.passes.iter().map(|pass| (pass.name, pass.progress)).collect();
    assert_eq!(rows, [("keep-two", true), ("dce", false), ("count", false)]);
    assert_eq!(seen.load(Ordering::Relaxed), 2);
}

#[test]
fn an_own_pass_that_breaks_the_code_is_named() {
    let pipeline = Pipeline::new().verify(true).then_function("careless", |function, _, _| {
        let end = function.all_insts().find(|&inst| function.op(inst) == Op::Return).unwrap();
        function.remove(end);
        Ok(true)
    });
    assert!(matches!(pipeline.run(&mut squares(1)), Err(Error::BrokenBy("careless", _))));
}

#[test]
fn running_out_of_rounds_gives_a_warning() {
    let busy_for = |rounds: usize| {
        let done = AtomicUsize::new(0);
        move || Ok(done.fetch_add(1, Ordering::Relaxed) < rounds)
    };
    for (rounds, expected) in [(63, vec![]), (64, vec![Warning::OutOfRounds("busy")])] {
        let (first, second) = (busy_for(rounds), busy_for(rounds));
        for round in [
            Pipeline::new().then_function("busy", move |_, _, _| first()),
            Pipeline::new().then_module("busy", move |_, _| second()),
        ] {
            let pipeline = Pipeline::new().then_repeat_all(round.then_all("dce".parse().unwrap()));
            assert_eq!(pipeline.run(&mut squares(1)).unwrap().warnings, expected);
        }
    }
}

#[test]
fn warnings_do_not_depend_on_the_threads() {
    let pipeline = Pipeline::new().then_function("lint", |function, globals, context| {
        context.warn(PassError::new(function, globals, "seen"));
        Ok(false)
    });
    let alone = pipeline.run(&mut squares(2000)).unwrap().warnings;
    assert_eq!(alone.len(), 2000);
    assert!(pipeline.parallel(true).run(&mut squares(2000)).unwrap().warnings == alone);
}

#[test]
fn no_options_give_what_optimize_gives() {
    let optimized = phiweb::optimize_with(&words_of(GCD), &Options::new()).unwrap();
    assert_eq!(optimized.words, phiweb::optimize(&words_of(GCD)).unwrap());
    assert_eq!(optimized.warnings, []);
}
