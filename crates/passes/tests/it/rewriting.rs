//! `const-fold`, `algebraic`, `cse`, `remove-phis`, `peephole-ffma` and `simplify`.

use crate::support::{FunctionPass, checked, count_insts, has_inst, run};
use phiweb_cfg::Cfg;
use phiweb_core::{Block, Graph};
use phiweb_ir::{Form, Function, Inst, Module, Op, eval, parse};
use phiweb_passes::PassError;
use phiweb_passes::opt::{algebraic, const_fold, cse, peephole_ffma, remove_phis, simplify};
use phiweb_passes::ssa::{regs_to_ssa, vars_to_ssa};
use phiweb_testkit::{Check, Features, Program, config, graphs, preserves_behaviour, programs};
use proptest::prelude::*;
use std::fmt::Write;

/// Runs `pass`, and says whether it changed anything.
fn apply(module: &mut Module, pass: FunctionPass) -> Result<bool, PassError> {
    let ((globals, functions), mut pass) = (module.parts_mut(), checked(pass));
    functions.iter_mut().try_fold(false, |changed, function| Ok(pass(function, globals)? | changed))
}

/// Checks `pass`, and that in a twentieth of the programs it removes an instruction of each of `ops`.
fn check_removes(check: Check<'_>, pass: FunctionPass, ops: &[Op]) {
    let mut removals = vec![0; ops.len()];
    let report = check.module_pass(|module| {
        let count =
            |module: &Module, op: Op| count_insts(module, |function, inst| function.op(inst) == op);
        let before: Vec<usize> = ops.iter().map(|&op| count(module, op)).collect();
        let changed = apply(module, pass);
        for ((removals, &op), before) in removals.iter_mut().zip(ops).zip(before) {
            *removals += u32::from(count(module, op) < before);
        }
        changed
    });
    assert!(removals.iter().all(|&count| 20 * count >= report.programs), "{ops:?}: {removals:?}");
}

fn has_live_inst(module: &Module, test: impl Fn(&Function, Inst) -> bool) -> bool {
    let is_live = |function: &Function, inst: Inst| {
        Cfg::new(function).is_reachable(function.block_of(inst).unwrap())
    };
    has_inst(module, |function, inst| test(function, inst) && is_live(function, inst))
}

fn into_ssa(module: &mut Module) {
    run(module, regs_to_ssa);
    run(module, vars_to_ssa);
}

#[test]
fn each_pass_accepts_any_mix_of_values_and_registers() {
    for pass in [const_fold, algebraic, cse, remove_phis, simplify] {
        Check::new(Features::all()).changes_at_least(0.1).function_pass(checked(pass));
    }
}

#[test]
fn const_fold_leaves_no_defined_operation_on_constants() {
    let is_foldable = |function: &Function, inst: Inst| {
        let operands: Option<Vec<_>> =
            function.operands(inst).iter().map(|&operand| function.constant(operand)).collect();
        matches!(function.op(inst).form(), Form::LaneWise(..) | Form::Reduction(..))
            && operands.is_some_and(|operands| {
                eval::constant(function.op(inst), function.result_type(inst), &operands).is_some()
            })
    };
    Check::new(Features::all())
        .prepare(into_ssa)
        .changes_at_least(0.5)
        .ensure(|after| !has_live_inst(after, is_foldable))
        .function_pass(checked(const_fold));
}

#[test]
fn algebraic_folds_arithmetic_lanes_and_aggregates() {
    let operations = [Op::IAdd, Op::ISub, Op::INeg, Op::IAnd, Op::IXor, Op::INot, Op::IEq];
    let dense = programs(Features::SSA_PROGRAMS | Features::WIDTHS).operations(&operations);
    check_removes(Check::new(dense), algebraic, &[Op::ISub, Op::IXor, Op::Vec]);
    check_removes(
        Check::new(Features::all()).prepare(into_ssa),
        algebraic,
        &[Op::Extract, Op::Mov],
    );
}

#[test]
fn cse_merges_arithmetic_pointers_and_loads() {
    let dense = programs(Features::SSA_PROGRAMS).operations(&[Op::IAdd, Op::ISub]);
    check_removes(Check::new(dense), cse, &[Op::IAdd, Op::Const]);
    check_removes(Check::new(Features::MEMORY_PROGRAMS | Features::GLOBALS), cse, &[Op::Load]);
}

#[test]
fn remove_phis_leaves_no_phi_of_one_value() {
    let is_trivial = |function: &Function, inst: Inst| {
        let mut others =
            function.operands(inst).iter().filter(|&&source| source != inst.value().into());
        function.op(inst) == Op::Phi
            && others.next().is_none_or(|first| others.all(|other| other == first))
    };
    let check = Check::new(Features::SSA_PROGRAMS);
    check_removes(check.ensure(|after| !has_live_inst(after, is_trivial)), remove_phis, &[Op::Phi]);
}

#[test]
fn peephole_ffma_fuses() {
    let features = Features::SSA_PROGRAMS
        | Features::FLOATS
        | Features::FLAGS
        | Features::DEBUG
        | Features::REGISTERS;
    let dense = programs(features).operations(&[Op::FMul, Op::FAdd, Op::FSub]).statements(16);
    check_removes(Check::new(dense), peephole_ffma, &[Op::FAdd, Op::FSub]);
}

#[test]
fn simplify_works_on_what_promotion_leaves() {
    let check = Check::new(Features::all()).prepare(into_ssa);
    check_removes(check, simplify, &[Op::Phi, Op::Extract, Op::Load, Op::Const]);
}

const MEMORY: &str = "
@two: u32 = const 2
@pair = type array i32, @two
@local = type pointer Function, @pair
@element = type pointer Function, i32
@private = type pointer Private, i32
@g: @private = variable

fn @bump(%p: @element) {
entry:
  %g: @private = global @g
  %old: i32 = load %p
  %new: i32 = inot %old
  store %p, %new
  store %g, %old
  %again: i32 = load %p
  emit %again
  ret
}

fn @f(%seed: i32) {
  reg $steps: i32
start:
  %a: @local = variable
  %b: @local = variable
  %c: @element = variable
  %k: i32x3 = const 0, 1, 1103515245
  %top: i32 = const 29
  %g: @private = global @g
  %bit: i32 = iand %seed, %k.y
  %true: bool = const true
  %a0: @element = access_chain %a, %k.x
  %a1: @element = access_chain %a, %k.y
  %an: @element = access_chain %a, %bit
  %b0: @element = access_chain %b, %k.x
  %b1: @element = access_chain %b, %k.y
  %either: @element = select %true, %c, %b1
  $steps = mov %seed
";
const POINTERS: [&str; 8] = ["%a0", "%a1", "%an", "%b0", "%b1", "%c", "%either", "%g"];

/// Loads, stores, copies and calls over a few overlapping pointers, on a graph of any shape.
fn memory_traffic() -> impl Strategy<Value = Program> {
    let accesses = prop::collection::vec((0..8usize, 0..10u8, 0..POINTERS.len()), 0..24);
    (graphs(8), accesses, any::<u64>()).prop_map(|(graph, accesses, seed)| {
        let mut text = MEMORY.to_owned();
        let mut line = |line: String| writeln!(text, "{line}").unwrap();
        POINTERS.iter().for_each(|pointer| line(format!("store {pointer}, %seed")));
        line("jump b0".into());
        for block in 0..graph.block_bound() {
            line(format!("b{block}:\n$steps = imul $steps, %k.z\n$steps = iadd $steps, %k.y"));
            let here = accesses
                .iter()
                .enumerate()
                .filter(|(_, access)| access.0 % graph.block_bound() == block);
            for (id, &(_, kind, pointer)) in here {
                line(match (kind, POINTERS[pointer]) {
                    (0, _) => "call @bump(%c)".into(),
                    (1, _) => "copy_memory %b, %a".into(),
                    (2, pointer) => format!("store {pointer}, %seed"),
                    (3 | 4, pointer) => {
                        format!("%v{id}: i32 = mov $steps\nstore {pointer}, %v{id}")
                    }
                    (_, pointer) => format!("%v{id}: i32 = load {pointer}\nemit %v{id}"),
                });
            }
            // A case for each edge, and one way in eight to stop.
            let targets: Vec<Block> = graph.successors(Block::new(block)).collect();
            let cases = targets.iter().cycle().take(7).enumerate();
            let cases: String =
                cases.map(|(case, target)| format!(", [{case}: b{}]", target.index())).collect();
            line(format!("%way{block}: i32 = ushr $steps, %top\nswitch %way{block}, exit{cases}"));
        }
        line("exit:\nret\n}".into());
        let module = parse(&text).unwrap();
        let entry = module.function_named("f").unwrap().global();
        Program::new(module, entry, seed)
    })
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn no_load_misses_a_write(program in memory_traffic()) {
        preserves_behaviour(&program, |module| apply(module, cse))?;
        preserves_behaviour(&program, |module| apply(module, simplify))?;
    }
}
