//! `phis-to-regs`: each phi becomes a register of its own, with no coalescing.
//!
//! The register is read only where the phi stood, so a write on an edge that leads elsewhere does no
//! harm, and no edge is split. Phis whose type no register can hold stay.

use super::register_writes::give_phis_values;
use crate::{Context, PassError};
use hashbrown::HashMap;
use phiweb_cfg::Cfg;
use phiweb_ir::{Block, Builder, Cursor, Flags, Function, Globals, Inst};

/// Runs [`phis_to_regs_in_block`] on every block.
pub fn phis_to_regs(
    function: &mut Function,
    globals: &Globals,
    context: &mut Context,
) -> Result<bool, PassError> {
    let blocks = (0..function.block_bound()).map(Block::new);
    Ok(blocks.fold(false, |changed, block| {
        changed | phis_to_regs_in_block(function, globals, context, block)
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
    let lowerable = |&phi: &Inst| globals.allows_register(function.result_type(phi));
    let phis: Vec<Inst> = function.phis(block).filter(lowerable).collect();
    if phis.is_empty() {
        return false;
    }
    let chains = Chains::above(context.analyses.cfg(function), block);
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

/// For each predecessor of a block, the blocks that always run just before it and lead nowhere else.
struct Chains {
    tops: HashMap<Block, Block>,
    /// The predecessor that each block of a chain leads to.
    bottoms: HashMap<Block, Block>,
}

impl Chains {
    fn above(cfg: &Cfg, block: Block) -> Self {
        let mut chains = Self { tops: HashMap::new(), bottoms: HashMap::new() };
        for bottom in cfg.predecessors(block).iter().map(|edge| edge.from()) {
            if chains.bottoms.insert(bottom, bottom).is_some() {
                continue;
            }
            // The chain cannot pass through `block`, whose start reads the register.
            let mut top = bottom;
            while let [edge] = cfg.predecessors(top)
                && top != block
                && cfg.successors(edge.from()).len() == 1
            {
                top = edge.from();
                chains.bottoms.insert(top, bottom);
            }
            chains.tops.insert(bottom, top);
        }
        chains
    }

    /// The highest block above `predecessor` at whose end a value defined in `home` exists.
    fn highest(&self, predecessor: Block, home: Block) -> Block {
        match self.bottoms.get(&home) {
            Some(&bottom) if bottom == predecessor => home,
            _ => self.tops.get(&predecessor).copied().unwrap_or(predecessor),
        }
    }
}
