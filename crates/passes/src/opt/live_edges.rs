//! Follows constant branches during a sweep, to settle the phis that they leave with one source.
//!
//! Without this, a chain of branches that each decide the next would take a round of `-O` for each.

use super::sweep::{Rewrite, is_plain};
use phiweb_cfg::{Cfg, Dominators};
use phiweb_ir::{Block, Function, Inst, Op, Operand};

/// Where control may go from a block.
#[derive(Clone, Copy)]
enum Exits {
    /// Also for a block that the sweep has not finished.
    Any,
    Only(Block),
    /// The block never runs.
    None,
}

pub(super) struct LiveEdges<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    exits: Vec<Exits>,
}

impl<'a> LiveEdges<'a> {
    pub(super) fn new(cfg: &'a Cfg, dominators: &'a Dominators) -> Self {
        Self { cfg, dominators, exits: vec![Exits::Any; cfg.block_bound()] }
    }

    /// Must be offered every terminator.
    #[inline]
    pub(super) fn rewrite(&mut self, function: &Function, inst: Inst) -> Option<Rewrite> {
        match function.op(inst) {
            Op::Phi => return self.settle(function, inst),
            op if op.is_terminator() => {
                let block = function.block_of(inst)?;
                self.exits[block.index()] = match self.runs(block) {
                    true => only_target(function, inst).map_or(Exits::Any, Exits::Only),
                    false => Exits::None,
                };
            }
            _ => {}
        }
        None
    }

    fn runs(&self, block: Block) -> bool {
        let mut sources = self.cfg.predecessors(block).iter().map(|edge| edge.from());
        block == self.cfg.entry()
            || sources
                .any(|from| self.is_live(from, block) && !self.dominators.dominates(block, from))
    }

    fn is_live(&self, from: Block, to: Block) -> bool {
        match self.exits[from.index()] {
            Exits::Any => self.cfg.is_reachable(from),
            Exits::Only(target) => target == to,
            Exits::None => false,
        }
    }

    fn settle(&self, function: &Function, phi: Inst) -> Option<Rewrite> {
        let (block, itself) = (function.block_of(phi)?, Operand::from(function.result(phi)?));
        let live = function.phi_sources(phi).filter(|&(from, _)| self.is_live(from, block));
        let mut sources = live.map(|(_, source)| source).filter(|&source| source != itself);
        let first = sources.next().filter(|_| is_plain(function, phi))?;
        if let Some(constant) = function.constant(first) {
            let agree = sources.all(|source| function.constant(source) == Some(constant));
            return agree.then_some(Rewrite::Constant(constant));
        }
        let home = function.block_of(Inst::defining(first.value()?))?;
        (sources.all(|source| source == first) && self.dominators.strictly_dominates(home, block))
            .then_some(Rewrite::Same(first))
    }
}

fn only_target(function: &Function, terminator: Inst) -> Option<Block> {
    let selector = function.constant(*function.operands(terminator).first()?)?.lanes()[0];
    let target = |slot: usize| Block::from_raw(function.words(terminator)[slot]);
    match function.op(terminator) {
        Op::Branch => Some(target(usize::from(selector == 0))),
        Op::Switch => {
            let case = function.switch_cases(terminator).find(|&(literal, _)| literal == selector);
            Some(case.map_or(target(0), |(_, block)| block))
        }
        _ => None,
    }
}
