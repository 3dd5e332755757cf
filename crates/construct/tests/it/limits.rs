//! Code whose phis are quadratic before or after the redundant ones go, and misuse.

use std::panic::{AssertUnwindSafe, catch_unwind};

use phiweb_construct::*;
use proptest::prelude::*;

use crate::graphs::for_all;
use crate::run::agrees;
use crate::ssa_code::ssa_code;
use crate::variable_code::{Code, Step, code};

fn source_count(plan: &Plan) -> usize {
    plan.phis().iter().map(|phi| plan.phis().incoming(phi).count()).sum()
}

/// A loop in which variable `k` is written just before break `k`, and all are read after it.
fn breaks(size: usize, changes: bool) -> Code {
    let exit = size + 1;
    let body = (1..=size).map(|block| vec![exit, block % size + 1]);
    let mut steps = vec![Vec::new(); size + 2];
    for (k, variable) in (0..size).map(Variable::new).enumerate() {
        let new = Value::new(size + k);
        steps[0].push(Step::Write(variable, Value::new(k)));
        steps[k + 1].push(if changes { Step::Define(new) } else { Step::Load(variable, new) });
        steps[k + 1].push(Step::Write(variable, new));
        steps[exit].push(Step::Read(variable));
    }
    Code::new([vec![1]].into_iter().chain(body).chain([vec![]]).collect(), steps, size)
}

/// In full, the redundant phis at the exit would have 400 million sources.
#[test]
fn unchanged_variables_at_a_wide_join_fit_a_budget_of_nothing() {
    let (code, mut constructor) = (breaks(20_000, false), Constructor::new());
    constructor.set_phi_budget(Some(0));
    let plan = constructor.plan(&code);
    assert_eq!((plan.phis().len(), plan.left_out(), check(&code, plan)), (0, &[][..], Ok(())));
}

#[test]
fn a_quadratic_plan_is_cut_down_to_its_budget() {
    let (code, mut constructor) = (breaks(2_000, true), Constructor::new());
    constructor.set_phi_budget(Some(20_000));
    let plan = constructor.plan(&code);
    assert!((10_000..=20_000).contains(&source_count(plan)));
    assert_eq!(check(&code, plan), Ok(()));
}

#[test]
fn a_budget_leaves_out_whole_variables_and_only_if_it_must() {
    let (mut constructor, mut cut) = (Constructor::new(), 0);
    for_all((code(), 0..30usize), |(mut code, budget)| {
        let fits = source_count(Constructor::new().plan(&code)) <= budget;
        constructor.set_phi_budget(Some(budget));
        let plan = constructor.plan(&code);
        assert!(source_count(plan) <= budget);
        assert_eq!((plan.left_out().is_empty(), check(&code, plan)), (fits, Ok(())));
        assert!(plan.reads().iter().all(|read| !plan.left_out().contains(&read.variable())));
        cut += usize::from(!fits);
        code.steps.iter_mut().for_each(Vec::clear);
        assert!(constructor.plan(&code).left_out().is_empty());
    });
    assert!(cut > 50);
}

/// Most blocks get an edge to one more, where every variable is read.
#[test]
fn wide_joins_get_the_right_sources() {
    let mut widest = 0;
    for_all((code(), any::<u64>()), |(mut code, picks)| {
        let join = code.graph.targets.len();
        for (index, targets) in code.graph.targets.iter_mut().enumerate() {
            targets.extend(vec![join; (picks >> (index % 62) & 3) as usize]);
        }
        code.graph.targets.push(vec![]);
        code.steps.push((0..code.variable_bound()).map(Variable::new).map(Step::Read).collect());
        let mut constructor = Constructor::new();
        let plan = constructor.plan(&code);
        assert_eq!(check(&code, plan), Ok(()));
        assert!(agrees(&code, plan));
        let widths = plan.phis().iter().map(|phi| plan.phis().incoming(phi).count());
        widest = widths.fold(widest, usize::max);
    });
    assert!(widest > 64);
}

fn panic_of(misuse: impl FnOnce()) -> String {
    *catch_unwind(AssertUnwindSafe(misuse)).unwrap_err().downcast().unwrap()
}

#[test]
fn misuse_names_the_method_and_the_rule() {
    let plan = |code: Code| panic_of(|| _ = Constructor::new().plan(&code));
    let stray = Code::new(vec![vec![]], vec![vec![Step::Read(Variable::new(1))]], 1);
    assert!(matches!(check(&stray, &Plan::default()), Err(CheckError::Adapter(_))));
    assert_eq!(
        plan(stray),
        "`AccessVisitor::read` names variable1, but ids must be below \
         `Variables::variable_bound`, which is 1"
    );
    assert_eq!(
        plan(Code::new(vec![vec![1]], vec![vec![]], 0)),
        "`Graph::successors` names block1, but ids must be below `Graph::block_bound`, which is 1"
    );
    let variable = Variable::new(0);
    let steps =
        vec![vec![], vec![Step::Write(variable, Value::new(0))], vec![Step::Read(variable)]];
    let mut homeless = Code::new(vec![vec![1, 2], vec![2], vec![]], steps, 1);
    homeless.origins.push(Origin::Block(Block::new(3)));
    assert_eq!(
        plan(homeless),
        "`Variables::origin` names block3, but ids must be below `Graph::block_bound`, which is 3"
    );
    assert_eq!(
        panic_of(|| SsaBuilder::new().seal(Block::new(0))),
        "`SsaBuilder::seal` was given block0, but that must be declared first"
    );
}

#[test]
fn repair_and_loop_closing_keep_within_a_budget_or_plan_nothing() {
    let (mut repairer, mut closer, mut given_up) = (Repairer::new(), LoopCloser::new(), [0, 0]);
    let mut judge = |which: usize, plan: &Plan, full: &Plan, budget: usize| {
        if source_count(full) <= budget {
            assert_eq!((plan.reads(), plan.left_out()), (full.reads(), &[][..]));
        } else {
            assert!(
                plan.phis().is_empty() && plan.reads().is_empty() && plan.left_out().is_sorted()
            );
            assert!(full.reads().iter().all(|read| plan.left_out().contains(&read.variable())));
            given_up[which] += 1;
        }
    };
    for_all((ssa_code(false), ssa_code(true), 0..4usize), |(damaged, sound, budget)| {
        repairer.set_phi_budget(Some(budget));
        judge(0, repairer.plan(&damaged, &[]), Repairer::new().plan(&damaged, &[]), budget);
        closer.set_phi_budget(Some(budget));
        judge(1, closer.plan(&sound), LoopCloser::new().plan(&sound), budget);
    });
    assert!(given_up.iter().all(|&count| count > 5), "{given_up:?}");
}
