//! The checker rejects corrupted plans.

use phiweb_structure::Step::*;
use phiweb_structure::{
    Block, Condition, Edge, Fault, Label, Plan, Step, Structurizer, Style, Subject, check,
    check_with,
};
use proptest::prelude::*;

use crate::graphs::{for_all, graphs};
use crate::run::{MovesEvery, STYLES, graph, print, trace_of_graph, trace_of_plan};

fn code(block: usize) -> Step {
    Code(Block::new(block))
}

fn exit(block: usize) -> Step {
    Exit(Block::new(block))
}

fn edge(from: usize, slot: usize) -> Edge {
    Edge::new(Block::new(from), slot)
}

fn takes(from: usize, slot: usize) -> Step {
    If(Condition::Takes(edge(from, slot)))
}

fn fault(targets: &[&[usize]], style: Style, steps: &[Step]) -> Option<Fault> {
    let plan = Plan::from_iter(steps.iter().copied());
    check_with(&graph(targets), style, &MovesEvery(0), &plan).err().map(|error| error.fault())
}

#[test]
fn a_graph_that_breaks_its_bound() {
    let found = fault(&[&[1]], Style::Labelled, &[code(0), code(1), exit(1)]);
    assert_eq!(found, Some(Fault::BeyondBound(Block::new(1))));
}

#[test]
fn blocks_and_their_terminators() {
    let line = |steps: &[Step]| fault(&[&[1], &[], &[1]], Style::Labelled, steps);
    let [first, second, unreachable] = [0, 1, 2].map(Block::new);
    assert_eq!(line(&[code(0), code(1), exit(1)]), None);
    assert_eq!(line(&[code(0)]), Some(Fault::MissingBlock(second)));
    assert_eq!(line(&[code(0), code(1), exit(1), code(2)]), Some(Fault::ExtraBlock(unreachable)));
    assert_eq!(line(&[code(0), code(0), code(1), exit(1)]), Some(Fault::ExtraBlock(first)));
    assert_eq!(line(&[code(0), code(1)]), Some(Fault::BadTerminator(second)));
    assert_eq!(line(&[code(0), exit(0), code(1), exit(1)]), Some(Fault::BadTerminator(first)));
    let wrong = Fault::WrongTarget { expected: first, found: second };
    assert_eq!(line(&[code(1), exit(1), code(0)]), Some(wrong));
}

#[test]
fn constructs_and_jumps() {
    let [a, b] = [0, 1].map(Label::new);
    let between = |style, steps: &[Step]| {
        fault(&[&[1], &[]], style, &[&[code(0)], steps, &[code(1), exit(1)]].concat())
    };
    let two_levels = [Once(a), Once(b), Break(a), End, End];
    assert_eq!(between(Style::Labelled, &two_levels), None);
    assert_eq!(between(Style::Innermost, &two_levels), Some(Fault::NotInStyle));
    for (steps, fault) in [
        (&[Once(a)][..], Fault::BadNesting),
        (&[End], Fault::BadNesting),
        (&[Once(a), Else, End], Fault::BadNesting),
        (&[Once(a), End, Break(a)], Fault::BadLabel),
        (&[Once(a), End, Once(a), End], Fault::BadLabel),
        (&[Once(a), Continue(a), End], Fault::BadLabel),
        (&[Loop(a), End], Fault::RunsOff),
        (&[Loop(a), Continue(a), End], Fault::Spins),
        (&[Loop(a), SetSelector(0), Continue(a), End], Fault::Spins),
        (&[Loop(a), Break(a), Continuing, End], Fault::NotInStyle),
        (&[SetFlag(0)], Fault::NotInStyle),
        (&[If(Condition::SelectorIs(0)), End], Fault::Unset),
        (&[SetSelector(1), Switch(a, Subject::Selector), Case(0), Break(a), End], Fault::BadCases),
        (&[SetSelector(0), Switch(a, Subject::Selector), Case(0), End], Fault::RunsOff),
    ] {
        assert_eq!(between(Style::Labelled, steps), Some(fault), "{steps:?}");
    }
}

#[test]
fn a_flag_does_not_outlive_a_block() {
    let steps = [SetFlag(0), code(0), If(Condition::FlagIs(1)), End, code(1), exit(1)];
    assert_eq!(fault(&[&[1], &[]], Style::Innermost, &steps), Some(Fault::Unset));
}

#[test]
fn cases() {
    let label = Label::new(0);
    let switch = |cases: &[Step]| {
        let opening = [code(0), Switch(label, Subject::Block(Block::new(0)))];
        let steps = [&opening, cases, &[Break(label), End, code(1), exit(1)]].concat();
        fault(&[&[1, 1, 1], &[]], Style::Innermost, &steps)
    };
    assert_eq!(switch(&[Case(2), Case(0), Case(1)]), None);
    assert_eq!(switch(&[Case(0), Case(1)]), Some(Fault::BadCases));
    assert_eq!(switch(&[Case(0), Case(1), Case(2), Case(1)]), Some(Fault::BadCases));
    assert_eq!(switch(&[Case(0), Case(1), SetFlag(0), Case(2)]), Some(Fault::RunsOff));
}

#[test]
fn moves_run_on_their_own_edge_only() {
    let both = graph(&[&[1, 1], &[]]);
    let [first, second] = [0, 1].map(|slot| Step::Edge(edge(0, slot)));
    let outcome = |arms: &[Step]| {
        let plan = [&[code(0), takes(0, 0)], arms, &[code(1), exit(1)]].concat();
        check(&both, Style::Labelled, &plan.into_iter().collect()).map_err(|e| e.to_string())
    };
    assert_eq!(outcome(&[first, Else, second, End]), Ok(()));
    assert_eq!(
        outcome(&[first, End, second]).unwrap_err(),
        "at step 4, along edge 0 of block0: \
         the moves of edge 1 of block0 do not run exactly when it is taken"
    );
    assert!(outcome(&[first, End]).is_err());
}

/// One small change to the step `at`.
fn corrupt(steps: &mut Vec<Step>, at: usize, how: usize) {
    let other = how % steps.len();
    let relabel = |label: Label| Label::new(label.index() ^ 1);
    match (how % 4, steps[at]) {
        (0, _) => drop(steps.remove(at)),
        (1, _) => steps.swap(at, other),
        (2, SetFlag(value)) => steps[at] = SetFlag(value ^ (1 + other as u32 % 3)),
        (2, SetSelector(value)) => steps[at] = SetSelector(value ^ 1),
        (2, If(Condition::Takes(e))) => steps[at] = takes(e.from().index(), e.slot() ^ 1),
        (2, If(Condition::FlagBelow(value))) => steps[at] = If(Condition::FlagAtLeast(value)),
        (2, Break(label)) => steps[at] = Break(relabel(label)),
        (2, Continue(label)) => steps[at] = Break(label),
        _ => steps.insert(at, steps[other]),
    }
}

#[test]
fn a_corrupted_plan_passes_only_if_it_still_runs_right() {
    let (mut structurizer, mut tried, mut rejected) = (Structurizer::new(), 0, 0);
    for_all((graphs(), prop::array::uniform4((0..9999_usize, 0..9999_usize))), |(graph, edits)| {
        for (style, (at, how)) in STYLES.into_iter().flat_map(|s| edits.map(|edit| (s, edit))) {
            let mut steps = structurizer.plan(&graph, style).steps().to_vec();
            let at = at % steps.len();
            corrupt(&mut steps, at, how);
            tried += 1;
            if check(&graph, style, &steps.iter().copied().collect()).is_err() {
                rejected += 1;
                continue;
            }
            for seed in 0..8 {
                let trace = trace_of_plan(&graph, style, &steps, seed);
                let expected = trace_of_graph(&graph, &(), seed);
                assert_eq!(trace, expected, "{graph:?}: {}", print(style, &steps));
            }
        }
    });
    assert!(rejected * 4 > tried * 3, "only {rejected} of {tried} were rejected");
}
