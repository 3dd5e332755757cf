//! Interpreters' loops: wide forks, whose targets share inboxes, and large webs made of families.

use phiweb_destruct::*;

use crate::generate::Random;
use crate::model::{Function, Instruction, checked_plan, copies};
use crate::properties::{any_pair, assert_right};

/// What becomes of an assignment of one variable to another.
#[derive(Clone, Copy, PartialEq)]
enum Assignments {
    StayCopies,
    ArePropagated,
}

/// Each of `handlers` blocks has a phi for each of four variables, changes some, and jumps to up to
/// a dozen others.
fn interpreter(handlers: usize, assignments: Assignments, random: &mut Random) -> Function {
    let mut function = Function::with_blocks(handlers + 1);
    function.phi_style = random.one_in(2);
    for block in 0..=handlers {
        let mut variables = [(); 4]
            .map(|()| if block == 0 { function.compute(0, &[]) } else { function.phi(block) });
        for _ in 0..random.below(4) {
            let (to, source) = (random.below(4), variables[random.below(4)]);
            variables[to] = match (random.one_in(2), assignments) {
                (true, _) => function.compute(block, &[source]),
                (false, Assignments::ArePropagated) => source,
                (false, Assignments::StayCopies) => {
                    let (reads, copy) = (vec![source], function.value());
                    let copy_it = Instruction {
                        reads,
                        results: vec![copy],
                        is_copy: true,
                        debug_reads: vec![],
                    };
                    function.blocks[block].body.push(copy_it);
                    copy
                }
            };
        }
        function.blocks[block].terminator.reads.push(variables[random.below(4)]);
        function.blocks[block].terminator.debug_reads.push(variables[random.below(4)]);
        for _ in 0..=random.below(12) {
            function.edge(block, 1 + random.below(handlers), &variables);
        }
    }
    function
}

#[test]
fn plans_are_right_whatever_the_edges_pass() {
    let mut destructor = Destructor::new();
    for seed in 0..80 {
        let random = &mut Random::new(seed);
        let assignments = [Assignments::StayCopies, Assignments::ArePropagated][random.below(2)];
        let mut function = interpreter(1 + random.below(20), assignments, random);
        for block in function.blocks.iter_mut().filter(|_| !function.phi_style) {
            for (_, arguments) in &mut block.edges {
                let odd = [Argument::Undefined, Argument::Constant(0), arguments[0]];
                if let Some(&argument) = odd.get(random.below(20)) {
                    arguments[random.below(4)] = argument;
                }
            }
        }
        if random.one_in(3) {
            function.classes.fill_with(|| Class::new(usize::from(random.one_in(8))));
        }
        function.initial_constant = Some(0);
        function.never_share.extend(any_pair(&function, random).filter(|_| seed % 2 == 0));
        for scope in [Scope::PhiWebs, Scope::Packed] {
            assert_right(&function, destructor.plan(&function, &function, scope).unwrap(), random);
        }
    }
}

#[test]
fn the_variables_of_a_large_web_come_back_with_no_move() {
    for seed in 0..4 {
        let function = interpreter(100, Assignments::StayCopies, &mut Random::new(seed));
        assert_eq!(copies(&checked_plan(&function, Scope::AllValues).unwrap()), 0);
    }
}

#[test]
fn a_tie_breaks_up_a_family() {
    for seed in 0..4 {
        let mut function = interpreter(100, Assignments::StayCopies, &mut Random::new(seed));
        // Two variables that are live together, in two blocks.
        function.must_share.push((function.blocks[1].phis[0], function.blocks[2].phis[1]));
        checked_plan(&function, Scope::AllValues).unwrap();
    }
}

#[test]
fn moves_grow_with_the_handlers_and_not_with_the_edges() {
    const HANDLERS: usize = 100;
    let mut function = Function::with_blocks(HANDLERS + 1);
    for block in 0..=HANDLERS {
        let mut variables = [(); 4]
            .map(|()| if block == 0 { function.compute(0, &[]) } else { function.phi(block) });
        let (a, b) = (block % 4, (block + 1) % 4);
        (variables[a], variables[b]) = (function.compute(block, &[variables[b]]), variables[a]);
        (1..=HANDLERS).for_each(|target| function.edge(block, target, &variables));
    }
    assert!(copies(&checked_plan(&function, Scope::AllValues).unwrap()) <= 2 * HANDLERS);
}

#[test]
fn the_checker_takes_repeated_edges_together() {
    const SIZE: usize = 10_000;
    let mut function = Function::with_blocks(3);
    let values: Vec<_> = (0..SIZE).map(|_| function.compute(0, &[])).collect();
    function.edge(0, 1, &[]);
    (0..SIZE).for_each(|_| function.edge(1, 1, &[]));
    function.edge(1, 2, &[]);
    // Each copy writes its source's register in the loop, so each value is followed round it.
    for &value in &values {
        let (reads, results) = (vec![value], vec![function.value()]);
        let copy = Instruction { reads, results, is_copy: true, debug_reads: vec![] };
        function.blocks[1].body.push(copy);
    }
    checked_plan(&function, Scope::AllValues).unwrap();
}
