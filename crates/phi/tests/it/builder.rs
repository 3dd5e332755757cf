use std::collections::BTreeSet;

use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::{Block, Graph, Program, Value, Variable};
use phiweb_phi::{Definition, PhiContext};
use proptest::prelude::*;

use crate::graphs::{Lists, for_all, graphs_and_nests, iterated_frontier, ladder, sorted};

fn written_in(block: Block) -> Definition {
    Definition::Value(Value::new(block.index()))
}

/// The blocks from whose top a read is reached before any write.
fn live_in(graph: &Lists, writes: &[Block], reads: &[Block]) -> BTreeSet<Block> {
    let reversed = Vec::from_iter(graph.blocks().map(|block| {
        let sources = crate::graphs::edges_into(graph, block).into_iter().map(|(from, _)| from);
        sources.filter(|from| !writes.contains(from)).map(Block::index).collect()
    }));
    let reachable = graph.reachable();
    let reversed = Lists { entry: 0, targets: reversed };
    reversed.reach(reads.to_vec(), |block| reachable.contains(&block)).into_iter().collect()
}

/// Each variable is read at the top of some blocks, and written at the end of some.
#[test]
fn phis_and_values_are_those_of_pruned_ssa() {
    let mut context = PhiContext::default();
    let blocks = || prop::collection::vec(0..999usize, 0..4);
    let variables = prop::collection::vec((blocks(), blocks(), any::<bool>()), 3);
    for_all((graphs_and_nests(), variables, any::<bool>()), |(mut graph, variables, is_large)| {
        let count = graph.block_bound();
        // Blocks with no edges keep a function from being small enough for bit sets.
        graph.targets.extend(vec![Vec::new(); if is_large { 64 } else { 0 }]);
        let cfg = Cfg::of_program(&graph);
        let tree = Dominators::new(&cfg);
        let place = |picks: Vec<usize>| sorted(picks.iter().map(|p| Block::new(p % count)));
        let variables =
            Vec::from_iter(variables.into_iter().enumerate().map(|(id, (w, r, set))| {
                let initial = if set { written_in(Block::new(999)) } else { Definition::Undefined };
                (Variable::new(id), place(w), place(r), initial)
            }));

        let mut builder = context.builder(&cfg, &tree);
        for (variable, writes, _, initial) in &variables {
            builder.declare(*variable, writes.clone());
            builder.set_initial_def(*variable, *initial);
        }
        let mut answers = Vec::new();
        for &block in cfg.blocks() {
            for (variable, writes, reads, _) in &variables {
                if reads.contains(&block) {
                    answers.push((*variable, block, builder.get_block_def(*variable, block)));
                }
                if writes.contains(&block) {
                    builder.set_block_def(*variable, block, written_in(block));
                }
            }
        }
        let phis = &*builder.finish();

        for (variable, writes, reads, initial) in &variables {
            let own = Vec::from_iter(phis.iter().filter(|&phi| phis.variable(phi) == *variable));
            let mut expected = iterated_frontier(&graph, &tree, writes);
            let live = live_in(&graph, writes, reads);
            expected.retain(|block| live.contains(block));
            assert_eq!(sorted(own.iter().map(|&phi| phis.block(phi))), expected);

            // The nearest write or phi up the tree, from the top or the end of `start`.
            let reaching = |start: Block, at_end: bool| {
                if !tree.is_reachable(start) {
                    return Definition::Undefined;
                }
                let mut path = std::iter::successors(Some(start), |&block| tree.idom(block));
                let found = path.find_map(|block| {
                    let written = writes.contains(&block) && (at_end || block != start);
                    let phi = phis.in_block(block).iter().find(|phi| own.contains(phi));
                    written.then(|| written_in(block)).or(phi.copied().map(Definition::Phi))
                });
                found.unwrap_or(*initial)
            };
            for &(_, block, answer) in answers.iter().filter(|answer| answer.0 == *variable) {
                assert_eq!(answer, reaching(block, false));
            }
            for &phi in &own {
                let edges = cfg.predecessors(phis.block(phi)).iter();
                let sources = Vec::from_iter(edges.map(|&e| (e, reaching(e.from(), true))));
                assert_eq!(Vec::from_iter(phis.sources(phi)), sources);
                let distinct = BTreeSet::from_iter(sources.iter().map(|(edge, _)| edge.from()));
                assert_eq!(sorted(phis.incoming(phi).map(|(from, _)| from)), sorted(distinct));
                let in_entry = phis.block(phi) == graph.entry();
                assert_eq!(phis.entry_source(phi), in_entry.then_some(*initial));
            }
        }
    });
}

/// Each counter's frontier is all the loops around it, but only its own header needs a phi.
#[test]
fn a_counter_for_each_of_many_nested_loops() {
    let depth = 10_000;
    let cfg = Cfg::new(&ladder(depth));
    let tree = Dominators::new(&cfg);
    let mut context = PhiContext::default();
    let mut builder = context.builder(&cfg, &tree);
    for k in 1..depth {
        let (counter, [before, latch]) =
            (Variable::new(k), [k - 1, 2 * depth - 1 - k].map(Block::new));
        builder.declare(counter, [before, latch]);
        builder.set_block_def(counter, before, written_in(before));
        builder.get_block_def(counter, latch);
        builder.set_block_def(counter, latch, written_in(latch));
    }
    let phis = builder.finish();
    assert!(phis.iter().all(|phi| phis.block(phi).index() >= phis.variable(phi).index()));
    assert_eq!(phis.len(), depth - 1);
}

#[test]
#[should_panic(expected = "variable0 was not declared with a write in block1")]
fn an_undeclared_write_is_refused() {
    let cfg = Cfg::new(&Lists { entry: 0, targets: vec![vec![1], vec![]] });
    let (tree, mut context) = (Dominators::new(&cfg), PhiContext::default());
    let mut builder = context.builder(&cfg, &tree);
    builder.declare(Variable::new(0), [Block::new(0)]);
    builder.set_block_def(Variable::new(0), Block::new(1), Definition::Undefined);
}

/// Inside one loop, each arm of a long else-if chain changes and reads a variable of its own. Its
/// frontier is all the merges around the arm, and none of them needs a phi.
#[test]
fn a_variable_for_each_arm_of_a_deep_chain() {
    let arms = 10_000;
    let arm = |k: usize| {
        let [test, start, change, read, merge] = [0, 1, 2, 3, 4].map(|offset| 5 * k + offset);
        let otherwise = if k + 1 < arms { test + 5 } else { merge };
        [
            vec![start, otherwise],
            vec![change, read],
            vec![read],
            vec![merge],
            vec![test.saturating_sub(1)],
        ]
    };
    let cfg = Cfg::new(&Lists { entry: 0, targets: (0..arms).flat_map(arm).collect() });
    let (tree, mut context) = (Dominators::new(&cfg), PhiContext::default());
    let mut builder = context.builder(&cfg, &tree);
    for k in 0..arms {
        let writes = [0, 5 * k + 2].map(Block::new).map(|block| (block, written_in(block)));
        builder.declare_with_defs(Variable::new(k), writes);
        builder.get_incoming_def(Variable::new(k), Block::new(5 * k + 3));
    }
    let phis = builder.finish();
    assert!(phis.iter().all(|phi| phis.block(phi) == 5 * phis.variable(phi).index() + 3));
    assert_eq!(phis.len(), arms);
}
