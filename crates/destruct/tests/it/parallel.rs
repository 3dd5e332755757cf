//! The parallel-copy solver, run on a model machine.

use std::collections::HashMap;

use phiweb_destruct::Class;
use phiweb_destruct::parallel::{Error, Machine, ParallelCopy, Source, Step};

type Copies = [(usize, Source<usize, u32>)];

const TEMPORARY: usize = 1_000_000;
const SCRATCH: usize = 2_000_000;

/// Bit `n` of a mask describes location `n`. A spare's class is its distance from its base.
#[derive(Clone, Copy, Default)]
struct Model {
    swaps: bool,
    divergent: u32,
    memory: u32,
}

impl Machine<usize> for Model {
    fn temporary(&mut self, class: Class) -> Option<usize> {
        (!self.swaps).then_some(TEMPORARY + class.index())
    }

    fn class(&self, location: usize) -> Class {
        Class::new(match location {
            0..32 => (self.divergent >> location & 1) as usize,
            TEMPORARY.. => location % TEMPORARY,
            _ => 0,
        })
    }

    fn is_memory(&self, location: usize) -> bool {
        location < 32 && self.memory >> location & 1 == 1
    }

    fn scratch(&mut self, class: Class) -> Option<usize> {
        Some(SCRATCH + class.index())
    }
}

/// Solves `copies`, runs the steps, checks every rule, and returns how many steps there were.
fn solve_and_run(
    solver: &mut ParallelCopy<usize, u32>,
    copies: &Copies,
    mut model: Model,
) -> Result<usize, Error<usize>> {
    copies.iter().for_each(|&(destination, source)| solver.add(destination, source));
    let steps = solver.solve(&mut model)?;
    let mut state: HashMap<usize, Source<usize, u32>> = HashMap::new();
    let read = |state: &HashMap<_, _>, at: usize| {
        let contents = state.get(&at).copied().unwrap_or(Source::Location(at));
        if let Source::Location(origin) = contents {
            assert_eq!(model.class(origin), model.class(at), "read back: {copies:?} {steps:?}");
        }
        contents
    };
    for &step in steps {
        match step {
            Step::Move { destination, source: Source::Location(from) } => {
                assert!(!(model.is_memory(destination) && model.is_memory(from)));
                state.insert(destination, read(&state, from));
            }
            Step::Move { destination, source } => drop(state.insert(destination, source)),
            Step::Swap(a, b) => {
                assert!(model.swaps && !(model.is_memory(a) && model.is_memory(b)));
                let swapped = [(a, read(&state, b)), (b, read(&state, a))];
                state.extend(swapped);
            }
        }
    }
    state.retain(|&at, _| at < TEMPORARY);
    let changes = copies.iter().copied().filter(|&(to, from)| from != Source::Location(to));
    assert_eq!(state, changes.collect(), "{copies:?} {steps:?}");
    Ok(steps.len())
}

/// Every parallel copy on `size` locations: each is left alone, or takes a constant or a location.
fn every_copy(size: usize) -> impl Iterator<Item = Vec<(usize, Source<usize, u32>)>> {
    let choices = size + 2;
    (0..choices.pow(size as u32)).map(move |code| {
        (0..size)
            .filter_map(|to| match code / choices.pow(to as u32) % choices {
                0 => None,
                1 => Some((to, Source::Constant(to as u32))),
                from => Some((to, Source::Location(from - 2))),
            })
            .collect()
    })
}

/// The copies that change something, and the cycles that no copy leads out of.
fn changes_and_closed_cycles(copies: &Copies) -> (usize, usize) {
    let changes: Vec<_> = copies.iter().filter(|c| c.1 != Source::Location(c.0)).collect();
    let only_reader = |at: usize| {
        let mut readers = changes.iter().filter(|copy| copy.1 == Source::Location(at));
        readers.next().filter(|_| readers.next().is_none()).map(|copy| copy.0)
    };
    let is_least_of_closed_cycle = |start: usize| {
        let walk = std::iter::successors(only_reader(start), |&at| only_reader(at));
        walk.take(changes.len()).find(|&at| at <= start) == Some(start)
    };
    (changes.len(), changes.iter().filter(|copy| is_least_of_closed_cycle(copy.0)).count())
}

#[test]
fn every_copy_on_five_registers_takes_the_fewest_steps() {
    let mut solver = ParallelCopy::new();
    for copies in every_copy(5) {
        let (changes, cycles) = changes_and_closed_cycles(&copies);
        assert_eq!(solve_and_run(&mut solver, &copies, Model::default()), Ok(changes + cycles));
        let swapping = Model { swaps: true, ..Model::default() };
        assert_eq!(solve_and_run(&mut solver, &copies, swapping), Ok(changes - cycles));
    }
}

#[test]
fn every_copy_on_four_locations_respects_classes_and_memory() {
    let mut solver = ParallelCopy::new();
    for copies in every_copy(4) {
        for divergent in [0b0000, 0b0001, 0b0110] {
            for memory in [0b0000, 0b0011, 0b1010, 0b1110, 0b1111] {
                let model = Model { swaps: false, divergent, memory };
                solve_and_run(&mut solver, &copies, model).unwrap();
                match solve_and_run(&mut solver, &copies, Model { swaps: true, ..model }) {
                    Err(Error::NoTemporary(_)) => assert_ne!(divergent, 0),
                    other => drop(other.unwrap()),
                }
            }
        }
    }
}

#[test]
fn a_swap_in_memory_takes_four_moves() {
    let copies = [(0, Source::Location(1)), (1, Source::Location(0))];
    let model = Model { memory: 0b11, ..Model::default() };
    assert_eq!(solve_and_run(&mut ParallelCopy::new(), &copies, model), Ok(4));
}

#[test]
fn a_long_cycle_takes_one_extra_move() {
    let size = 100_000;
    let copies: Vec<_> = (0..size).map(|to| (to, Source::Location((to + 1) % size))).collect();
    assert_eq!(solve_and_run(&mut ParallelCopy::new(), &copies, Model::default()), Ok(size + 1));
}

#[test]
fn impossible_copies_are_refused_and_leave_the_solver_usable() {
    let mut solver = ParallelCopy::new();
    let mut solve = |copies: &Copies| solve_and_run(&mut solver, copies, Model::default());
    let from = Source::Location;
    assert_eq!(solve(&[(0, from(1)), (0, from(2))]), Err(Error::WrittenTwice(0)));
    assert_eq!(
        solve(&[(0, from(TEMPORARY)), (TEMPORARY, from(0))]),
        Err(Error::NotFree(TEMPORARY))
    );
    assert_eq!(solve(&[(0, from(1)), (0, from(1))]), Ok(1));

    struct AllMemory;
    impl Machine<usize> for AllMemory {
        fn temporary(&mut self, _: Class) -> Option<usize> {
            None
        }
        fn is_memory(&self, _: usize) -> bool {
            true
        }
    }
    solver.add(0, from(1));
    assert_eq!(solver.solve(&mut AllMemory), Err(Error::NoScratch(1)));
}
