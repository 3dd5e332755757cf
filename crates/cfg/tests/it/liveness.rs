use std::collections::BTreeSet;

use phiweb_cfg::{Cfg, Graph, LiveSets, Liveness, Program};
use phiweb_core::Value;

use crate::graphs::for_all;
use crate::ssa_code::{Item, SsaCode, ssa_code};

/// The textbook's backward data flow, repeated until nothing changes.
fn solve(code: &SsaCode) -> Vec<[BTreeSet<Value>; 2]> {
    let mut sets = vec![[BTreeSet::new(), BTreeSet::new()]; code.block_bound()];
    loop {
        let before = sets.clone();
        for block in code.graph.reachable() {
            let items = &code.items[block.index()];
            let onward = code.successors(block).flat_map(|next| sets[next.index()][0].clone());
            let mut live = BTreeSet::from_iter(onward);
            live.extend(items.iter().filter_map(|item| match item {
                Item::Pass(_, value) => Some(value),
                _ => None,
            }));
            let live_out = live.clone();
            for item in items.iter().rev() {
                match item {
                    Item::Define(value) => live.remove(value),
                    Item::Read(value) => live.insert(*value),
                    Item::DebugRead(_) | Item::Pass(..) => false,
                };
            }
            live.retain(|&value| Some(value) != code.phis[block.index()]);
            sets[block.index()] = [live, live_out];
        }
        if sets == before {
            return sets;
        }
    }
}

#[test]
fn liveness_matches_data_flow() {
    let (mut liveness, mut sets) = (Liveness::default(), LiveSets::default());
    for_all(ssa_code(true), |code| {
        let (cfg, expected) = (Cfg::of_program(&code), solve(&code));
        sets.compute(&code, &cfg);
        for (block, [live_in, live_out]) in code.blocks().zip(&expected) {
            assert!(sets.live_in(block).iter().eq(live_in));
            assert!(sets.live_out(block).iter().eq(live_out));
        }
        liveness.compute(&code, &cfg);
        for value in (0..code.value_bound).map(Value::new) {
            let range = liveness.range(&cfg, value);
            for (block, [live_in, live_out]) in code.blocks().zip(&expected) {
                assert_eq!(range.is_live_in(block), live_in.contains(&value));
                assert_eq!(range.is_live_out(block), live_out.contains(&value));
            }
        }
    });
}
