//! `unroll`: replaces a loop of known trip count by a copy of its body for each trip.
//!
//! A loop stays if:
//!
//! - no test that every trip passes ends it within [`MOST_TRIPS`], by arithmetic on constants alone;
//! - its copies would take more than [`UNROLL_SIZE_LIMIT`] instructions, or the function's allowance;
//! - it carries or hands on a value that no phi may hold, such as a pointer;
//! - examining the loops after it and inside it has used up the round's [`Effort`].

mod copies;
mod plain;
mod trips;

use super::{const_fold, dead_cf};
use crate::flow::prune::prune;
use crate::flow::structure::{Structure, heads_loop, merges_bind};
use crate::growth::Growth;
use crate::ssa::regs_to_ssa;
use crate::{Context, PassError};
use copies::LoopToCopy;
use index_vec::{IndexVec, index_vec};
use phiweb_ir::numbers::loop_control;
use phiweb_ir::{Block, Function, Globals};

/// [`unroll`] leaves a loop whose copies would have more than this many instructions.
pub const UNROLL_SIZE_LIMIT: u64 = 32_768;

/// Bounds the time spent on a loop that does not end.
const MOST_TRIPS: u64 = 1024;

/// A round unrolls loops that are not inside each other, and may reveal the trip counts of more.
const MOST_ROUNDS: usize = 16;

/// What a round may spend on examining loops: each trip of a counter or test, and each block or
/// instruction of a loop, which in a deep nest is met again for each loop around it.
struct Effort(u64);

impl Effort {
    fn of(function: &Function) -> Self {
        Self((1 << 20) + 16 * function.inst_bound() as u64)
    }

    /// None once it has run out.
    fn spend(&mut self, steps: u64) -> Option<()> {
        self.0 = self.0.saturating_sub(steps);
        (self.0 > 0).then_some(())
    }
}

/// Fully unrolls the loops that have the `Unroll` hint and a trip count that constants decide, up to
/// [`UNROLL_SIZE_LIMIT`]. Counters must be SSA values, so run [`vars_to_ssa`](crate::ssa::vars_to_ssa)
/// first. A function that changes also goes through [`regs_to_ssa`], [`const_fold`] and [`dead_cf`].
pub fn unroll(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    let mut changed = false;
    for _ in 0..MOST_ROUNDS {
        if !unroll_loops(function, globals, context, has_hint)? {
            break;
        }
        changed = true;
    }
    Ok(changed)
}

/// As [`unroll`], but only the loops that spirv-opt would take: innermost ones with no `break`,
/// `continue` or return, whose counter steps by adding a constant.
pub fn unroll_plain(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    if !function.blocks().any(|block| has_hint(function, block) && heads_loop(function, block)) {
        return Ok(false);
    }
    let (cfg, _, loops) = context.analyses.loops(function);
    let headers = plain::headers(function, cfg, loops);
    unroll_loops(function, globals, context, |_, header| headers.contains(&header))
}

fn has_hint(function: &Function, header: Block) -> bool {
    let mask = function.merge(header).and_then(|merge| merge.control().first());
    let wishes = loop_control::UNROLL | loop_control::DONT_UNROLL;
    mask.is_some_and(|mask| mask & wishes == loop_control::UNROLL)
}

/// One round: unrolls the innermost of the loops whose headers `is_wanted` accepts, where it can.
pub(crate) fn unroll_loops(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
    is_wanted: impl Fn(&Function, Block) -> bool,
) -> Result<bool, PassError> {
    let is_candidate = |block| heads_loop(function, block) && is_wanted(function, block);
    if !function.blocks().any(is_candidate)
        || !merges_bind(globals)
        || !globals.may_optimize(function)
    {
        return Ok(false);
    }
    let chosen = choose(function, globals, context, is_candidate);
    if chosen.is_empty() {
        return Ok(false);
    }
    // Unreachable code may branch into a loop or use its values, and no copy would serve it.
    prune(function, &mut context.analyses);
    // First for all loops, as this needs the graph, and copying changes it.
    for found in &chosen {
        found.move_crossing_values(function, globals, context);
    }
    for found in &chosen {
        found.replace_by_copies(function);
    }
    regs_to_ssa(function, globals, context)?;
    const_fold(function, globals, context)?;
    dead_cf(function, globals, context)?;
    Ok(true)
}

fn choose(
    function: &Function,
    globals: &Globals,
    context: &mut Context,
    is_candidate: impl Fn(Block) -> bool,
) -> Vec<LoopToCopy> {
    let (cfg, dominators, loops) = context.analyses.loops(function);
    let structure = Structure::of(function);
    if structure.is_partial(function, cfg) {
        return Vec::new();
    }
    let (mut growth, mut effort) = (Growth::of(function, globals), Effort::of(function));
    let mut holds_chosen: IndexVec<Block, bool> = index_vec![false; function.block_bound()];
    let mut chosen = Vec::new();
    // The postorder of dominators has each loop before those around it.
    for &header in dominators.preorder().iter().rev().filter(|&&block| is_candidate(block)) {
        if !holds_chosen[header]
            && effort.spend(1).is_some()
            && let Some(trips) =
                trips::count(function, globals, (cfg, dominators, loops), header, &mut effort)
            && let Some(found) =
                LoopToCopy::new(function, globals, cfg, &structure, header, trips, &mut effort)
            && found.size() <= UNROLL_SIZE_LIMIT
            && growth.take(found.size())
        {
            let outer = |&inner: &Block| structure.scope(inner).loop_header;
            for around in std::iter::successors(outer(&header), outer) {
                if std::mem::replace(&mut holds_chosen[around], true) {
                    break;
                }
            }
            chosen.push(found);
        }
    }
    chosen
}
