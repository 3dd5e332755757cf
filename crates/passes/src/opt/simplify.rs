//! `const-fold`, `algebraic`, `cse` and the removal of trivial phis, in one walk.
//!
//! Each of them makes work for the others. Run one after another, they would need a round for every
//! link of a chain that alternates between them.

use super::Rules;
use super::const_fold::fold;
use super::cse::Known;
use super::live_edges::LiveEdges;
use super::sweep::sweep;
use crate::{Context, PassError};
use phiweb_ir::{Function, Globals};

/// Does the work of [`const_fold`](super::const_fold), [`algebraic`](super::algebraic) and
/// [`cse`](super::cse) together, and sooner. Only the constants that go round a loop are left, for
/// [`dead_cf`](super::dead_cf), which has to look for them anyway.
pub fn simplify(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    if !globals.may_optimize(function) {
        return Ok(false);
    }
    let (cfg, dominators) = context.analyses.dominators(function);
    let rules = Rules::built_in();
    let mut edges = LiveEdges::new(cfg, dominators);
    let mut known = Known::new(function, globals, cfg, dominators);
    Ok(sweep(function, dominators, |function, inst| {
        (edges.rewrite(function, inst))
            .or_else(|| fold(function, globals, inst))
            .or_else(|| rules.rewrite(function, globals, inst))
            .or_else(|| known.rewrite(function, inst))
    }))
}
