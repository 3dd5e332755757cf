use phiweb_cfg::{Block, BlockSet, Cfg, Dominators, Frontiers, Graph, Program, SmallGraph, Window};
use proptest::prelude::*;

use crate::graphs::{
    for_all, frontier, graphs, graphs_and_nests, iterated_frontier, ladder, sorted,
};

#[test]
fn frontiers_match_their_definition() {
    let mut frontiers = Frontiers::default();
    for_all(graphs_and_nests(), |graph| {
        let cfg = Cfg::of_program(&graph);
        let tree = Dominators::new(&cfg);
        frontiers.compute(&cfg, &tree);
        for block in graph.blocks() {
            let found = sorted(frontiers.frontier(&tree, block).to_vec());
            assert_eq!(found, frontier(&graph, &tree, block));
        }
    });
}

#[test]
fn iterated_frontiers_are_complete_within_a_window() {
    let mut frontiers = Frontiers::default();
    let query = (prop::collection::vec(0..999usize, 0..4), 0..999u32, 0..999u32);
    for_all((graphs_and_nests(), prop::collection::vec(query, 3)), |(graph, queries)| {
        let cfg = Cfg::of_program(&graph);
        let tree = Dominators::new(&cfg);
        frontiers.compute(&cfg, &tree);
        let count = graph.block_bound();
        for (blocks, depth, last) in queries {
            let blocks = Vec::from_iter(blocks.iter().map(|block| Block::new(block % count)));
            let expected = iterated_frontier(&graph, &tree, &blocks);
            assert_eq!(sorted(frontiers.iterated(&tree, blocks.clone()).to_vec()), expected);

            let (depth, last) = (depth % count as u32 / 2, last % count as u32);
            let window = Window::new(depth, last);
            let part = frontiers.iterated_within(&tree, blocks.clone(), window, count).unwrap();
            assert!(
                part.iter().all(|block| expected.contains(block) && tree.depth(*block) >= depth)
            );
            let inside = |b: &&Block| tree.depth(**b) >= depth && tree.interval(**b).start <= last;
            assert!(expected.iter().filter(inside).all(|block| part.contains(block)));

            let limited = frontiers.iterated_within(&tree, blocks, Window::ALL, 2);
            assert_eq!(limited.is_some(), expected.len() <= 2);
        }
    });
}

/// A chain before the entry brings some graphs to the largest size that fits.
#[test]
fn a_small_graph_has_the_same_dominators_and_iterated_frontiers() {
    let mut small = SmallGraph::default();
    let picks = prop::collection::vec(0..999usize, 0..4);
    for_all((graphs(), picks, any::<bool>()), |(mut graph, picks, is_full)| {
        let blocks =
            Vec::from_iter(picks.iter().map(|pick| Block::new(pick % graph.block_bound())));
        while is_full && graph.block_bound() < BlockSet::CAPACITY {
            graph.targets.push(vec![graph.entry]);
            graph.entry = graph.block_bound() - 1;
        }
        let cfg = Cfg::of_program(&graph);
        let tree = Dominators::new(&cfg);
        assert!(SmallGraph::fits(&cfg));
        small.compute(&cfg, &tree);
        let listed = |set: BlockSet| sorted(set.iter().map(|position| tree.block_at(position)));
        for block in graph.blocks() {
            let expected = graph.blocks().filter(|&above| tree.dominates(above, block));
            assert_eq!(listed(small.dominators(block)), sorted(expected));
        }
        let reachable = blocks.iter().filter(|&&block| tree.is_reachable(block));
        let set = reachable.fold(BlockSet::EMPTY, |set, &b| set | BlockSet::of(tree.position(b)));
        assert_eq!(listed(small.iterated_frontier(set)), iterated_frontier(&graph, &tree, &blocks));
    });
}

/// Stored in full, these frontiers would have billions of entries.
#[test]
fn every_block_of_a_deep_nest() {
    let (graph, depth) = (ladder(50_000), 50_000);
    let cfg = Cfg::new(&graph);
    let tree = Dominators::new(&cfg);
    let found = sorted(Frontiers::new(&cfg, &tree).iterated(&tree, graph.blocks()).to_vec());
    assert!(found.into_iter().eq((0..depth).map(Block::new)));
}
