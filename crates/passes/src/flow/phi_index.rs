//! Finding and editing one source of a phi in constant time, however wide the phi is.

use hashbrown::{HashMap, HashSet};
use phiweb_ir::{Block, Function, Inst, Operand};

/// Up to this many sources, a search beats a table.
const NARROW: usize = 16;

/// Remembered positions are checked before use, so other edits cannot make them wrong.
#[derive(Debug, Default)]
pub(crate) struct PhiIndex {
    positions: HashMap<(Inst, u32), u32>,
    /// The phis that are in `positions`.
    indexed: HashSet<Inst>,
    /// The last position found. The phis of a block mostly agree, so only the first needs a table.
    latest: usize,
}

impl PhiIndex {
    fn position(&mut self, function: &Function, phi: Inst, from: Block) -> Option<usize> {
        let (predecessors, from) = (function.words(phi), from.raw());
        if predecessors.len() <= NARROW {
            return predecessors.iter().position(|&block| block == from);
        }
        let is_right = |&at: &usize| predecessors.get(at) == Some(&from);
        let remembered = || self.positions.get(&(phi, from)).map(|&at| at as usize);
        let known = Some(self.latest).filter(is_right).or_else(|| remembered().filter(is_right));
        self.latest = known.or_else(|| {
            self.indexed.insert(phi);
            self.positions.extend(predecessors.iter().map(|&block| (phi, block)).zip(0..));
            predecessors.iter().position(|&block| block == from)
        })?;
        Some(self.latest)
    }

    fn remember(&mut self, function: &Function, phi: Inst, position: usize) {
        let predecessors = function.words(phi);
        if position < predecessors.len() && self.indexed.contains(&phi) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phis_in_the_same_order_share_one_table_and_others_are_still_found() {
        const WIDTH: usize = 40;
        let sources: Vec<String> = (0..WIDTH).map(|k| format!("[b{k}: %v{k}]")).collect();
        let reversed: Vec<String> = sources.iter().rev().cloned().collect();
        let mut text = String::from("fn @f(%c: bool) {\n");
        for k in 0..WIDTH {
            text += &format!("b{k}:\n%v{k}: i32 = const {k}\nbr %c, join, b{}\n", k + 1);
        }
        text += &format!("b{WIDTH}:\nret\njoin:\n");
        for (k, list) in [&sources, &sources, &sources, &reversed].into_iter().enumerate() {
            text += &format!("%p{k}: i32 = phi {}\n", list.join(", "));
        }
        let mut module = phiweb_ir::parse(&(text + "ret\n}\n")).unwrap();
        let function = &mut module.parts_mut().1[0];
        let join = function.blocks().find(|&it| function.phis(it).next().is_some()).unwrap();
        let phis: Vec<Inst> = function.phis(join).collect();
        let mut left: Vec<_> = function.phi_sources(phis[0]).collect();

        let mut index = PhiIndex::default();
        while !left.is_empty() {
            let (from, _) = left.remove(left.len() / 3);
            index.remove(function, join, from);
            for &phi in &phis {
                assert_eq!(function.operands(phi).len(), left.len());
                assert!(function.phi_sources(phi).all(|source| left.contains(&source)));
            }
        }
        assert_eq!(index.indexed, HashSet::from_iter([phis[0], phis[3]]));
    }
}
