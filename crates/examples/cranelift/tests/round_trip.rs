//! Both directions, judged by Cranelift's own verifier and interpreter.

use std::fmt::Write;

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Function, Opcode};
use cranelift_codegen::{settings, verify_function};
use cranelift_interpreter::environment::FunctionStore;
use cranelift_interpreter::interpreter::{Interpreter, InterpreterState};
use cranelift_interpreter::step::ControlFlow;
use phiweb_construct::Constructor;
use phiweb_destruct::Destructor;
use phiweb_example_cranelift::{into_ssa, out_of_ssa};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn parse(text: &str) -> Function {
    cranelift_reader::parse_functions(text).unwrap().remove(0)
}

/// Verifies `function`, which takes and gives an `i32`, and runs it on a few arguments.
fn results(function: &Function) -> Vec<DataValue> {
    let flags = settings::Flags::new(settings::builder());
    verify_function(function, &flags).unwrap_or_else(|errors| panic!("{errors}\n{function}"));
    let run = |argument| {
        let mut store = FunctionStore::default();
        store.add("f".into(), function);
        let state = InterpreterState::default().with_function_store(store);
        let mut interpreter = Interpreter::new(state).with_fuel(Some(100_000));
        match interpreter.call_by_name("f", &[DataValue::I32(argument)]).unwrap() {
            ControlFlow::Return(values) => values[0].clone(),
            other => panic!("{other:?}"),
        }
    };
    [0, 1, 2, 5].map(run).into()
}

fn count(function: &Function, opcode: Opcode) -> usize {
    let all = function.layout.blocks().flat_map(|block| function.layout.block_insts(block));
    all.filter(|&inst| function.dfg.insts[inst].opcode() == opcode).count()
}

fn phis(function: &Function) -> usize {
    function.layout.blocks().skip(1).map(|block| function.dfg.num_block_params(block)).sum()
}

/// Goes into SSA, out and in again, and gives the first two stages.
fn round_trip(mut function: Function) -> [Function; 2] {
    let (expected, mut constructor) = (results(&function), Constructor::default());
    into_ssa(&mut function, I64, &mut constructor);
    assert_eq!(results(&function), expected);
    let in_ssa = function.clone();
    out_of_ssa(&mut function, I64, &mut Destructor::new()).unwrap();
    assert_eq!(results(&function), expected);
    assert_eq!(phis(&function), 0);
    let out = function.clone();
    into_ssa(&mut function, I64, &mut constructor);
    assert_eq!(results(&function), expected);
    [in_ssa, out]
}

#[test]
fn a_swap_whose_old_value_outlives_the_loop() {
    let function = parse(
        "function %f(i32) -> i32 {
        block0(v0: i32):
            v1 = iconst.i32 1
            v2 = iconst.i32 7
            jump block1(v1, v2, v0)
        block1(v3: i32, v4: i32, v5: i32):
            v6 = isub v5, v1
            brif v5, block1(v4, v3, v6), block2
        block2:
            v7 = imul v3, v2
            v8 = iadd v7, v5
            return v8
        }",
    );
    let [_, out] = round_trip(function);
    assert_eq!(results(&out), [7, 49, 7, 49].map(DataValue::I32));
}

#[test]
fn repeated_edges_with_different_arguments_are_split() {
    let function = parse(
        "function %f(i32) -> i32 {
        block0(v0: i32):
            v1 = iconst.i32 10
            v2 = iconst.i32 20
            br_table v0, block1(v0), [block1(v1), block1(v2), block1(v1)]
        block1(v3: i32):
            return v3
        }",
    );
    let [in_ssa, out] = round_trip(function);
    assert!(out.layout.blocks().count() > in_ssa.layout.blocks().count());
    assert_eq!(results(&out), [10, 20, 10, 5].map(DataValue::I32));
}

#[test]
fn a_slot_that_escapes_or_is_read_in_part_stays() {
    let function = parse(
        "function %f(i32) -> i32 {
            ss0 = explicit_slot 4
            ss1 = explicit_slot 4
            ss2 = explicit_slot 8
        block0(v0: i32):
            v1 = stack_addr.i64 ss0
            v2 = stack_addr.i64 ss1
            v3 = stack_addr.i64 ss2
            store v0, v1
            store v0, v2
            store v1, v3
            v4 = load.i64 v3
            v5 = load.i32 v4
            v6 = load.i8 v2
            v7 = uextend.i32 v6
            v8 = iadd v5, v7
            return v8
        }",
    );
    let [in_ssa, _] = round_trip(function);
    assert_eq!([Opcode::Load, Opcode::Store].map(|opcode| count(&in_ssa, opcode)), [2, 2]);
}

#[test]
fn a_slot_written_on_one_path_and_in_dead_code() {
    let function = parse(
        "function %f(i32) -> i32 {
            ss0 = explicit_slot 4
        block0(v0: i32):
            v1 = stack_addr.i64 ss0
            brif v0, block1, block3
        block1:
            store v0, v1
            jump block3
        block2:
            v2 = load.i32 v1
            store v2, v1
            brif v2, block2, block3
        block3:
            v3 = load.i32 v1
            v4 = imul v3, v0
            return v4
        }",
    );
    let [in_ssa, out] = round_trip(function);
    assert_eq!((phis(&in_ssa), count(&in_ssa, Opcode::Store)), (1, 0));
    assert_eq!(results(&out), [0, 1, 4, 25].map(DataValue::I32));
}

/// Slots 0 to 3 are the program's, and slot 4 counts down so that it ends.
const SLOTS: usize = 5;

/// Assignments `(to, from, other, is_copy)`, the slot to branch on, and the targets.
type Body = (Vec<(usize, usize, usize, bool)>, usize, Vec<usize>);

/// Body `k` is in blocks `2k + 2` and `2k + 3`. Block 1 returns a mix of the slots.
fn program(bodies: &[Body]) -> String {
    let mut text = String::from("function %f(i32) -> i32 {\n");
    (0..SLOTS).for_each(|slot| writeln!(text, "ss{slot} = explicit_slot 4").unwrap());
    text += "block0(v10: i32):\nv11 = iconst.i32 1\nv12 = iconst.i32 3\n";
    let mut names = 20..;
    let mut define = |text: &mut String, operation: String| {
        let name = format!("v{}", names.next().unwrap());
        writeln!(text, "{name} = {operation}").unwrap();
        name
    };
    for slot in 0..SLOTS {
        let start = define(&mut text, format!("iconst.i32 {}", 5 * slot));
        let start = define(&mut text, format!("iadd {start}, v10"));
        writeln!(text, "v{slot} = stack_addr.i64 ss{slot}\nstore {start}, v{slot}").unwrap();
    }
    text += "jump block2\nblock1:\n";
    let mix = (0..4).fold("v11".to_owned(), |mix, slot| {
        let value = define(&mut text, format!("load.i32 v{slot}"));
        let scaled = define(&mut text, format!("imul.i32 {mix}, v12"));
        define(&mut text, format!("iadd {scaled}, {value}"))
    });
    writeln!(text, "return {mix}").unwrap();
    for (index, (assignments, selector, targets)) in bodies.iter().enumerate() {
        let (head, body) = (2 * index + 2, 2 * index + 3);
        writeln!(text, "block{head}:").unwrap();
        let fuel = define(&mut text, "load.i32 v4".into());
        let less = define(&mut text, format!("isub {fuel}, v11"));
        writeln!(text, "store {less}, v4\nbrif {fuel}, block{body}, block1\nblock{body}:").unwrap();
        for &(to, from, other, is_copy) in assignments {
            let mut value = define(&mut text, format!("load.i32 v{from}"));
            if !is_copy {
                let other = define(&mut text, format!("load.i32 v{other}"));
                value = define(&mut text, format!("iadd {value}, {other}"));
            }
            writeln!(text, "store {value}, v{to}").unwrap();
        }
        let selector = define(&mut text, format!("load.i32 v{selector}"));
        let selector = define(&mut text, format!("band {selector}, v12"));
        let labels =
            targets.iter().map(|target| format!("block{}", 2 * (target % bodies.len()) + 2));
        let labels = Vec::from_iter(labels);
        writeln!(text, "br_table {selector}, {}, [{}]", labels[0], labels[1..].join(", ")).unwrap();
    }
    text + "}"
}

fn bodies() -> impl Strategy<Value = Vec<Body>> {
    let slot = || 0..SLOTS - 1;
    let assignments = prop::collection::vec((slot(), slot(), 0..SLOTS, any::<bool>()), 0..5);
    prop::collection::vec((assignments, 0..SLOTS, prop::collection::vec(0..8usize, 1..4)), 1..8)
}

proptest! {
    #![proptest_config(Config {
        cases: 100,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(1),
        ..Config::default()
    })]

    #[test]
    fn generated_programs_keep_their_results(bodies in bodies()) {
        let [in_ssa, _] = round_trip(parse(&program(&bodies)));
        prop_assert_eq!(count(&in_ssa, Opcode::Store), 0);
        prop_assert!(phis(&in_ssa) > 0);
    }
}
