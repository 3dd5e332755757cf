use phiweb_cfg::{BackEdges, Block, Cfg, Dominators, Edge, Graph, Program};

use crate::graphs::{edges_into, for_all, graphs};

#[test]
fn critical_edges_match_their_definition() {
    for_all(graphs(), |graph| {
        let mut expected = Vec::new();
        for from in graph.blocks().filter(|&from| graph.successors(from).count() > 1) {
            for (slot, to) in graph.successors(from).enumerate() {
                if edges_into(&graph, to).len() + usize::from(to == graph.entry()) > 1 {
                    expected.push(Edge::new(from, slot));
                }
            }
        }
        let mut found = Vec::from_iter(Cfg::of_program(&graph).critical_edges());
        found.sort();
        assert_eq!(found, expected);
    });
}

#[test]
fn reach_ends_where_no_back_edge_crosses() {
    let mut back_edges = BackEdges::default();
    for_all(graphs(), |graph| {
        let cfg = Cfg::of_program(&graph);
        let tree = Dominators::new(&cfg);
        for order in [tree.preorder().to_vec(), cfg.reverse_postorder().collect()] {
            let at = |block: Block| order.iter().position(|&other| other == block).unwrap();
            back_edges.compute(&cfg, order.iter().copied(), |block| at(block)..at(block) + 1);
            for (first, last) in
                (0..order.len()).flat_map(|last| (0..=last).map(move |f| (f, last)))
            {
                let is_crossed = |end: usize| {
                    let mut targets = order[end..].iter().flat_map(|&from| graph.successors(from));
                    targets.any(|target| (first..end).contains(&at(target)))
                };
                let expected = (last + 1..).find(|&end| !is_crossed(end));
                assert_eq!(back_edges.reach(first..=last).max(Some(last + 1)), expected);
            }
        }
    });
}
