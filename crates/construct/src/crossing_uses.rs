//! One scan of SSA code for what repair and loop closing start from: where each value is defined,
//! and the uses that do not simply follow a definition in their own block.

use alloc::vec::Vec;

use phiweb_cfg::Dominators;
use phiweb_core::tables::{IndexVec, beyond_bound, refill_to_bound, reported};
use phiweb_core::{Argument, Block, Origin, Site, Ssa, SsaVisitor, Value};

#[derive(Clone, Debug, Default)]
pub(crate) struct CrossingUses {
    /// Unknown if nothing defines the value.
    pub origins: IndexVec<Value, Origin>,
    /// Those in reachable code.
    pub uses: Vec<Use>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Use {
    pub value: Value,
    /// For a use on an edge, the block that the edge leaves.
    pub block: Block,
    pub site: Site,
    pub kind: UseKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UseKind {
    Operand,
    Debug,
    Edge,
}

impl CrossingUses {
    pub fn scan(&mut self, code: &impl Ssa, dominators: &Dominators) {
        refill_to_bound(&mut self.origins, code.value_bound(), Origin::Unknown);
        self.uses.clear();
        let block_bound = code.block_bound();
        for block in code.blocks() {
            code.scan_block(block, &mut Scanner { found: self, dominators, block_bound, block });
        }
    }
}

struct Scanner<'a> {
    found: &'a mut CrossingUses,
    dominators: &'a Dominators,
    block_bound: usize,
    block: Block,
}

impl Scanner<'_> {
    #[inline]
    fn add_use(&mut self, found: Use, method: &'static str) {
        if *reported(&mut self.found.origins, found.value, method) != Origin::Block(found.block)
            && self.dominators.is_reachable(found.block)
        {
            self.found.uses.push(found);
        }
    }

    #[inline]
    fn add_source(&mut self, block: Block, source: Argument, site: Site, method: &'static str) {
        if block >= self.block_bound {
            beyond_bound(block, self.block_bound, method);
        }
        if let Argument::Value(value) = source {
            self.add_use(Use { value, block, site, kind: UseKind::Edge }, method);
        }
    }
}

impl SsaVisitor for Scanner<'_> {
    #[inline]
    fn parameter(&mut self, value: Value) {
        *reported(&mut self.found.origins, value, "SsaVisitor::parameter") = Origin::Outside;
    }

    #[inline]
    fn phi(&mut self, value: Value) {
        *reported(&mut self.found.origins, value, "SsaVisitor::phi") = Origin::Block(self.block);
    }

    #[inline]
    fn phi_source(&mut self, predecessor: Block, source: Argument, site: Site) {
        self.add_source(predecessor, source, site, "SsaVisitor::phi_source");
    }

    #[inline]
    fn read(&mut self, value: Value, site: Site) {
        let found = Use { value, block: self.block, site, kind: UseKind::Operand };
        self.add_use(found, "SsaVisitor::read");
    }

    #[inline]
    fn debug_read(&mut self, value: Value, site: Site) {
        let found = Use { value, block: self.block, site, kind: UseKind::Debug };
        self.add_use(found, "SsaVisitor::debug_read");
    }

    #[inline]
    fn define(&mut self, value: Value) {
        *reported(&mut self.found.origins, value, "SsaVisitor::define") = Origin::Block(self.block);
    }

    #[inline]
    fn edge_argument(&mut self, _: usize, _: Value, source: Argument, site: Site) {
        self.add_source(self.block, source, site, "SsaVisitor::edge_argument");
    }
}
