//! `from-ssa`, `from-ssa-phi-webs` and `from-ssa-packed`.

use crate::support::{checked, count_insts, has_inst, run};
use phiweb_ir::{Flags, Function, Module, Op, parse};
use phiweb_passes::opt::copy_prop;
use phiweb_passes::ssa::{from_ssa, from_ssa_packed, from_ssa_phi_webs, regs_to_ssa};
use phiweb_testkit::{Check, Features, programs};

fn no_phi_is_left(module: &Module) -> bool {
    !has_inst(module, |function, inst| {
        function.op(inst) == Op::Phi && module.globals().allows_register(function.result_type(inst))
    })
}

fn no_number_is_left_in_a_value(module: &Module) -> bool {
    !has_inst(module, |function, inst| {
        let is_computed = function.result(inst).is_some() && !function.op(inst).is_leaf();
        is_computed && function.result_type(inst).is_numeric()
    })
}

#[test]
fn from_ssa_preserves_behaviour() {
    for features in [Features::SSA_PROGRAMS, Features::all()] {
        Check::new(features)
            .cases(150)
            .changes_at_least(0.5)
            .ensure(|after| no_phi_is_left(after) && no_number_is_left_in_a_value(after))
            .function_pass(checked(from_ssa));
    }
}

#[test]
fn from_ssa_phi_webs_preserves_behaviour() {
    for features in [Features::SSA_PROGRAMS, Features::all()] {
        Check::new(features)
            .cases(150)
            .changes_at_least(0.3)
            .ensure(no_phi_is_left)
            .function_pass(checked(from_ssa_phi_webs));
    }
}

#[test]
fn webs_that_copy_propagation_has_tangled_come_apart() {
    Check::new(Features::REGISTER_PROGRAMS)
        .cases(150)
        .changes_at_least(0.2)
        .prepare(|module| {
            run(module, regs_to_ssa);
            run(module, copy_prop);
        })
        .ensure(no_phi_is_left)
        .function_pass(checked(from_ssa_phi_webs));
}

#[test]
fn from_ssa_packed_preserves_behaviour() {
    for features in [Features::SSA_PROGRAMS, Features::all()] {
        Check::new(features)
            .cases(150)
            .changes_at_least(0.5)
            .ensure(|after| no_phi_is_left(after) && no_number_is_left_in_a_value(after))
            .function_pass(checked(from_ssa_packed));
    }
}

fn register_count(module: &Module) -> usize {
    module.functions().iter().map(|function| function.registers().count()).sum()
}

#[test]
fn packing_adds_no_move_and_keeps_marks_apart() {
    let (mut plain_registers, mut packed_registers) = (0, 0);
    for seed in 0..60 {
        let mut plain = programs(Features::all()).generate(seed).module().clone();
        run(&mut plain, regs_to_ssa);
        run(&mut plain, copy_prop);
        mark_some_values(&mut plain);
        let (input, mut packed) = (plain.clone(), plain.clone());
        run(&mut plain, from_ssa);
        run(&mut packed, from_ssa_packed);

        let moves = |module| count_insts(module, |function, inst| function.op(inst) == Op::Mov);
        assert!(moves(&packed) <= moves(&plain), "seed {seed}");
        for (before, after) in input.functions().iter().zip(packed.functions()) {
            assert_marks_are_kept(before, after);
        }
        plain_registers += register_count(&plain);
        packed_registers += register_count(&packed);
    }
    assert!(3 * packed_registers < 2 * plain_registers, "{packed_registers} of {plain_registers}");
}

/// Makes every second sum relaxed, and every third non-uniform.
fn mark_some_values(module: &mut Module) {
    for function in module.parts_mut().1 {
        let sums = Vec::from_iter(function.all_insts().filter(|&it| function.op(it) == Op::IAdd));
        for (index, sum) in sums.into_iter().enumerate() {
            let mut flags = function.flags(sum);
            flags.set(Flags::RELAXED, index % 2 == 0);
            flags.set(Flags::NON_UNIFORM, index % 3 == 0);
            function.set_flags(sum, flags);
        }
    }
}

/// A sum's register has the sum's own marks. If a phi or a copy reads the sum, it may have safer ones.
fn assert_marks_are_kept(before: &Function, after: &Function) {
    for sum in before.all_insts().filter(|&inst| before.op(inst) == Op::IAdd) {
        let Some((value, home)) = before.result(sum).zip(after.destination(sum)) else { continue };
        let own = before.flags(sum) & (Flags::RELAXED | Flags::NON_UNIFORM);
        let marks = after.register_flags(home.register());
        if before.uses(value).any(|(user, _)| matches!(before.op(user), Op::Phi | Op::Mov)) {
            assert!(!(marks - own).contains(Flags::RELAXED));
            assert!(!(own - marks).contains(Flags::NON_UNIFORM));
        } else {
            assert_eq!(marks, own);
        }
    }
}

#[test]
fn a_long_chain_gets_one_register() {
    let steps = (1..=6000).map(|k| format!("%v{k}: i32 = imul %v{0}, %v{0}\n", k - 1));
    let body = String::from_iter(steps);
    let text = format!("fn @f(%v0: i32) -> i32 {{\nentry:\n{body}ret %v6000\n}}");
    let mut module = parse(&text).unwrap();
    run(&mut module, from_ssa_packed);
    assert_eq!(register_count(&module), 1);
}
