use phiweb_cfg::{Block, Cfg, Dominators, Edge, Graph, Program};

use crate::graphs::{Lists, for_all, graphs, sorted};

#[test]
fn edges_and_orders_match_the_graph() {
    let mut cfg = Cfg::default();
    for_all((graphs(), proptest::bool::ANY), |(graph, whole)| {
        let reachable = graph.reachable();
        let known = if whole { graph.blocks().collect() } else { reachable.clone() };
        if whole {
            cfg.compute_program(&graph)
        } else {
            cfg.compute(&graph)
        }
        assert_eq!(sorted(cfg.blocks().to_vec()), known);
        assert_eq!(sorted(cfg.preorder().to_vec()), reachable);
        assert_eq!(sorted(cfg.reverse_postorder()), reachable);
        let mut expected = vec![Vec::new(); graph.block_bound()];
        for &block in cfg.blocks() {
            for (slot, target) in graph.successors(block).enumerate() {
                let edge = Edge::new(block, slot);
                assert_eq!(cfg.target(edge), target);
                assert_eq!(cfg.predecessor_index(edge), expected[target.index()].len());
                expected[target.index()].push(edge);
            }
        }
        for block in graph.blocks() {
            assert_eq!(cfg.predecessors(block), expected[block.index()]);
        }
    });
}

#[test]
fn dominance_is_being_cut_off() {
    let (mut cfg, mut tree) = (Cfg::default(), Dominators::default());
    for_all(graphs(), |graph| {
        cfg.compute_program(&graph);
        tree.compute(&cfg);
        let below: Vec<_> = graph.blocks().map(|block| graph.dominated_by(block)).collect();
        let dominates = |a: Block, b: Block| below[a.index()].contains(&b);
        let nearest = |test: &dyn Fn(Block) -> bool| {
            graph.blocks().filter(|&d| test(d)).min_by_key(|d| below[d.index()].len())
        };
        for a in graph.blocks() {
            assert_eq!(tree.idom(a), nearest(&|d| d != a && dominates(d, a)));
            let above = graph.blocks().filter(|&d| d != a && dominates(d, a));
            assert_eq!(tree.depth(a) as usize, above.count());
            let children = cfg.reverse_postorder().filter(|&child| tree.idom(child) == Some(a));
            assert!(tree.children(a).eq(children));
            let interval = tree.interval(a).map(|position| tree.preorder()[position as usize]);
            assert_eq!(sorted(interval), below[a.index()]);
            for b in graph.blocks() {
                assert_eq!(tree.dominates(a, b), dominates(a, b));
                let common = nearest(&|d| dominates(d, a) && dominates(d, b));
                assert_eq!(tree.common_dominator(a, b), common);
            }
        }
    });
}

#[test]
fn orders_go_backwards_only_along_cycles() {
    for_all(graphs(), |graph| {
        let cfg = Cfg::new(&graph);
        let tree = Dominators::new(&cfg);
        for order in [cfg.reverse_postorder().collect(), tree.preorder().to_vec()] {
            for (index, &block) in order.iter().enumerate() {
                for target in graph.successors(block).filter(|t| order[..index].contains(t)) {
                    assert!(graph.reach([target], |_| true).contains(&block));
                }
            }
        }
    });
}

/// The shape on which plain Semi-NCA climbs the whole chain once for each leaf.
#[test]
fn a_long_chain_with_many_shortcuts() {
    let size = 100_000;
    let leaves = size + 1..2 * size;
    let mut targets: Vec<_> = (0..size).map(|k| vec![k + 1]).collect();
    targets[0].extend(leaves.clone());
    targets.push(leaves.clone().collect());
    targets.resize(2 * size, Vec::new());
    let tree = Dominators::new(&Cfg::new(&Lists { entry: 0, targets }));
    assert!(leaves.into_iter().all(|leaf| tree.idom(Block::new(leaf)) == Some(Block::new(0))));
}
