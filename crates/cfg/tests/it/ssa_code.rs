//! Generated SSA code, with phis or with block parameters.

// The tests of `construct` include this file too, and each uses a part.
#![allow(dead_code)]

use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::{Argument, Block, Graph, Program, Site, Ssa, SsaVisitor, Value};
use proptest::prelude::*;

use crate::graphs::{Lists, edges_into, graphs};

/// Value 0 is a parameter.
#[derive(Clone, Debug)]
pub struct SsaCode {
    pub graph: Lists,
    pub phis: Vec<Option<Value>>,
    pub items: Vec<Vec<Item>>,
    pub value_bound: usize,
    block_parameters: bool,
}

/// What happens in a block, in order. The item at index `i` of block `b` has the site `(b, i)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item {
    Define(Value),
    Read(Value),
    DebugRead(Value),
    /// What the edges to this block pass to its phi.
    Pass(Block, Value),
}

impl Graph for SsaCode {
    fn block_bound(&self) -> usize {
        self.graph.block_bound()
    }

    fn entry(&self) -> Block {
        self.graph.entry()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.graph.successors(block)
    }
}

impl Program for SsaCode {
    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.graph.blocks()
    }
}

impl SsaCode {
    pub fn sited(&self, block: Block) -> impl Iterator<Item = (Site, Item)> {
        let items = self.items[block.index()].iter().enumerate();
        items.map(move |(index, &item)| (Site::new(block.index(), index), item))
    }

    pub fn home(&self, value: Value) -> Option<Block> {
        self.blocks().find(|block| {
            self.phis[block.index()] == Some(value)
                || self.items[block.index()].contains(&Item::Define(value))
        })
    }
}

impl Ssa for SsaCode {
    fn value_bound(&self) -> usize {
        self.value_bound
    }

    fn scan_block(&self, block: Block, visitor: &mut impl SsaVisitor) {
        if block == self.entry() {
            visitor.parameter(Value::new(0));
        }
        if let Some(phi) = self.phis[block.index()] {
            visitor.phi(phi);
            for from in self.blocks().filter(|_| !self.block_parameters) {
                for (site, item) in self.sited(from) {
                    if let Item::Pass(to, value) = item
                        && to == block
                    {
                        visitor.phi_source(from, Argument::Value(value), site);
                    }
                }
            }
        }
        for (site, item) in self.sited(block) {
            if !matches!(item, Item::Pass(..)) {
                visitor.instruction();
            }
            match item {
                Item::Define(value) => visitor.define(value),
                Item::Read(value) => visitor.read(value, site),
                Item::DebugRead(value) => visitor.debug_read(value, site),
                Item::Pass(to, value) if self.block_parameters => {
                    let phi = self.phis[to.index()].unwrap();
                    for (_, slot) in
                        edges_into(&self.graph, to).into_iter().filter(|e| e.0 == block)
                    {
                        visitor.edge_argument(slot, phi, Argument::Value(value), site);
                    }
                }
                Item::Pass(..) => {}
            }
        }
    }
}

/// With `dominated`, each reachable use is dominated by its definition. Otherwise it is any value.
pub fn ssa_code(dominated: bool) -> impl Strategy<Value = SsaCode> {
    let block = (any::<bool>(), prop::collection::vec((0..6u8, 0..999usize), 0..5), 0..999usize);
    let blocks = prop::collection::vec(block, 24);
    (graphs(), blocks, any::<bool>()).prop_map(move |(graph, blocks, block_parameters)| {
        let tree = Dominators::new(&Cfg::new(&graph));
        // Each value's block and the index from which it can be used there.
        let mut homes = vec![(graph.entry(), 0)];
        let mut define = |block: Block, index: usize| {
            homes.push((block, index));
            Value::new(homes.len() - 1)
        };
        let (mut phis, mut defined) = (Vec::new(), Vec::new());
        for (block, (has_phi, steps, _)) in graph.blocks().zip(&blocks) {
            phis.push((*has_phi && block != graph.entry()).then(|| define(block, 0)));
            let results =
                steps.iter().enumerate().map(|(i, s)| (s.0 < 2).then(|| define(block, i + 1)));
            defined.push(Vec::from_iter(results));
        }
        let pick = |block: Block, index: usize, choice: usize| {
            let usable = Vec::from_iter((0..homes.len()).filter(|&value| {
                let (home, from) = homes[value];
                let above = if home == block { from <= index } else { tree.dominates(home, block) };
                above || !dominated || !tree.is_reachable(block)
            }));
            Value::new(usable[choice % usable.len()])
        };
        let items = graph.blocks().zip(&blocks).map(|(block, (_, steps, choice))| {
            let body = steps.iter().enumerate().map(|(index, &(kind, choice))| {
                match defined[block.index()][index] {
                    Some(value) => Item::Define(value),
                    None if kind == 5 => Item::DebugRead(pick(block, index, choice)),
                    None => Item::Read(pick(block, index, choice)),
                }
            });
            let targets = graph.blocks().filter(|&to| graph.successors(block).any(|t| t == to));
            let passes = targets.filter(|to| phis[to.index()].is_some());
            let passes =
                passes.map(|to| Item::Pass(to, pick(block, usize::MAX, choice + to.index())));
            body.chain(passes).collect()
        });
        let items = items.collect();
        SsaCode { graph, phis, items, value_bound: homes.len(), block_parameters }
    })
}
