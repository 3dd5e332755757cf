//! Lets values that lose their dominance share carriers, as the sources of phis do.
//!
//! Take a loop with a thousand exits that each use a value of their own. All the exits now pass one
//! junction, which would need a thousand bridges with a thousand sources each. So each exit
//! first gets a phi of its value, and `carriers` takes all of those through the junction in one.
//!
//! Such a phi holds the right value for each use that its block dominates. The definition dominates
//! the block's old predecessors, so it runs before the block. Had it run again between the block and
//! the use, there would be a path to the use that avoids the block.

use super::bridges::phi_like;
use super::reload::{BrokenUse, broken_uses};
use super::source_count::SourceCount;
use super::wiring::Wiring;
use crate::phi_rules::may_pass_through_phi;
use hashbrown::hash_map::{Entry, HashMap};
use phiweb_cfg::Dominators;
use phiweb_core::tables::{Groups, IndexVec, refill};
use phiweb_ir::room::NoRoom;
use phiweb_ir::{Block, Cursor, Function, Globals, Inst, Op, Value};

/// With no more ways than this into any junction, bridges alone stay small, and are faster.
const NARROW: usize = 32;

pub(super) fn has_wide_junction(function: &Function, wiring: &Wiring) -> bool {
    let mut junctions = (wiring.first_junction..function.block_bound()).map(Block::new);
    junctions.any(|junction| wiring.arrivals.get(junction).len() > NARROW)
}

/// A block of the old graph that is now entered through a junction with other ways in.
#[derive(Clone, Copy, Debug)]
struct Gate {
    block: Block,
    /// The common dominator of its old predecessors.
    behind: Block,
}

/// The graph must be the new one, and the phis' sources still the old ones. Uses that this cannot
/// mend are left to the bridges.
pub(super) fn add_entry_phis(
    function: &mut Function,
    globals: &Globals,
    wiring: &Wiring,
    dominators: &Dominators,
) -> Result<(), NoRoom> {
    let (old, mut count) = (&wiring.old_predecessors(function), SourceCount::default());
    let (gates, mut phis) = (nearest_gates(function, old, dominators), HashMap::new());
    for BrokenUse { user, site, block, value } in broken_uses(function, dominators) {
        let home = function.block_of(Inst::defining(value));
        if let Some(gate) = gates[block]
            && home.is_some_and(|home| dominators.dominates(home, gate.behind))
            && !function.defining_op(value).is_leaf()
            && function.op(user) != Op::Debug
        {
            let phi = match phis.entry((gate.block, value)) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    count.add(old.get(gate.block).len())?;
                    let is_allowed = may_pass_through_phi(function, globals, value);
                    *new.insert(is_allowed.then(|| add_phi(function, old, gate.block, value)))
                }
            };
            phi.into_iter().for_each(|phi| function.rewrite_use(site, phi));
        }
    }
    Ok(())
}

/// For each block, the nearest gate that dominates it.
fn nearest_gates(
    function: &Function,
    old: &Groups<Block, Block>,
    dominators: &Dominators,
) -> IndexVec<Block, Option<Gate>> {
    let mut gates = IndexVec::new();
    refill(&mut gates, function.block_bound(), None);
    for &block in dominators.preorder() {
        let sources = old.get(block).iter().copied();
        let behind = sources.reduce(|a, b| dominators.common_dominator(a, b).unwrap_or(a));
        let behind = behind.filter(|&behind| !dominators.dominates(behind, block));
        let above = dominators.idom(block).and_then(|idom| gates[idom]);
        gates[block] = behind.map(|behind| Gate { block, behind }).or(above);
    }
    gates
}

fn add_phi(
    function: &mut Function,
    old: &Groups<Block, Block>,
    block: Block,
    value: Value,
) -> Value {
    let phi = function.insert(Cursor::Start(block), phi_like(function, Inst::defining(value)));
    let sources = old.get(block).iter().map(|&from| (from, value.into()));
    function.set_phi_sources(phi, sources);
    phi.value()
}
