use phiweb_cfg::{Block, Cfg, Graph, Loops, Program};

use crate::graphs::{Lists, for_all, graphs, ladder, sorted};

/// Each loop as its header and blocks, outer ones first: components, then those without a header.
fn components(graph: &Lists, cfg: &Cfg) -> Vec<(Block, Vec<Block>)> {
    let mut found = Vec::new();
    let mut remaining = cfg.preorder().to_vec();
    for &header in cfg.preorder() {
        let onward = |from| graph.reach(graph.successors(from), |b| remaining.contains(&b));
        let mut blocks = onward(header);
        blocks.retain(|&block| onward(block).contains(&header));
        if !blocks.is_empty() {
            found.push((header, blocks));
        }
        remaining.remove(0);
    }
    found
}

#[test]
fn loops_are_nested_components() {
    let (mut loops, mut irreducible_seen) = (Loops::default(), 0);
    for_all(graphs(), |graph| {
        let cfg = Cfg::of_program(&graph);
        loops.compute(&cfg);
        let expected = components(&graph, &cfg);
        assert_eq!(loops.iter().len(), expected.len());
        let around = |block| {
            Vec::from_iter(loops.iter().filter(|id| expected[id.index()].1.contains(&block)))
        };
        for (id, (header, blocks)) in loops.iter().zip(&expected) {
            assert_eq!(loops.header(id), *header);
            assert_eq!(sorted(loops.blocks(id).to_vec()), *blocks);
            assert_eq!(loops.parent(id), around(*header).into_iter().rev().nth(1));
            let outside = cfg.preorder().iter().filter(|block| !blocks.contains(block));
            let mut entered = outside.flat_map(|&block| graph.successors(block));
            let irreducible = entered.any(|block| block != *header && blocks.contains(&block));
            assert_eq!(loops.is_irreducible(id), irreducible);
            irreducible_seen += usize::from(irreducible);
            assert!(graph.blocks().all(|b| loops.contains(id, b) == blocks.contains(&b)));
        }
        for block in graph.blocks() {
            assert_eq!(loops.innermost(block), around(block).pop());
            assert_eq!(loops.depth(block) as usize, around(block).len());
        }
    });
    assert!(irreducible_seen > 50);
}

/// With side entries, Havlak's own algorithm carries every one through every loop.
#[test]
fn a_hundred_thousand_nested_loops() {
    let depth = 100_000;
    let mut graph = ladder(depth);
    let loops = Loops::new(&Cfg::new(&graph));
    assert_eq!(loops.depth(Block::new(depth)) as usize, depth);
    assert!(loops.iter().all(|id| !loops.is_irreducible(id)));

    graph.entry = graph.targets.len();
    graph.targets.push((0..=depth).collect());
    let loops = Loops::new(&Cfg::new(&graph));
    assert_eq!(loops.iter().filter(|&id| loops.is_irreducible(id)).count(), depth);
}
