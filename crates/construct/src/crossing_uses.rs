//! One scan of SSA code for what repair and loop closing start from: where each value is defined,
//! and the uses that do not simply follow a definition in their own block.

use alloc::vec::Vec;

use phiweb_cfg::Dominators;
use phiweb_core::{Argument, Block, Origin, Site, Ssa, SsaVisitor, Value};

#[derive(Clone, Debug, Default)]
pub(crate) struct CrossingUses {
    /// By value. Unknown if nothing defines it.
    pub origins: Vec<Origin>,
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
        self.origins.clear();
        self.origins.resize(code.value_bound(), Origin::Unknown);
        self.uses.clear();
        for block in code.blocks() {
            code.scan_block(block, &mut Scanner { found: self, dominators, block });
        }
    }
}

struct Scanner<'a> {
    found: &'a mut CrossingUses,
    dominators: &'a Dominators,
    block: Block,
}

impl Scanner<'_> {
    #[inline]
    fn add(&mut self, value: Value, block: Block, site: Site, kind: UseKind) {
        if self.found.origins[value.index()] != Origin::Block(block)
            && self.dominators.is_reachable(block)
        {
            self.found.uses.push(Use { value, block, site, kind });
        }
    }
}

impl SsaVisitor for Scanner<'_> {
    #[inline]
    fn parameter(&mut self, value: Value) {
        self.found.origins[value.index()] = Origin::Outside;
    }

    #[inline]
    fn phi(&mut self, value: Value) {
        self.define(value);
    }

    #[inline]
    fn phi_source(&mut self, predecessor: Block, source: Argument, site: Site) {
        if let Argument::Value(value) = source {
            self.add(value, predecessor, site, UseKind::Edge);
        }
    }

    #[inline]
    fn read(&mut self, value: Value, site: Site) {
        self.add(value, self.block, site, UseKind::Operand);
    }

    #[inline]
    fn debug_read(&mut self, value: Value, site: Site) {
        self.add(value, self.block, site, UseKind::Debug);
    }

    #[inline]
    fn define(&mut self, value: Value) {
        self.found.origins[value.index()] = Origin::Block(self.block);
    }

    #[inline]
    fn edge_argument(&mut self, _: usize, _: Value, source: Argument, site: Site) {
        self.phi_source(self.block, source, site);
    }
}
