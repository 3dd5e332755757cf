use std::collections::BTreeMap;

use phiweb_cfg::Cfg;
use phiweb_construct::*;
use proptest::prelude::*;

use crate::graphs::for_all;
use crate::variable_code::{Code, Step, code};

/// Emits `code`, whose entry is block 0, and gives the value that each read returned.
fn emit(builder: &mut SsaBuilder, code: &Code, seal: bool) -> BTreeMap<Site, Value> {
    let cfg = Cfg::of_program(code);
    builder.clear();
    code.initial.iter().for_each(|&initial| _ = builder.declare_variable(initial));
    code.blocks().for_each(|_| _ = builder.declare_block());
    let mut missing = Vec::from_iter(code.blocks().map(|block| cfg.predecessors(block).len()));
    let mut placeholders = (1000..).map(Value::new);
    let (mut answers, mut loaded) = (BTreeMap::new(), BTreeMap::new());
    for &block in cfg.blocks() {
        for (site, step) in code.sited(block) {
            match step {
                Step::Write(variable, value) => {
                    builder.write(variable, block, *loaded.get(&value).unwrap_or(&value));
                }
                Step::Read(variable) | Step::Load(variable, _) => {
                    let value = builder.read(variable, block, || placeholders.next().unwrap());
                    answers.insert(site, value);
                    if let Step::Load(_, result) = step {
                        loaded.insert(result, value);
                    }
                }
                _ => {}
            }
        }
        for target in code.successors(block) {
            builder.add_edge(block, target);
            missing[target.index()] -= 1;
            if seal && missing[target.index()] == 0 {
                builder.seal(target);
            }
        }
    }
    answers
}

/// Turns the block ids until the entry is 0, and drops what a front end cannot say.
fn emittable(mut code: Code) -> Code {
    let (entry, count) = (std::mem::take(&mut code.graph.entry), code.block_bound());
    code.graph.targets.rotate_left(entry);
    code.graph.targets.iter_mut().flatten().for_each(|to| *to = (*to + count - entry) % count);
    code.steps.rotate_left(entry);
    for steps in &mut code.steps {
        steps.retain(|step| !matches!(step, Step::Forget(_) | Step::ReadAtEnd(..)));
    }
    code.origins.clear();
    if entry % 2 == 0 {
        code.initial.fill(Some(Value::new(0)));
    }
    code
}

#[test]
fn the_result_is_right_and_as_small_as_with_the_whole_function_in_view() {
    let mut builder = SsaBuilder::default();
    for_all((code().prop_map(emittable), prop::bool::weighted(0.8)), |(code, seal)| {
        let answers = emit(&mut builder, &code, seal);
        let built = builder.finish();

        let (cfg, mut plan) = (Cfg::new(&code), Constructor::default().run(&code).clone());
        // Which phis of undefined are dropped can depend on the order in which they are met.
        if !code.initial.contains(&None) {
            assert_eq!(built.phis().len(), plan.phis().len());
        }
        *plan.phis_mut() = built.phis().clone();
        for (index, read) in plan.reads().to_vec().iter().enumerate() {
            let value = answers[&read.site()];
            if cfg.is_reachable(read.block()) {
                plan.set_definition(
                    index,
                    built.replacement(value).unwrap_or(Definition::Value(value)),
                );
            }
        }
        assert_eq!(check(&code, &plan), Ok(()));
    });
}

/// A block's bindings are found in one way while they are few, and in another after that.
#[test]
fn a_block_knows_every_variable_however_many_it_has() {
    let mut builder = SsaBuilder::default();
    let (block, mut variables) = (builder.declare_block(), Vec::new());
    for count in 0..80 {
        variables.push(builder.declare_variable(None));
        builder.write(variables[count], block, Value::new(count));
        for &variable in &variables {
            assert_eq!(builder.read(variable, block, || unreachable!()), variable.index());
        }
    }
}

/// Walking back from each read to its write would take hundreds of millions of steps.
#[test]
fn many_variables_live_through_many_joins() {
    let (mut builder, size) = (SsaBuilder::default(), 20_000);
    let variables = Vec::from_iter((0..size).map(|_| builder.declare_variable(None)));
    let mut block = builder.declare_block();
    variables.iter().for_each(|&v| builder.write(v, block, Value::new(v.index())));
    for _ in 0..size {
        let [arm, join] = [(); 2].map(|()| builder.declare_block());
        [(block, arm), (block, join), (arm, join)]
            .into_iter()
            .for_each(|(a, b)| builder.add_edge(a, b));
        [arm, join].into_iter().for_each(|sealed| builder.seal(sealed));
        block = join;
    }
    let read = variables.iter().map(|&v| builder.read(v, block, || Value::new(size + v.index())));
    let read = Vec::from_iter(read);
    let plan = builder.finish();
    assert!(plan.phis().is_empty());
    let expected = (0..size).map(|id| Some(Definition::Value(Value::new(id))));
    assert!(read.into_iter().map(|value| plan.replacement(value)).eq(expected));
}

#[test]
#[should_panic(expected = "an edge was added to block1 after it was sealed")]
fn a_sealed_block_takes_no_edge() {
    let mut builder = SsaBuilder::default();
    let [entry, next] = [(); 2].map(|()| builder.declare_block());
    builder.seal(next);
    builder.add_edge(entry, next);
}
