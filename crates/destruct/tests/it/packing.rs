//! Packed plans: their properties on random functions, small cases, and what the checker rejects.

use std::collections::{BTreeMap, BTreeSet};

use phiweb_cfg::Cfg;
use phiweb_destruct::*;

use crate::generate::Random;
use crate::model::{Function, Instruction, checked_plan, copies};
use crate::oracle::runs_alike;
use crate::properties::{any_pair, assert_right, corrupt, for_functions};

/// Adds some of each demand that matters to packing.
fn constrain(function: &mut Function, random: &mut Random) {
    function.pinned = function.parameters.iter().copied().filter(|_| random.one_in(2)).collect();
    function.initial_constant = random.one_in(2).then_some(0);
    let values = (0..function.value_bound()).map(Value::new);
    function.discardable = values.filter(|_| random.one_in(2)).collect();
    function.never_share =
        (0..random.below(3)).filter_map(|_| any_pair(function, random)).collect();
}

/// One step of a function to which a plan has been applied.
#[derive(Default)]
struct Step {
    reads: Vec<Register>,
    writes: Vec<Register>,
}

/// The steps at `place`.
fn moves(plan: &Plan, place: Place) -> impl Iterator<Item = Step> {
    plan.moves(place).iter().map(|step| match step.source {
        Source::Location(source) => Step { reads: vec![source], writes: vec![step.destination] },
        Source::Constant(_) => Step { reads: vec![], writes: vec![step.destination] },
    })
}

/// The steps of `block`. Copies from a register to itself are gone.
fn steps(function: &Function, plan: &Plan, block: Block) -> Vec<Step> {
    let registers = |values: &[Value]| values.iter().filter_map(|&it| plan.register(it)).collect();
    let step = |it: &Instruction| {
        let step = Step { reads: registers(&it.reads), writes: registers(&it.results) };
        if it.is_copy && step.reads == step.writes { Step::default() } else { step }
    };
    let data = &function.blocks[block.index()];
    let body = moves(plan, Place::Start(block)).chain(data.body.iter().map(step));
    body.chain(moves(plan, Place::End(block))).chain([step(&data.terminator)]).collect()
}

/// How often each register is named in the reachable code.
fn uses(function: &Function, plan: &Plan) -> Vec<usize> {
    let cfg = Cfg::new(function);
    let in_blocks = cfg.preorder().iter().flat_map(|&block| steps(function, plan, block));
    let elsewhere = plan.split_edges().map(Place::Edge).chain([Place::Arrival]);
    let mut uses = vec![0; plan.registers().len()];
    for step in in_blocks.chain(elsewhere.flat_map(|place| moves(plan, place))) {
        step.reads.iter().chain(&step.writes).for_each(|register| uses[register.index()] += 1);
    }
    uses
}

/// By plain data flow, the most registers of each class that are live or written at one step. The
/// function has no phis, so no moves.
fn most_live(function: &Function, plan: &Plan) -> Vec<(Class, usize)> {
    let cfg = Cfg::new(function);
    let mut most: BTreeMap<_, _> = plan.registers().map(|it| (plan.class(it), 1)).collect();
    let mut count = |live: &BTreeSet<Register>| {
        for (class, most) in &mut most {
            *most = live.iter().filter(|&&it| plan.class(it) == *class).count().max(*most);
        }
    };
    let mut live_in = vec![BTreeSet::new(); function.blocks.len()];
    for _ in 0..=function.blocks.len() {
        for &block in cfg.postorder() {
            let after = cfg.successors(block).iter().flat_map(|next| &live_in[next.index()]);
            let mut live: BTreeSet<_> = after.copied().collect();
            for step in steps(function, plan, block).iter().rev() {
                live.extend(&step.writes);
                count(&live);
                live.retain(|register| !step.writes.contains(register));
                live.extend(&step.reads);
            }
            live_in[block.index()] = live;
        }
    }
    count(&function.parameters.iter().filter_map(|&value| plan.register(value)).collect());
    most.into_iter().collect()
}

fn registers_by_class(plan: &Plan) -> Vec<(Class, usize)> {
    let mut counts = BTreeMap::new();
    plan.registers().for_each(|register| *counts.entry(plan.class(register)).or_insert(0) += 1);
    counts.into_iter().collect()
}

#[test]
fn packed_plans_are_right_and_near_their_bound() {
    let (mut registers, mut bounds) = (0, 0);
    for_functions(8, |destructor, mut function, random| {
        constrain(&mut function, random);
        let apart = destructor.plan(&function, &function, Scope::AllValues).unwrap().clone();
        assert_right(&function, &apart, random);
        assert_eq!(apart.lower_bounds().count(), 0);
        let packed = destructor.plan(&function, &function, Scope::Packed).unwrap();
        assert_right(&function, packed, random);
        assert_eq!(Ok(packed), Destructor::new().plan(&function, &function, Scope::Packed));

        assert!(uses(&function, packed)[function.pinned.len()..].is_sorted_by(|a, b| a >= b));
        let counts = registers_by_class(packed);
        assert_eq!(counts.len(), packed.lower_bounds().count());
        for (count, bound) in counts.into_iter().zip(packed.lower_bounds()) {
            assert!(count.0 == bound.0 && count.1 >= bound.1);
            (registers, bounds) = (registers + count.1, bounds + bound.1);
        }
    });
    assert!(100 * registers <= 105 * bounds, "{registers} {bounds}");
}

#[test]
fn packing_adds_no_move() {
    for_functions(8, |destructor, function, _| {
        let lengths = |plan: &Plan| -> Vec<_> {
            plan.sequences().map(|(place, moves)| (place, moves.len())).collect()
        };
        let apart = lengths(destructor.plan(&function, &function, Scope::AllValues).unwrap());
        assert_eq!(lengths(destructor.plan(&function, &function, Scope::Packed).unwrap()), apart);
    });
}

#[test]
fn plain_values_take_exactly_as_many_registers_as_are_live_at_once() {
    for_functions(8, |destructor, mut function, _| {
        // Each phi becomes an instruction, and each copy an ordinary one.
        function.entry_arguments.clear();
        for block in &mut function.blocks {
            let results = std::mem::take(&mut block.phis);
            block.body.insert(0, Instruction { results, ..Instruction::default() });
            block.body.iter_mut().for_each(|instruction| instruction.is_copy = false);
            block.edges.iter_mut().for_each(|edge| edge.1.clear());
        }
        let apart = destructor.plan(&function, &function, Scope::AllValues).unwrap();
        let fewest = most_live(&function, apart);
        let packed = destructor.plan(&function, &function, Scope::Packed).unwrap();
        assert_eq!(packed.lower_bounds().collect::<Vec<_>>(), fewest);
        assert_eq!(registers_by_class(packed), fewest);
    });
}

#[test]
fn ties_and_pins_hold_in_large_functions() {
    let mut tied = 0;
    for_functions(1, |destructor, _, random| {
        if random.one_in(10) {
            let mut function = random.function(60);
            constrain(&mut function, random);
            function.must_share.extend(any_pair(&function, random));
            let Ok(webs) = destructor.plan(&function, &function, Scope::PhiWebs) else { return };
            assert_right(&function, webs, random);
            let packed = destructor.plan(&function, &function, Scope::Packed).unwrap();
            assert_right(&function, packed, random);
            tied += 1;
        }
    });
    assert!(tied > 10);
}

#[test]
fn the_checker_rejects_corrupt_packed_plans_that_misbehave() {
    let mut caught = [0; 4];
    for_functions(5, |destructor, mut function, random| {
        function.classes.fill(Class::default());
        function.initial_constant = Some(0);
        let right = destructor.plan(&function, &function, Scope::Packed).unwrap();
        for (kind, caught) in caught.iter_mut().enumerate() {
            let mut plan = right.clone();
            if corrupt(kind, &function, &mut plan, random).is_none() {
                continue;
            }
            match check(&function, &function, &plan) {
                Ok(()) => assert!((0..4).all(|_| runs_alike(&function, &plan, random))),
                Err(CheckError::WrongValue { .. }) => *caught += 1,
                Err(other) => panic!("{other}"),
            }
        }
    });
    assert!(caught.iter().all(|&count| count > 10), "{caught:?}");
}

fn packed(function: &Function) -> Plan {
    checked_plan(function, Scope::Packed).unwrap()
}

#[test]
fn a_chain_takes_one_register() {
    let mut function = Function::with_blocks(1);
    (0..60_000).fold(function.compute(0, &[]), |value, _| function.compute(0, &[value]));
    let plan = packed(&function);
    assert_eq!(plan.registers().len(), 1);
    assert!(plan.lower_bounds().eq([(Class::default(), 1)]));
}

#[test]
fn pinned_parameters_come_first_and_their_registers_are_used_again() {
    let mut function = Function::with_blocks(1);
    let [loose, unread, read] = [(); 3].map(|()| function.value());
    function.parameters = vec![loose, unread, read];
    function.pinned = vec![unread, read];
    function.discardable = vec![unread];
    let first = function.compute(0, &[loose, loose, loose]);
    let second = function.compute(0, &[loose]);
    function.compute(0, &[first, second, read]);
    let mut plan = packed(&function);
    assert_eq!([unread, read].map(|it| plan.register(it).unwrap().index()), [0, 1]);
    assert_eq!(plan.registers().len(), 3);

    let spare = plan.add_register(Class::default(), unread);
    plan.set_register(unread, spare);
    assert_eq!(check(&function, &function, &plan), Err(CheckError::NotPinned(unread)));
}

#[test]
fn only_what_nothing_reads_is_discarded() {
    let mut function = Function::with_blocks(1);
    let kept = function.compute(0, &[]);
    let dead = function.compute(0, &[]);
    let last = function.compute(0, &[kept]);
    assert_eq!(packed(&function).registers().len(), 2);
    function.discardable = vec![kept, dead];
    let plan = packed(&function);
    assert_eq!((plan.registers().len(), plan.register(dead)), (1, None));
    assert_eq!(plan.register(last), plan.register(kept));

    function.blocks[0].terminator.reads.push(dead);
    assert_eq!(check(&function, &function, &plan), Err(CheckError::NoRegister(dead)));
    function.blocks[0].terminator.reads.clear();
    function.discardable.clear();
    assert_eq!(check(&function, &function, &plan), Err(CheckError::NoRegister(dead)));
}

#[test]
fn a_discardable_phi_may_be_passed_beside_its_equal_on_a_repeated_edge() {
    let mut function = Function::with_blocks(3);
    let value = function.compute(0, &[]);
    let (equal, joined) = (function.phi(1), function.phi(2));
    function.edge(0, 1, &[value]);
    function.edge(1, 2, &[value]);
    function.edge(1, 2, &[equal]);
    function.blocks[2].terminator.reads.push(joined);
    function.discardable = vec![equal];
    let plan = packed(&function);
    assert_eq!((plan.registers().len(), plan.sequences().count()), (1, 0));
}

#[test]
fn a_discarded_value_keeps_nothing_apart() {
    let mut function = Function::with_blocks(2);
    let (parameter, phi, dead) = (function.value(), function.phi(0), function.value());
    function.parameters = vec![parameter];
    function.entry_arguments = vec![Argument::Value(parameter)];
    let copy = Instruction {
        reads: vec![phi],
        results: vec![dead],
        is_copy: true,
        ..Instruction::default()
    };
    function.blocks[0].body.push(copy);
    function.edge(0, 0, &[phi]);
    function.never_share = vec![(dead, parameter)];
    function.discardable = vec![dead];
    assert_eq!(copies(&packed(&function)), 0);
}

/// A sum that starts at constant 0, in a loop with two more values. Before the loop, `busy` values
/// are live together. Returns the sum's phi, and the first of those values.
fn sum_after(busy: usize) -> (Function, Value, Value) {
    let mut function = Function::with_blocks(2);
    function.initial_constant = Some(0);
    let early: Vec<_> = (0..busy).map(|_| function.compute(0, &[])).collect();
    function.blocks[0].body.push(Instruction { reads: early.clone(), ..Instruction::default() });
    let (sum, a, b) = (function.phi(1), function.compute(1, &[]), function.compute(1, &[]));
    let next = function.compute(1, &[sum, a, b]);
    function.blocks[0].edges.push((Block::new(1), vec![Argument::Constant(0)]));
    function.edge(1, 1, &[next]);
    (function, sum, early[0])
}

#[test]
fn the_initial_constant_saves_a_move_but_never_costs_a_register() {
    let count = |plan: Plan| (plan.registers().len(), plan.sequences().count());
    assert_eq!(count(packed(&sum_after(2).0)), (3, 0));
    assert_eq!(count(packed(&sum_after(3).0)), (3, 1));
}

#[test]
fn the_checker_knows_what_a_register_starts_with() {
    let (mut function, sum, early) = sum_after(2);
    let mut plan = packed(&function);
    let found = |function: &Function, plan: &Plan| match check(function, function, plan) {
        Err(CheckError::WrongValue { found, .. }) => found,
        other => panic!("{other:?}"),
    };
    function.initial_constant = None;
    assert_eq!(found(&function, &plan), Found::Nothing);
    function.initial_constant = Some(1);
    assert_eq!(found(&function, &plan), Found::Constant(1));
    function.initial_constant = Some(0);
    plan.set_register(early, plan.register(sum).unwrap());
    assert_eq!(found(&function, &plan), Found::Value(early));
}

#[test]
fn a_temporary_takes_a_register_that_is_free() {
    let mut function = Function::with_blocks(2);
    let first = [(); 2].map(|()| function.compute(0, &[]));
    let (a, b) = (function.phi(1), function.phi(1));
    let scratch = function.compute(1, &[a]);
    function.blocks[1].body.push(Instruction { reads: vec![scratch, b], ..Instruction::default() });
    function.edge(0, 1, &first);
    function.edge(1, 1, &[b, a]);
    let plan = packed(&function);
    assert_eq!((plan.registers().len(), copies(&plan)), (3, 3));
}
