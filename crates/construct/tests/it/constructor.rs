use std::collections::BTreeSet;

use phiweb_cfg::{Cfg, Dominators};
use phiweb_construct::*;
use phiweb_phi::Simplifier;

use crate::graphs::{for_all, iterated_frontier, ladder};
use crate::run::agrees;
use crate::variable_code::{Code, Step, code};

/// Where pruned SSA has a phi for `variable`.
fn pruned(code: &Code, tree: &Dominators, variable: Variable) -> Vec<Block> {
    let writes =
        |step: &Step| matches!(*step, Step::Write(v, _) | Step::Forget(v) if v == variable);
    let reads = |step: &Step| matches!(*step, Step::Read(v) | Step::Load(v, _) if v == variable);
    let writers =
        Vec::from_iter(code.blocks().filter(|b| code.steps[b.index()].iter().any(writes)));
    let exposed = Vec::from_iter(code.blocks().map(|block| {
        let late =
            code.steps.iter().flatten().any(|&step| step == Step::ReadAtEnd(block, variable));
        let first = code.steps[block.index()].iter().find(|step| reads(step) || writes(step));
        first.map_or(late, reads)
    }));
    let mut blocks = iterated_frontier(&code.graph, tree, &writers);
    blocks.retain(|&start| {
        let onward = code.graph.reach([start], |b| exposed[b.index()] || !writers.contains(&b));
        onward.iter().any(|block| exposed[block.index()])
    });
    blocks
}

#[test]
fn plans_are_right_and_no_larger_than_pruned_ssa() {
    let (mut constructor, mut phis_seen) = (Constructor::default(), 0);
    for_all(code(), |code| {
        let plan = constructor.run(&code);
        assert_eq!(check(&code, plan), Ok(()));
        assert!(agrees(&code, plan));
        assert_eq!(plan.reads(), Constructor::default().run(&code).reads());

        let (phis, tree) = (plan.phis(), Dominators::new(&Cfg::new(&code)));
        let variables = (0..code.variable_bound()).map(Variable::new);
        let mut allowed = Vec::from_iter(variables.map(|variable| pruned(&code, &tree, variable)));
        for phi in phis.iter() {
            let allowed = &mut allowed[phis.variable(phi).index()];
            allowed.swap_remove(allowed.iter().position(|&b| b == phis.block(phi)).unwrap());
            let live = phis.incoming(phi).filter(|&(from, _)| tree.is_reachable(from));
            let mut sources = BTreeSet::from_iter(live.map(|s| s.1).chain(phis.entry_source(phi)));
            sources.remove(&Definition::Phi(phi));
            assert!(sources.len() > 1, "{phi} is trivial");
        }
        // The planner shows the simplifier only the phis that it suspects.
        assert!(!Simplifier::new().run(&mut phis.clone(), &tree, &|value| code.origin(value)));
        phis_seen += phis.len();
    });
    assert!(phis_seen > 1000);
}

/// Blocks with no edges change nothing, except that a function is no longer small enough for bit sets.
#[test]
fn small_and_large_functions_get_the_same_plan() {
    let mut constructor = Constructor::new();
    let mut edits = |code: &Code| {
        let plan = constructor.plan(code);
        let phis = plan.phis();
        let describe = |phi| (phi, phis.block(phi), Vec::from_iter(phis.sources(phi)));
        (plan.reads().to_vec(), Vec::from_iter(phis.iter().map(describe)))
    };
    for_all(code(), |mut code| {
        let small = edits(&code);
        code.graph.targets.extend(vec![Vec::new(); 64]);
        code.steps.extend(vec![Vec::new(); 64]);
        assert_eq!(small, edits(&code));
    });
}

#[test]
fn provenance_has_every_value_that_a_variable_is_read_as() {
    for_all(code(), |code| {
        let mut constructor = Constructor::default();
        let plan = constructor.run(&code);
        let held =
            BTreeSet::from_iter(plan.provenance().map(|(variable, _, value)| (variable, value)));
        for read in plan.reads() {
            let initial = code.initial_value(read.variable()).map(Definition::Value);
            let ordinary =
                [Some(Definition::Undefined), initial].contains(&Some(read.definition()));
            assert!(ordinary || held.contains(&(read.variable(), read.definition())));
            assert!(read.result().is_none_or(|r| plan.replacement(r) == Some(read.definition())));
        }
    });
}

const X: Variable = Variable::from_raw_unchecked(0);

#[test]
fn the_caller_chooses_what_an_uninitialised_read_gives() {
    let [zero, five] = [0, 5].map(Value::new);
    let steps = vec![vec![], vec![Step::Write(X, five)], vec![Step::Read(X)]];
    let mut code = Code::new(vec![vec![1, 2], vec![2], vec![]], steps, 1);
    code.origins = vec![Origin::Outside; 6];
    let mut constructor = Constructor::default();
    assert_eq!(constructor.run(&code).reads()[0].definition(), Definition::Value(five));

    code.initial = vec![Some(zero)];
    let phis = constructor.run(&code).phis();
    let sources = phis.iter().flat_map(|phi| phis.incoming(phi)).map(|source| source.1);
    assert!(sources.eq([zero, five].map(Definition::Value)));
}

#[test]
fn a_variable_copied_to_itself_in_an_irreducible_loop_needs_no_phi() {
    let copy = |id| vec![Step::Load(X, Value::new(id)), Step::Write(X, Value::new(id))];
    let steps = vec![vec![Step::Write(X, Value::new(0))], copy(1), copy(2)];
    let code = Code::new(vec![vec![1, 2], vec![2], vec![1]], steps, 1);
    assert!(Constructor::default().run(&code).phis().is_empty());
}

/// Each variable is live through the whole chain of triangles, and changed in one of them.
#[test]
fn many_long_lived_variables() {
    let size = 10_000;
    let triangle = |k: usize| [vec![2 * k + 1, 2 * k + 2], vec![2 * k + 2]];
    let targets = (0..size).flat_map(triangle).chain([vec![]]).collect();
    let mut steps = vec![Vec::new(); 2 * size + 1];
    for (k, variable) in (0..size).map(Variable::new).enumerate() {
        steps[0].push(Step::Write(variable, Value::new(k)));
        steps[2 * k + 1].push(Step::Write(variable, Value::new(size + k)));
        steps[2 * size].push(Step::Read(variable));
    }
    let (code, mut constructor) = (Code::new(targets, steps, size), Constructor::default());
    let plan = constructor.run(&code);
    assert_eq!((plan.phis().len(), check(&code, plan)), (size, Ok(())));
}

#[test]
fn deep_nests_fit_a_small_stack() {
    let depth = 50_000;
    let step = |block| vec![Step::Read(X), Step::Write(X, Value::new(block))];
    let code = Code::new(ladder(depth).targets, (0..=2 * depth).map(step).collect(), 1);
    let work = move || {
        let mut constructor = Constructor::default();
        let plan = constructor.run(&code);
        (plan.phis().len(), check(&code, plan))
    };
    let thread = std::thread::Builder::new().stack_size(128 << 10).spawn(work).unwrap();
    assert_eq!(thread.join().unwrap(), (depth, Ok(())));
}
