use phiweb_cfg::{Cfg, Loops};
use phiweb_construct::*;

use crate::graphs::{edges_into, for_all};
use crate::run::ssa_agrees;
use crate::ssa_code::{Item, ssa_code};

#[test]
fn values_leave_loops_only_through_phis() {
    let (mut closer, mut phis_seen) = (LoopCloser::default(), 0);
    for_all(ssa_code(true), |code| {
        let plan = closer.run(&code);
        assert_eq!(check_loop_closed(&code, plan), Ok(()));
        assert!(ssa_agrees(&code, &[], plan));

        let untouched = check_loop_closed(&code, &Plan::default());
        assert!(matches!(untouched, Ok(()) | Err(CheckError::LeavesLoop { .. })));
        assert_eq!(untouched.is_ok(), plan.reads().is_empty());

        let (phis, cfg) = (plan.phis(), Cfg::new(&code));
        let loops = Loops::new(&cfg);
        for phi in phis.iter() {
            let block = phis.block(phi);
            let left = |from| loops.innermost(from).is_some_and(|id| !loops.contains(id, block));
            let is_exit = edges_into(&code.graph, block).into_iter().any(|(from, _)| left(from));
            let mut live = phis.incoming(phi).filter(|source| cfg.is_reachable(source.0));
            let first = live.next().unwrap().1;
            assert!(is_exit || live.any(|source| source.1 != first), "{phi} is not needed");
        }
        phis_seen += phis.len();
    });
    assert!(phis_seen > 50);
}

#[test]
fn a_debug_read_need_not_be_dominated() {
    for_all(ssa_code(true), |mut code| {
        let last = Value::new(code.value_bound - 1);
        code.items.iter_mut().for_each(|items| items.insert(0, Item::DebugRead(last)));
        assert_eq!(check_loop_closed(&code, LoopCloser::new().plan(&code)), Ok(()));
    });
}
