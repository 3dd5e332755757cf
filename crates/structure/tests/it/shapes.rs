//! Plans of large graphs stay small and shallow, and take little stack.

use phiweb_structure::{Structurizer, Style, check_with};

use crate::hard_graphs::{DEEP, FLAT, LADDER, Shape, TANGLE};
use crate::run::{MovesEvery, STYLES};

#[test]
fn plans_grow_in_proportion() {
    let mut structurizer = Structurizer::new();
    for (name, targets) in FLAT.into_iter().chain(DEEP) {
        for style in STYLES {
            let [small, large] = [300, 3000].map(|last| Shape { last, targets });
            let plan = structurizer.plan_with(&small, style, &MovesEvery(0));
            check_with(&small, style, &MovesEvery(0), plan).expect(name);
            let steps = plan.steps().len();
            let plan = structurizer.plan_with(&large, style, &MovesEvery(0));
            assert!(plan.steps().len() <= 12 * steps, "{name} in {style:?}");
            if style != Style::Labelled && FLAT.iter().any(|flat| flat.0 == name) {
                assert!(plan.depth() < 100, "{name} nests {} deep in {style:?}", plan.depth());
            }
        }
    }
}

#[test]
fn a_million_blocks_need_little_stack() {
    let work = || {
        let mut structurizer = Structurizer::new();
        for (last, targets, style) in [
            (1_000_000, LADDER, Style::Labelled),
            (50_000, LADDER, Style::InnermostWithContinuing),
            (50_000, TANGLE, Style::Labelled),
        ] {
            let shape = Shape { last, targets };
            let plan = structurizer.plan_with(&shape, style, &MovesEvery(0));
            check_with(&shape, style, &MovesEvery(0), plan).unwrap();
        }
    };
    std::thread::Builder::new().stack_size(256 * 1024).spawn(work).unwrap().join().unwrap();
}
