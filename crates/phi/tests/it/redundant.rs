use std::collections::BTreeSet;

use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::{Block, Edge, Origin, Value, Variable};
use phiweb_phi::{Definition, Phi, Phis, Simplifier};
use proptest::prelude::*;

use crate::graphs::{Lists, for_all, ladder};

/// What flows into `phi`, not looking through `stop`.
fn inputs(phis: &Phis, phi: Phi, stop: Definition) -> BTreeSet<Definition> {
    let (mut seen, mut stack) = (BTreeSet::new(), vec![Definition::Phi(phi)]);
    let mut found = BTreeSet::new();
    while let Some(next) = stack.pop() {
        match next {
            _ if !seen.insert(next) => {}
            Definition::Phi(phi) if next != stop => stack.extend(phis.sources(phi).map(|s| s.1)),
            _ => drop(found.insert(next)),
        }
    }
    found
}

#[test]
fn a_phi_goes_exactly_if_one_definition_flows_into_it() {
    let tree = Dominators::new(&Cfg::new(&Lists { entry: 0, targets: vec![vec![0]] }));
    let (mut simplifier, block) = (Simplifier::default(), Block::new(0));
    let (mut removed, mut kept) = (0, 0);
    for_all(prop::collection::vec(prop::collection::vec(0..999usize, 1..4), 1..12), |choices| {
        let values = (0..3).map(|id| Definition::Value(Value::new(id)));
        let all = Vec::from_iter(
            values.chain((0..choices.len()).map(|id| Definition::Phi(Phi::new(id)))),
        );
        let mut before = Phis::default();
        for picks in &choices {
            let phi = before.add(block, Variable::new(0));
            // As in real code, one source comes before the phi.
            let bound = |slot| if slot == 0 { 3 + phi.index() } else { all.len() };
            let sources = picks.iter().enumerate();
            before.set_sources(
                phi,
                sources.map(|(s, pick)| (Edge::new(block, s), all[pick % bound(s)])),
            );
        }
        before.arrange(&[block]);
        let mut after = before.clone();
        let progress = simplifier.run(&mut after, &tree, &|_| Origin::Unknown);
        assert_eq!(progress, after.len() < before.len());
        assert!(after.iter().eq(after.in_block(block).iter().copied()));
        for phi in before.iter() {
            let only = |&&other: &&Definition| inputs(&before, phi, other) == [other].into();
            let first = all.iter().find(only).copied();
            assert_eq!(Some(after.resolve(Definition::Phi(phi))), first);
            assert_eq!(after.iter().any(|other| other == phi), first == Some(Definition::Phi(phi)));
        }
        assert!(after.iter().flat_map(|phi| after.sources(phi)).all(|s| after.resolve(s.1) == s.1));
        (removed, kept) = (removed + before.len() - after.len(), kept + after.len());
    });
    assert!(removed > 200 && kept > 200);
}

#[test]
fn undefined_is_dropped_only_under_a_dominating_value() {
    let cfg = Cfg::new(&Lists { entry: 0, targets: vec![vec![1, 2], vec![2], vec![]] });
    let (tree, join) = (Dominators::new(&cfg), Block::new(2));
    let from = |block| Origin::Block(Block::new(block));
    let cases =
        [(Origin::Outside, 0), (from(0), 0), (from(1), 1), (from(2), 1), (Origin::Unknown, 1)];
    for (origin, remaining) in cases {
        let mut phis = Phis::default();
        let phi = phis.add(join, Variable::new(0));
        let sources = [Definition::Undefined, Definition::Value(Value::new(0))];
        phis.set_sources(phi, cfg.predecessors(join).iter().copied().zip(sources));
        phis.arrange(tree.preorder());
        Simplifier::default().run(&mut phis, &tree, &|_| origin);
        assert_eq!(phis.len(), remaining, "{origin:?}");
    }
}

/// Removing trivial phis until none is left would take a pass for each loop.
#[test]
fn one_cycle_through_many_nested_loops() {
    let depth = 50_000;
    let cfg = Cfg::new(&ladder(depth));
    let (tree, value) = (Dominators::new(&cfg), Definition::Value(Value::new(0)));
    let mut phis = Phis::default();
    for header in (1..depth).map(Block::new) {
        let phi = phis.add(header, Variable::new(0));
        let outer = if phi == 0 { value } else { Definition::Phi(phi - 1) };
        let sources = [outer, Definition::Phi(Phi::new(depth - 2))];
        phis.set_sources(phi, cfg.predecessors(header).iter().copied().zip(sources));
    }
    phis.arrange(tree.preorder());
    Simplifier::default().run(&mut phis, &tree, &|_| Origin::Unknown);
    assert!(phis.is_empty());
    assert_eq!(phis.resolve(Definition::Phi(Phi::new(depth / 2))), value);
}
