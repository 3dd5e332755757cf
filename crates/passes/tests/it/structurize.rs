//! `structurize`.

#[path = "../../../structure/tests/it/hard_graphs.rs"]
mod hard_graphs;

use crate::structured;
use crate::support::{checked, count_insts, run};
use hard_graphs::{DEEP, FLAT, Shape, Targets};
use phiweb_check::{Interpreter, verify};
use phiweb_ir::{Block, Module, Op, parse};
use phiweb_passes::Context;
use phiweb_passes::flow::structurize;
use phiweb_passes::ssa::regs_to_ssa;
use phiweb_structure::Graph;
use phiweb_testkit::{Check, Features, programs};

fn drop_merges(module: &mut Module) {
    for function in module.parts_mut().1 {
        (0..function.block_bound()).for_each(|at| _ = function.set_merge(Block::new(at), None));
    }
}

fn forks(module: &Module) -> usize {
    count_insts(module, |function, inst| match function.op(inst) {
        Op::Branch => true,
        Op::Switch => function.switch_cases(inst).next().is_some(),
        _ => false,
    })
}

/// The verified result, as text.
fn structurized(text: &str) -> Result<String, String> {
    let mut module = parse(text).unwrap();
    verify(&module).unwrap();
    let (globals, functions) = module.parts_mut();
    checked(structurize)(&mut functions[0], globals).map_err(|error| error.to_string())?;
    verify(&module).unwrap_or_else(|error| panic!("{error}\n{module}"));
    Ok(module.to_string())
}

#[test]
fn any_program_gets_a_structure_and_behaves_the_same() {
    for features in [Features::all(), Features::SSA_PROGRAMS, Features::MEMORY_PROGRAMS] {
        Check::new(programs(features).blocks(16).statements(2))
            .cases(100)
            .prepare(drop_merges)
            .ensure(structured::holds)
            .changes_at_least(0.8)
            .function_pass(checked(structurize));
    }
}

#[test]
fn what_is_structured_stays_as_it_is() {
    for seed in 0..50 {
        let mut module = programs(Features::all()).generate(seed).module().clone();
        run(&mut module, structurize);
        let (text, (globals, functions)) = (module.to_string(), module.parts_mut());
        for function in functions {
            assert_eq!(structurize(function, globals, &mut Context::new()), Ok(false), "{text}");
        }
        assert_eq!(module.to_string(), text);
    }
}

#[test]
fn code_that_had_a_structure_gets_few_more_forks() {
    let (mut before, mut after) = (0, 0);
    for seed in 0..200 {
        let features = Features::STRUCTURED | Features::LOOPS | Features::PHIS;
        let mut module = programs(features).blocks(20).generate(seed).module().clone();
        before += forks(&module);
        drop_merges(&mut module);
        run(&mut module, structurize);
        after += forks(&module);
    }
    assert!(after * 100 <= before * 105, "{before} forks became {after}");
}

#[test]
fn a_counted_loop_keeps_its_form_and_its_blocks() {
    let text = "fn @sum(%n: i32) -> i32 {
entry:
  %zero: i32 = const 0
  jump head
head:
  %i: i32 = phi [entry: %zero], [step: %next]
  %more: bool = ilt %i, %n
  br %more, body, exit
body:
  emit %i
  jump step
step:
  %next: i32 = iadd %i, %n
  jump head
exit:
  ret %i
}
";
    assert_eq!(structurized(text).unwrap(), text.replace("head:", "head: !loop(exit, step)"));
}

#[test]
fn an_endless_loop_of_jumps_is_a_loop() {
    let result = structurized("fn @f() {\nentry:\n  jump spin\nspin:\n  jump spin\n}").unwrap();
    assert!(result.contains("spin: !loop("), "{result}");
}

/// Two loops, with `definitions` between the inner one's two exits and `uses` after the second.
fn leaving_by_a_flag(definitions: &str, uses: &str) -> Result<String, String> {
    structurized(&format!(
        "spirv 1.3
         OpCapability Shader
         @four: i32 = const 4
         @sampler = type OpTypeSampler
         @samplers = type array @sampler, @four
         @to_samplers = type pointer UniformConstant, @samplers
         @to_sampler = type pointer UniformConstant, @sampler
         @to_half = type pointer StorageBuffer, f16
         @bound: @to_samplers = variable
         @buffer: @to_half = variable
         @make = import () -> @sampler
         @take = import (@sampler)
         fn @f(%c: bool, %n: i32) {{
           reg $index: i32
         entry:\n  %bound: @to_samplers = global @bound\n  %half: @to_half = global @buffer\n  jump outer
         outer:\n  jump inner
         inner:\n  br %c, exit, second
         second:\n{definitions}\n  br %c, inner, after
         after:\n{uses}\n  br %c, outer, exit
         exit:\n  ret\n}}"
    ))
}

#[test]
fn a_handle_is_loaded_again_with_the_index_that_it_had() {
    let result = leaving_by_a_flag(
        "$index = iadd %n, %n
         %at: @to_sampler = access_chain %bound, $index
         %s: @sampler = load %at
         $index = mov %n",
        "call @take(%s)\ncall @take(%s)",
    );
    let result = result.unwrap();
    let after = result.split("\nafter:").nth(1).unwrap();
    assert_eq!(after.matches("= load").count(), 1, "{result}");
    assert!(
        after.contains("= access_chain %bound, %") && !result.contains("@sampler = phi"),
        "{result}"
    );
}

#[test]
fn a_number_that_may_only_be_stored_travels_widened() {
    let result = leaving_by_a_flag("%h: f16 = load %half", "store %half, %h").unwrap();
    assert!(result.contains("f32 = phi") && !result.contains("f16 = phi"), "{result}");
}

#[test]
fn a_handle_that_cannot_be_had_again_is_an_error() {
    let error = leaving_by_a_flag("%s: @sampler = call @make()", "call @take(%s)").unwrap_err();
    assert!(error.starts_with("in @f: %s is used after a loop"), "{error}");
}

#[test]
fn a_pointer_is_not_used_outside_the_construct_that_makes_it() {
    let result = structurized(
        "spirv 1.3
         OpCapability Shader
         @four: i32 = const 4
         @words = type array i32, @four
         @to_words = type pointer Private, @words
         @to_word = type pointer Private, i32
         @table: @to_words = variable
         fn @f(%c: bool, %n: i32) {
         entry:\n  %table: @to_words = global @table\n  jump head
         head:\n  %early: @to_word = access_chain %table, %n\n  br %c, body, exit
         body:\n  %late: @to_word = access_chain %table, %n\n  store %early, %n\n  jump step
         step:\n  store %early, %n\n  store %late, %n\n  jump head
         exit:\n  store %early, %n\n  store %early, %n\n  ret\n}",
    );
    let result = result.unwrap();
    let chains_in = |label: &str| {
        let lines = result.lines().skip_while(|line| !line.starts_with(label)).skip(1);
        let block = lines.take_while(|line| line.starts_with(' '));
        block.filter(|line| line.contains("access_chain")).count()
    };
    assert_eq!(["head:", "body:", "step:", "exit:"].map(chains_in), [1, 1, 1, 1], "{result}");
}

#[test]
fn no_case_shares_the_block_of_the_default() {
    let result = structurized(
        "fn @f(%n: i32) {
         entry:\n  switch %n, rest, [1: rest], [2: two], [3: three], [4: rest]
         rest:\n  ret\ntwo:\n  ret\nthree:\n  ret\n}",
    );
    assert!(result.unwrap().contains("switch %n, rest, [2: two], [3: three]\n"));
}

#[test]
fn nesting_is_limited_as_in_spirv() {
    let nest = |depth: usize| {
        let heads = (0..depth).map(|k| format!("h{k}:\n  jump h{}\n", k + 1));
        let latches = (depth..2 * depth)
            .map(|k| format!("h{k}:\n  br %c, h{}, h{}\n", 2 * depth - 1 - k, k + 1));
        let blocks = String::from_iter(heads.chain(latches));
        structurized(&format!(
            "fn @f(%c: bool) {{\nentry:\n  jump h0\n{blocks}h{}:\n  ret\n}}",
            2 * depth
        ))
    };
    assert!(nest(1023).is_ok());
    let error = "in @f: its loops and selections would nest 1024 deep, and SPIR-V allows 1023";
    assert_eq!(nest(1024).unwrap_err(), error);
}

#[test]
fn exits_with_values_of_their_own_share_one_phi() {
    // A call keeps each exit out of the loop, so they all pass its merge block.
    let exits = String::from_iter((0..50).map(|k| {
        format!(
            "test{k}:\n  %v{k}: i32 = imul %n, %n\n  br %c, exit{k}, test{}
             exit{k}:\n  call @take(%v{k})\n  ret\n",
            k + 1
        )
    }));
    let result = structurized(&format!(
        "@take = import (i32)
         fn @f(%c: bool, %n: i32) {{\nentry:\n  jump test0\n{exits}test50:\n  jump test0\n}}"
    ));
    let result = result.unwrap();
    // The other is the flag's.
    assert_eq!(result.matches("= phi").count(), 2, "{result}");
}

#[test]
fn exits_through_a_wide_junction_get_their_own_values() {
    // Two tests lead to each exit. It uses a value from just before them, and passes on an older one.
    let exits = (1..=40).map(|k| {
        let (before, next) = (k - 1, k + 1);
        format!(
            "test{k}:\n  %v{k}: i32 = iadd %v{before}, %one\n  %is{k}: bool = ieq %v{k}, %n
               br %is{k}, exit{k}, again{k}
             again{k}:\n  %too{k}: bool = ieq %v{k}, %m\n  br %too{k}, exit{k}, test{next}
             exit{k}:\n  call @show(%v{k})\n  jump end\n"
        )
    });
    let sources = Vec::from_iter((1..=40).map(|k| format!("[exit{k}: %v{}]", k - 1))).join(", ");
    let text = format!(
        "fn @f(%n: i32, %m: i32) -> i32 {{
         entry:\n  %one: i32 = const 1\n  jump head
         head:\n  %v0: i32 = phi [entry: %one], [test41: %v40]\n  jump test1
         {}test41:\n  jump head
         end:\n  %last: i32 = phi {sources}\n  ret %last\n}}
         fn @show(%x: i32) {{\nentry:\n  emit %x\n  ret\n}}",
        String::from_iter(exits)
    );
    let result = structurized(&text).unwrap();
    assert!(result.matches("= phi").count() < 4 * 40, "{result}");
    let after = parse(&result).unwrap();
    for n in 2..90_i32 {
        let outcome = Interpreter::new(&after).run(&after.functions()[0], &[n.into(), 60.into()]);
        assert_eq!(outcome.to_string(), format!("{} {}", n.min(60), n.min(60) - 1));
    }
}

#[test]
fn the_entries_of_a_loop_are_limited_as_the_cases_of_spirv() {
    let count = 16_385;
    let chain = (1..=count).map(|k| format!("b{k}:\n  br %c, b{}, b{}\n", k - 1, k + 1));
    let error = structurized(&format!(
        "fn @f(%c: bool) {{\nentry:\n  br %c, b1, b{count}\n{}b0:\n  ret\nb{}:\n  ret\n}}",
        String::from_iter(chain),
        count + 1
    ));
    assert!(error.unwrap_err().ends_with("SPIR-V allows 16383 cases"));
}

/// Every block changes one variable, and goes where its new value says.
fn hard_graph_in_ssa(last: usize, targets: Targets) -> Module {
    let blocks = (0..last).map(|at| {
        let targets = Vec::from_iter(Shape { last, targets }.successors(Block::new(at)));
        let cases = (1..targets.len()).map(|n| format!(", [{n}: at{}]", targets[n].index()));
        format!(
            "at{at}:\n  $x = imul $x, %factor\n  $x = iadd $x, %seed\n  emit $x
               %count{at}: u32 = const {}\n  %high{at}: u32 = ushr $x, %shift
               %way{at}: u32 = umod %high{at}, %count{at}\n  switch %way{at}, at{}{}\n",
            targets.len(),
            targets[0].index(),
            String::from_iter(cases)
        )
    });
    let text = format!(
        "fn @f(%seed: u32) -> u32 {{\n  reg $x: u32
         entry:\n  %factor: u32 = const 1664525\n  %shift: u32 = const 16\n  $x = mov %seed\n  jump at0
         {}at{last}:\n  ret $x\n}}",
        String::from_iter(blocks)
    );
    let mut module = parse(&text).unwrap();
    run(&mut module, regs_to_ssa);
    module
}

#[test]
fn hard_graphs_behave_the_same_and_grow_in_proportion() {
    for (name, targets) in FLAT.into_iter().chain(DEEP) {
        let [small, large] = [12, 120].map(|last| {
            let before = hard_graph_in_ssa(last, targets);
            let mut after = before.clone();
            run(&mut after, structurize);
            for seed in 1..10_u32 {
                let outcome = |module: &Module, fuel| {
                    Interpreter::new(module).fuel(fuel).run(&module.functions()[0], &[seed.into()])
                };
                let is_same = outcome(&after, 20_000).refines(&outcome(&before, 2_000));
                assert!(is_same, "{name}, with {last} blocks and the seed {seed}");
            }
            let function = &after.functions()[0];
            function.all_insts().map(|inst| 1 + function.operands(inst).len()).sum::<usize>()
        });
        assert!(large < 15 * small, "{name}: {small} words became {large}");
    }
}
