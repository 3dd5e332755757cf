//! `phis-to-regs`: each phi becomes a register of its own, with no coalescing.
//!
//! The register is read only where the phi stood, so a write on an edge that leads elsewhere does no
//! harm, and no edge is split. Phis whose type no register can hold stay.

use super::register_writes::give_phis_values;
use crate::{Context, PassError};
use hashbrown::HashMap;
use phiweb_cfg::Cfg;
use phiweb_ir::{Block, Builder, Cursor, Flags, Function, Globals, Inst};

/// What each source becomes, in arenas that may have just doubled.
const BYTES_PER_MOVE: usize = 100;

/// Runs [`phis_to_regs_in_block`] on every block.
pub fn phis_to_regs(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    context.check_room_for_phis(function, globals, [0, BYTES_PER_MOVE])?;
    let mut chains = Chains::default();
    let blocks = (0..function.block_bound()).map(Block::new);
    Ok(blocks.fold(false, |changed, block| {
        changed | lower_block(function, globals, context, &mut chains, block)
    }))
}

/// Turns the phis of `block` into register moves, so that its predecessors can be changed freely.
///
/// Each move is placed as far up a chain of single-successor predecessors as its source allows.
/// `regs-to-ssa` undoes this. Returns whether anything changed.
pub fn phis_to_regs_in_block(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
    block: Block,
) -> bool {
    lower_block(function, globals, context, &mut Chains::default(), block)
}

fn lower_block(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
    chains: &mut Chains,
    block: Block,
) -> bool {
    let lowerable = |&phi: &Inst| globals.allows_register(function.result_type(phi));
    let phis: Vec<Inst> = function.phis(block).filter(lowerable).collect();
    if phis.is_empty() {
        return false;
    }
    chains.trace_above(context.analyses.cfg(function), block);
    if function
        .phis(block)
        .filter_map(|phi| function.destination(phi))
        .any(|to| to.index().is_some())
    {
        give_phis_values(function, block);
    }
    let mut cursor = function.phis(block).last().and_then(|last| function.next_inst(last));
    let mut writes = Vec::new();
    for &phi in phis.iter().rev() {
        let register = function.add_register(function.result_type(phi));
        function.set_register_flags(register, function.flags(phi) & Flags::RELAXED);
        function.inherit_name(register, phi);
        writes.extend(
            function.phi_sources(phi).map(|(predecessor, source)| (register, predecessor, source)),
        );
        function.replace_with_copy(phi, register);
        function.place(phi, cursor.map_or(Cursor::End(block), Cursor::Before));
        cursor = Some(phi);
    }
    for (register, predecessor, source) in writes.into_iter().rev() {
        // A register is read at the end of the predecessor, and may change on the way there.
        let home = source.value().and_then(|value| function.block_of(Inst::defining(value)));
        let place = home.map_or(predecessor, |home| chains.highest(predecessor, home));
        Builder::new(function, Cursor::BeforeTerminator(place)).assign(register, source);
    }
    true
}

/// Runs of blocks in which each always runs just before the next, and leads nowhere else.
#[derive(Default)]
struct Chains {
    /// For each block traced so far, the top of its chain and its distance from there.
    links: HashMap<Block, (Block, usize)>,
    path: Vec<Block>,
}

impl Chains {
    /// Traces the chains above the predecessors of `block`. No block is climbed through twice.
    fn trace_above(&mut self, cfg: &Cfg, block: Block) {
        for bottom in cfg.predecessors(block).iter().map(|edge| edge.from()) {
            let mut top = bottom;
            while !self.links.contains_key(&top) {
                match cfg.predecessors(top) {
                    // Only an unreachable ring leads back to the bottom.
                    [edge] if edge.from() != bottom && cfg.successors(edge.from()).len() == 1 => {
                        self.path.push(std::mem::replace(&mut top, edge.from()));
                    }
                    _ => _ = self.links.insert(top, (top, 0)),
                }
            }
            let (top, known) = self.links[&top];
            let below = self.path.drain(..).rev().zip(known + 1..);
            self.links.extend(below.map(|(link, distance)| (link, (top, distance))));
        }
    }

    /// The highest block above `predecessor` at whose end a value defined in `home` exists.
    fn highest(&self, predecessor: Block, home: Block) -> Block {
        let Some(&(top, distance)) = self.links.get(&predecessor) else { return predecessor };
        match self.links.get(&home) {
            Some(&(home_top, home_distance)) if home_top == top && home_distance <= distance => {
                home
            }
            _ => top,
        }
    }
}
