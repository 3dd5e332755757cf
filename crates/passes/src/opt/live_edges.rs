//! Follows constant branches during a sweep, to settle the phis that they leave with one source.
//!
//! [`propagation`](super::propagation) sees only arithmetic on constants. Without this, a chain of
//! branches that decide each other through rules or reused values would take a round of `-O` for each.

use super::branches::{Known, plain_target};
use super::sweep::{Rewrite, is_plain};
use index_vec::{IndexVec, index_vec};
use phiweb_cfg::{Cfg, Dominators};
use phiweb_ir::{Block, Function, Inst, Op, Operand};

pub(super) struct LiveEdges<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    /// Where control goes from each block: anywhere, until the sweep has finished the block.
    targets: IndexVec<Block, Known<Block>>,
}

impl<'a> LiveEdges<'a> {
    pub(super) fn new(cfg: &'a Cfg, dominators: &'a Dominators) -> Self {
        Self { cfg, dominators, targets: index_vec![Known::Varies; cfg.block_bound()] }
    }

    /// Must be offered every terminator.
    #[inline(always)]
    pub(super) fn rewrite(&mut self, function: &Function, inst: Inst) -> Option<Rewrite> {
        match function.op(inst) {
            Op::Phi => return self.settle(function, inst),
            op if op.is_terminator() => self.follow(function, inst),
            _ => {}
        }
        None
    }

    #[inline(never)]
    fn follow(&mut self, function: &Function, terminator: Inst) {
        let Some(block) = function.block_of(terminator) else { return };
        self.targets[block] =
            if self.runs(block) { plain_target(function, terminator) } else { Known::Never };
    }

    fn runs(&self, block: Block) -> bool {
        let mut sources = self.cfg.predecessors(block).iter().map(|edge| edge.from());
        block == self.cfg.entry()
            || sources
                .any(|from| self.is_live(from, block) && !self.dominators.dominates(block, from))
    }

    fn is_live(&self, from: Block, to: Block) -> bool {
        self.cfg.is_reachable(from) && self.targets[from].may_be(to)
    }

    #[inline(never)]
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
