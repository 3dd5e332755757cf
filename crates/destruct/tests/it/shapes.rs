//! Functions so large that quadratic time would not finish.

use phiweb_destruct::*;

use crate::generate::Random;
use crate::model::{Function, checked_plan, copies};

const SIZE: usize = 20_000;

fn copies_in(function: &Function) -> usize {
    copies(&checked_plan(function, Scope::AllValues).unwrap())
}

#[test]
fn one_long_cycle_of_phis() {
    let mut function = Function::with_blocks(2);
    let first: Vec<_> = (0..SIZE).map(|_| function.compute(0, &[])).collect();
    let mut phis: Vec<_> = (0..SIZE).map(|_| function.phi(1)).collect();
    function.compute(1, &phis[..1]);
    phis.rotate_left(1);
    function.edge(0, 1, &first);
    function.edge(1, 1, &phis);
    assert_eq!(copies_in(&function), SIZE + 1);
}

#[test]
fn one_wide_phi_below_a_deep_chain() {
    let mut function = Function::with_blocks(SIZE + 1);
    let (mut value, phi) = (function.compute(0, &[]), function.phi(SIZE));
    for block in 0..SIZE {
        value = function.compute(block, &[value]);
        function.edge(block, SIZE, &[value]);
        function.edge(block, block + 1, &[value]);
    }
    function.compute(SIZE, &[phi]);
    assert_eq!(copies_in(&function), 0);
}

#[test]
fn many_short_webs_in_one_irreducible_loop() {
    const TRIANGLES: usize = SIZE / 4;
    let head = |index: usize| 1 + 3 * (index % TRIANGLES);
    let mut function = Function::with_blocks(1 + 3 * TRIANGLES);
    function.edge(0, head(0), &[]);
    function.edge(0, head(TRIANGLES / 2), &[]);
    for index in 0..TRIANGLES {
        let [first, arm, join] = [0, 1, 2].map(|offset| head(index) + offset);
        let value = function.compute(first, &[]);
        let (changed, phi) = (function.compute(arm, &[value]), function.phi(join));
        function.compute(join, &[phi]);
        function.edge(first, arm, &[]);
        function.edge(first, join, &[value]);
        function.edge(arm, join, &[changed]);
        function.edge(join, head(index + 1), &[]);
        function.edge(join, head(7919 * index + 5), &[]);
    }
    assert_eq!(copies_in(&function), 0);
}

#[test]
fn the_checker_finds_a_fault_far_from_the_read() {
    let mut function = Function::with_blocks(200);
    let (kept, other) = (function.compute(0, &[]), function.compute(50, &[]));
    (0..199).for_each(|block| function.edge(block, block + 1, &[]));
    function.edge(48, 51, &[]);
    function.compute(199, &[kept]);
    let mut plan = checked_plan(&function, Scope::AllValues).unwrap();
    plan.set_register(other, plan.register(kept).unwrap());
    let fault = check(&function, &function, &plan);
    assert!(
        matches!(fault, Err(CheckError::WrongValue { found, .. }) if found == Found::Value(other))
    );
}

/// A loop that carries `size` variables through `size` triangles, each of which changes one.
fn many_variables_across_many_blocks(size: usize) -> Function {
    let mut function = Function::with_blocks(2 * size + 2);
    let first: Vec<_> = (0..size).map(|_| function.compute(0, &[])).collect();
    let mut current: Vec<_> = (0..size).map(|_| function.phi(1)).collect();
    function.edge(0, 1, &first);
    for (index, value) in current.iter_mut().enumerate() {
        let [head, arm, join] = [1, 2, 3].map(|offset| 2 * index + offset);
        let changed = function.compute(arm, &[*value]);
        function.edge(head, arm, &[]);
        function.edge(head, join, &[*value]);
        function.edge(arm, join, &[changed]);
        *value = function.phi(join);
    }
    function.edge(2 * size + 1, 1, &current);
    function
}

#[test]
fn estimated_live_ranges_cost_nothing_on_a_plain_loop() {
    assert_eq!(copies_in(&many_variables_across_many_blocks(1000)), 0);
}

#[test]
fn estimated_live_ranges_are_safe_on_any_graph() {
    for seed in 0..4 {
        // The first part spends the budget for exact ranges, and the random part follows it.
        let mut function = many_variables_across_many_blocks(400);
        let mut random = Random::new(seed);
        for _ in 0..10 {
            append(&mut function, random.function(60));
        }
        checked_plan(&function, Scope::AllValues).unwrap();
    }
}

/// Makes `other` a further successor of the last block of the loop in `function`.
fn append(function: &mut Function, mut other: Function) {
    let (blocks, values) = (function.blocks.len(), function.classes.len());
    let shift = |argument: &mut Argument| {
        if let Argument::Value(value) = argument {
            *value += values;
        }
    };
    for block in &mut other.blocks {
        block.phis.iter_mut().for_each(|value| *value += values);
        for it in block.body.iter_mut().chain([&mut block.terminator]) {
            let operands = it.reads.iter_mut().chain(&mut it.debug_reads).chain(&mut it.results);
            operands.for_each(|value| *value += values);
        }
        for (target, arguments) in &mut block.edges {
            *target += blocks;
            arguments.iter_mut().for_each(shift);
        }
    }
    other.entry_arguments.iter_mut().for_each(shift);
    let latch =
        function.blocks.iter().rposition(|block| block.edges.iter().any(|edge| edge.0 == 1));
    function.blocks[latch.unwrap()].edges.push((Block::new(blocks), other.entry_arguments));
    function.parameters.extend(other.parameters.iter().map(|&value| value + values));
    function.blocks.extend(other.blocks);
    function.classes.extend(other.classes);
}
