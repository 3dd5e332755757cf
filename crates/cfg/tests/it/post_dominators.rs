use phiweb_cfg::{Block, Cfg, PostDominators, Program};

use crate::graphs::{for_all, graphs, sorted};

#[test]
fn post_dominance_is_being_cut_off_from_the_exits() {
    let mut tree = PostDominators::default();
    for_all(graphs(), |graph| {
        tree.compute(&Cfg::of_program(&graph));
        let reachable = graph.reachable();
        let exits_from = |start: Block, avoided: Option<Block>| {
            let onward = graph.reach([start], |block| Some(block) != avoided);
            Vec::from_iter(tree.exits().iter().copied().filter(|exit| onward.contains(exit)))
        };
        for &exit in tree.exits() {
            assert!(reachable.contains(&exit));
            assert!(graph.reach([exit], |_| true).iter().all(|&b| exits_from(b, None) == [exit]));
        }
        assert!(reachable.iter().all(|&block| !exits_from(block, None).is_empty()));

        let above = Vec::from_iter(graph.blocks().map(|b| {
            let cuts = |&a: &Block| reachable.contains(&b) && exits_from(b, Some(a)).is_empty();
            Vec::from_iter(graph.blocks().filter(cuts))
        }));
        let nearest = |b: Block, test: &dyn Fn(Block) -> bool| {
            above[b.index()]
                .iter()
                .copied()
                .filter(|&a| test(a))
                .max_by_key(|a| above[a.index()].len())
        };
        for b in graph.blocks() {
            assert_eq!(tree.ipdom(b), nearest(b, &|a| a != b));
            let children = graph.blocks().filter(|&child| tree.ipdom(child) == Some(b));
            assert_eq!(sorted(tree.children(b)), sorted(children));
            for a in graph.blocks() {
                assert_eq!(tree.post_dominates(a, b), above[b.index()].contains(&a));
                let common = nearest(b, &|other| above[a.index()].contains(&other));
                assert_eq!(tree.common_post_dominator(a, b), common);
            }
        }
    });
}
