//! The checkers can fail, and do whenever a plan is seen to run wrongly.

use phiweb_construct::*;
use proptest::prelude::*;

use crate::graphs::for_all;
use crate::run::{agrees, ssa_agrees};
use crate::ssa_code::ssa_code;
use crate::variable_code::{Code, Step, code};

/// Gives one read or one phi source another definition that the plan knows of.
fn corrupted(plan: &Plan, (target, choice): (usize, usize)) -> Plan {
    let mut plan = plan.clone();
    let known = plan.provenance().map(|item| item.2).chain([Definition::Undefined]);
    let known = Vec::from_iter(known);
    let wrong = known[choice % known.len()];
    let phis = Vec::from_iter(plan.phis().iter());
    if target % 2 == 0 && !phis.is_empty() {
        let phi = phis[target / 2 % phis.len()];
        let mut sources = Vec::from_iter(plan.phis().sources(phi));
        let count = sources.len();
        sources[target / 32 % count].1 = wrong;
        plan.phis_mut().set_sources(phi, sources);
    } else if !plan.reads().is_empty() {
        plan.set_definition(target / 2 % plan.reads().len(), wrong);
    }
    plan
}

fn corruptions() -> impl Strategy<Value = Vec<(usize, usize)>> {
    prop::collection::vec((0..9999usize, 0..9999usize), 6)
}

#[test]
fn a_construction_that_runs_wrongly_is_rejected() {
    let mut caught = 0;
    for_all((code(), corruptions()), |(code, corruptions)| {
        let plan = Constructor::default().run(&code).clone();
        for plan in corruptions.into_iter().map(|how| corrupted(&plan, how)) {
            if !agrees(&code, &plan) {
                assert!(check(&code, &plan).is_err());
                caught += 1;
            }
        }
    });
    assert!(caught > 200);
}

#[test]
fn a_repair_that_runs_wrongly_is_rejected() {
    let mut caught = 0;
    for_all((ssa_code(false), corruptions()), |(code, corruptions)| {
        let plan = Repairer::default().run(&code, &[]).clone();
        for plan in corruptions.into_iter().map(|how| corrupted(&plan, how)) {
            if !ssa_agrees(&code, &[], &plan) {
                assert!(check_repair(&code, &[], &plan).is_err());
                caught += 1;
            }
        }
    });
    assert!(caught > 100);
}

const X: Variable = Variable::from_raw_unchecked(0);

fn value(id: usize) -> Definition {
    Definition::Value(Value::new(id))
}

/// `x = value10; if (..) { x = value11 }; use(x)`, its plan and its phi.
fn triangle() -> (Code, Plan, Phi) {
    let write = |id| vec![Step::Write(X, Value::new(id))];
    let steps = vec![write(10), write(11), vec![Step::Read(X)]];
    let code = Code::new(vec![vec![1, 2], vec![2], vec![]], steps, 1);
    let plan = Constructor::default().run(&code).clone();
    let phi = plan.phis().in_block(Block::new(2))[0];
    (code, plan, phi)
}

fn complaint(code: &Code, plan: &Plan) -> String {
    check(code, plan).unwrap_err().to_string()
}

#[test]
fn a_bypassed_phi_names_the_use_and_both_values() {
    let (code, mut plan, _) = triangle();
    plan.set_definition(0, value(10));
    let expected =
        "operand 0 of instruction 2 in block2 reads variable0: expected value11, found value10";
    assert_eq!(complaint(&code, &plan), expected);
}

#[test]
fn swapped_and_missing_sources() {
    let (code, mut plan, phi) = triangle();
    let [first, second] = Vec::from_iter(plan.phis().sources(phi)).try_into().unwrap();
    plan.phis_mut().set_sources(phi, [(first.0, second.1), (second.0, first.1)]);
    let expected =
        "the source of phi0 from block0 reads variable0: expected value10, found value11";
    assert_eq!(complaint(&code, &plan), expected);
    plan.phis_mut().set_sources(phi, [first]);
    assert_eq!(check(&code, &plan), Err(CheckError::WrongEdges(phi)));
}

#[test]
fn a_dropped_phi_and_reads_that_do_not_match() {
    let (code, plan, _) = triangle();
    let mut dropped = plan.clone();
    dropped.phis_mut().clear();
    assert!(matches!(check(&code, &dropped), Err(CheckError::Unavailable { .. })));
    assert!(matches!(check(&code, &Plan::default()), Err(CheckError::MissingRead(_))));
    let mut unread = code;
    unread.steps[2].clear();
    assert!(matches!(check(&unread, &plan), Err(CheckError::UnknownRead(_))));
}

#[test]
fn a_value_may_stand_for_undefined_only_where_it_dominates() {
    let (mut code, _, _) = triangle();
    code.steps[0].clear();
    let mut plan = Constructor::default().run(&code).clone();
    plan.set_definition(0, value(11));
    let from = |block| Origin::Block(Block::new(block));
    for (origin, right) in [(from(0), true), (from(1), false), (Origin::Unknown, false)] {
        code.origins = vec![origin; 12];
        assert_eq!(check(&code, &plan).is_ok(), right, "{origin:?}");
    }
}

/// `loop { value0 = ..; use(x); x = value0 }` reads the value of the turn before.
#[test]
fn a_value_from_the_wrong_turn_of_a_loop() {
    let steps = vec![vec![], vec![], vec![Step::Read(X), Step::Write(X, Value::new(0))]];
    let mut code = Code::new(vec![vec![1], vec![2], vec![1]], steps, 1);
    code.origins = vec![Origin::Block(Block::new(1))];
    let mut plan = Constructor::default().run(&code).clone();
    assert_eq!(check(&code, &plan), Ok(()));
    plan.set_definition(0, value(0));
    assert!(complaint(&code, &plan).ends_with("gets value0, which is not available there"));
}
