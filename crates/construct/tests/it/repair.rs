use phiweb_construct::*;
use proptest::prelude::*;

use crate::graphs::for_all;
use crate::run::ssa_agrees;
use crate::ssa_code::ssa_code;

#[test]
fn sound_code_is_left_alone() {
    let mut repairer = Repairer::default();
    for_all(ssa_code(true), |code| {
        let plan = repairer.run(&code, &[]);
        assert!(plan.reads().is_empty() && plan.phis().is_empty());
        assert_eq!(check_repair(&code, &[], plan), Ok(()));
    });
}

#[test]
fn each_use_gets_the_definition_that_ran_last() {
    let (mut repairer, mut phis_seen) = (Repairer::default(), 0);
    let code = prop_oneof![ssa_code(true), ssa_code(false)];
    for_all((code, prop::collection::vec((0..999usize, 0..999usize), 0..6)), |(code, picks)| {
        let value = |pick: usize| Value::new(pick % code.value_bound);
        let mut clones = Vec::from_iter(picks.iter().map(|&(a, b)| (value(a), value(b))));
        clones.sort_by_key(|pair| pair.1);
        clones.dedup_by_key(|pair| pair.1);
        clones.retain(|pair| pair.1 != 0);

        let plan = repairer.run(&code, &clones);
        assert_eq!(check_repair(&code, &clones, plan), Ok(()));
        assert!(ssa_agrees(&code, &clones, plan));
        let needed = check_repair(&code, &clones, &Plan::default()).is_err();
        assert_eq!(needed, !plan.reads().is_empty());
        phis_seen += plan.phis().len();
    });
    assert!(phis_seen > 500);
}
