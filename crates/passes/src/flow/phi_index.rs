//! Finding and editing one source of a phi in constant time, however wide the phi is.

use hashbrown::HashMap;
use phiweb_ir::{Block, Function, Inst, Operand};

/// Up to this many sources, a search beats a table.
const NARROW: usize = 16;

/// Remembered positions are checked before use, so other edits cannot make them wrong.
#[derive(Debug, Default)]
pub(crate) struct PhiIndex {
    positions: HashMap<(Inst, u32), u32>,
}

impl PhiIndex {
    fn position(&mut self, function: &Function, phi: Inst, from: Block) -> Option<usize> {
        let (predecessors, from) = (function.words(phi), from.raw());
        if predecessors.len() > NARROW {
            match self.positions.get(&(phi, from)) {
                Some(&at) if predecessors.get(at as usize) == Some(&from) => {
                    return Some(at as usize);
                }
                _ => self.positions.extend(predecessors.iter().map(|&block| (phi, block)).zip(0..)),
            }
        }
        predecessors.iter().position(|&block| block == from)
    }

    fn remember(&mut self, function: &Function, phi: Inst, position: usize) {
        let predecessors = function.words(phi);
        if predecessors.len() > NARROW && position < predecessors.len() {
            self.positions.insert((phi, predecessors[position]), position as u32);
        }
    }

    /// What `phi` reads when control comes from `from`.
    pub fn source(&mut self, function: &Function, phi: Inst, from: Block) -> Option<Operand> {
        Some(function.operands(phi)[self.position(function, phi, from)?])
    }

    pub fn set_source(&mut self, function: &mut Function, phi: Inst, from: Block, source: Operand) {
        if let Some(position) = self.position(function, phi, from) {
            function.set_operand(phi, position, source);
        }
    }

    /// Makes the phis of `block` name `new` where they named `old`.
    pub fn rename(&mut self, function: &mut Function, block: Block, old: Block, new: Block) {
        self.edit(function, block, old, |function, phi, at| function.set_word(phi, at, new.raw()));
    }

    /// Drops the sources that the phis of `block` have for `from`.
    pub fn remove(&mut self, function: &mut Function, block: Block, from: Block) {
        self.edit(function, block, from, Function::swap_remove_phi_source);
    }

    fn edit(
        &mut self,
        function: &mut Function,
        block: Block,
        from: Block,
        edit: impl Fn(&mut Function, Inst, usize),
    ) {
        let phis: smallvec::SmallVec<[Inst; 8]> = function.phis(block).collect();
        for phi in phis {
            if let Some(position) = self.position(function, phi, from) {
                edit(function, phi, position);
                self.remember(function, phi, position);
            }
        }
    }
}
