//! Takes each value to the uses that its definition no longer dominates.
//!
//! The flag adds paths that never run, and some of them skip a definition. Where one meets the real
//! path, the value needs a *bridge*: a phi that is undefined on the path that never runs.
//!
//! ```text
//! loop { if a { flag = 2; break }; %v = ...; flag = 4; break }
//! %bridge = phi [undef], [%v]
//! if flag < 4 { break }
//! use %bridge
//! ```
//!
//! SSA repair would also carry the value round each loop that holds its definition, which is
//! quadratic in a deep nest. No run needs that: the definition dominated the use, so after a turn of
//! such a loop it runs again first. So the search back from a use never goes to a block that comes
//! before the definition in the dominator tree's preorder, where only back edges lead backwards.

use super::source_count::SourceCount;
use crate::flow::prune::Undefs;
use crate::flow::reload::BrokenUse;
use crate::ssa::free_indexed_phis;
use hashbrown::HashMap;
use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::tables::{IndexVec, Packed};
use phiweb_ir::room::NoRoom;
use phiweb_ir::{Block, Cursor, Flags, Function, Inst, Instruction, Op, Operand, Value};
use std::ops::Range;

phiweb_core::index_types! {
    /// A phi that a value may need.
    struct Bridge;
}

/// What stands for a value at the end of a block.
#[derive(Clone, Copy, Debug)]
enum Source {
    Undefined,
    Itself,
    Bridge(Bridge),
}

#[derive(Clone, Debug)]
struct BridgeInfo {
    block: Block,
    value: Value,
    /// Its part of `Bridges::sources`: one for each predecessor.
    sources: Range<usize>,
    /// None if the value comes by none of them.
    phi: Packed<Inst>,
}

#[derive(Debug, Default)]
pub(super) struct Bridges {
    bridges: IndexVec<Bridge, BridgeInfo>,
    bridge_at: HashMap<(Block, Value), Bridge>,
    /// Those of the uses, then those of the bridges.
    sources: Vec<Source>,
}

impl Bridges {
    /// Each value must be a constant, or able to pass through a phi.
    pub fn mend(
        &mut self,
        function: &mut Function,
        mut uses: Vec<BrokenUse>,
        (cfg, dominators): (&Cfg, &Dominators),
    ) -> Result<(), NoRoom> {
        self.bridges.clear();
        self.bridge_at.clear();
        self.sources.clear();
        uses.retain(|broken| !hoist_constant(function, broken.value));
        for &BrokenUse { block, value, .. } in &uses {
            self.look_up(function, cfg, dominators, block, value);
        }
        let (mut next, mut count) = (Bridge::new(0), SourceCount::default());
        while let Some(&BridgeInfo { block, value, .. }) = self.bridges.get(next) {
            let start = self.sources.len();
            for from in predecessors(cfg, block) {
                self.look_up(function, cfg, dominators, from, value);
            }
            self.bridges[next].sources = start..self.sources.len();
            count.add(self.sources.len() - start)?;
            next += 1;
        }
        self.make_phis(function, dominators);
        self.set_sources(function, cfg, &uses);
        free_indexed_phis(function);
        Ok(())
    }

    /// Adds to `sources` what stands for `value` at the end of `block`.
    fn look_up(
        &mut self,
        function: &Function,
        cfg: &Cfg,
        dominators: &Dominators,
        block: Block,
        value: Value,
    ) {
        let home = function.block_of(Inst::defining(value)).expect("the value is defined");
        let is_after_home = |block| dominators.position(block) > dominators.position(home);
        let source = if dominators.dominates(home, block) {
            Source::Itself
        } else if dominators.is_reachable(block) && is_after_home(block) {
            // Every forward path from the definition to `block` passes this one.
            let block = dominators.climb_while(block, is_after_home);
            match cfg.predecessors(block) {
                // That is its immediate dominator, which comes before the definition.
                [_] => Source::Undefined,
                _ => Source::Bridge(*self.bridge_at.entry((block, value)).or_insert_with(|| {
                    self.bridges.push(BridgeInfo { block, value, sources: 0..0, phi: Packed::NONE })
                })),
            }
        } else {
            Source::Undefined
        };
        self.sources.push(source);
    }

    /// Makes a phi, with no sources yet, for each bridge that its value comes to.
    fn make_phis(&mut self, function: &mut Function, dominators: &Dominators) {
        // In this order a bridge follows its sources, but for itself on a back edge.
        let mut order: Vec<Bridge> = self.bridges.indices().collect();
        order.sort_unstable_by_key(|&it| (dominators.position(self.bridges[it].block), it));
        for bridge in order {
            let BridgeInfo { block, value, ref sources, .. } = self.bridges[bridge];
            if self.sources[sources.clone()].iter().any(|&it| self.settled(it, value).is_some()) {
                let original = Inst::defining(value);
                let phi = function.insert(Cursor::Start(block), phi_like(function, original));
                function.inherit_name(phi, original);
                self.bridges[bridge].phi = phi.into();
            }
        }
    }

    /// None if it is undefined.
    fn settled(&self, source: Source, value: Value) -> Option<Value> {
        match source {
            Source::Undefined => None,
            Source::Itself => Some(value),
            Source::Bridge(bridge) => self.bridges[bridge].phi.get().map(Inst::value),
        }
    }

    fn set_sources(&self, function: &mut Function, cfg: &Cfg, uses: &[BrokenUse]) {
        for (&BrokenUse { site, value, .. }, &source) in uses.iter().zip(&self.sources) {
            let bridged = self.settled(source, value).expect("a forward path leads to each use");
            function.rewrite_use(site, bridged);
        }
        let (mut undefs, mut incoming) = (Undefs::default(), Vec::new());
        for &BridgeInfo { block, value, ref sources, phi } in &self.bridges {
            let Some(phi) = phi.get() else { continue };
            for (from, &source) in predecessors(cfg, block).zip(&self.sources[sources.clone()]) {
                let ty = function.result_type(phi);
                let source = self.settled(source, value).map(Operand::from);
                incoming.push((from, source.unwrap_or_else(|| undefs.get(function, ty))));
            }
            function.set_phi_sources(phi, incoming.drain(..));
        }
    }
}

/// A phi with no sources, and with the type and marks of `original`.
pub(super) fn phi_like(function: &Function, original: Inst) -> Instruction<'static> {
    let marks = function.flags(original) & (Flags::RELAXED | Flags::NON_UNIFORM);
    Instruction::new(Op::Phi, function.result_type(original), &[]).flags(marks)
}

/// A constant may be needed as one, so it moves to the entry. Says whether `value` is one.
/// A parameter never comes here, as it dominates every use.
fn hoist_constant(function: &mut Function, value: Value) -> bool {
    let is_constant = function.defining_op(value).is_leaf();
    if is_constant {
        function.place(Inst::defining(value), Cursor::Start(function.entry()));
    }
    is_constant
}

fn predecessors(cfg: &Cfg, block: Block) -> impl Iterator<Item = Block> {
    cfg.predecessor_groups(block).map(|edges| edges[0].from())
}
