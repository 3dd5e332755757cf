//! Liveness of SSA values, by walking back from each use to the definition.

use alloc::vec::Vec;

use phiweb_core::tables::{IndexVec, List, Lists, Packed, beyond_bound, refill_to_bound, reported};
use phiweb_core::{Argument, Block, Site, Ssa, SsaVisitor, Value};

use crate::Cfg;

/// Where each value is defined and used, from which its [`LiveRange`] is found on demand.
///
/// This takes linear space. For the live values of every block, see [`LiveSets`].
///
/// A phi reads its source at the end of the predecessor, and its result is not live on entry to its
/// own block. A parameter is defined before the entry block. Debug reads and unreachable code keep
/// nothing alive.
#[derive(Clone, Debug, Default)]
pub struct Liveness {
    values: IndexVec<Value, Info>,
    uses: Lists<Use>,
    range: LiveRange,
}

#[derive(Clone, Copy, Debug, Default)]
struct Info {
    /// The defining block, unless the value comes from outside.
    home: Packed<Block>,
    uses: List,
}

#[derive(Clone, Copy, Debug)]
struct Use {
    block: Block,
    on_edge: bool,
}

/// The blocks across whose boundaries one value is live.
#[derive(Clone, Debug, Default)]
pub struct LiveRange {
    live_in: BlockSet,
    live_out: BlockSet,
}

#[derive(Clone, Debug, Default)]
struct BlockSet {
    members: Vec<Block>,
    contains: IndexVec<Block, bool>,
}

impl BlockSet {
    fn insert(&mut self, block: Block) {
        if !core::mem::replace(&mut self.contains[block], true) {
            self.members.push(block);
        }
    }

    fn clear(&mut self, block_bound: usize) {
        self.members.drain(..).for_each(|block| self.contains[block] = false);
        self.contains.resize(block_bound, false);
    }
}

impl LiveRange {
    /// Whether the value is live at the top of `block`.
    #[inline]
    pub fn is_live_in(&self, block: Block) -> bool {
        self.live_in.contains[block]
    }

    /// Whether the value is live after the terminator of `block`.
    #[inline]
    pub fn is_live_out(&self, block: Block) -> bool {
        self.live_out.contains[block]
    }

    /// The blocks for which [`is_live_in`](Self::is_live_in) holds, in no particular order.
    #[inline]
    pub fn live_in(&self) -> &[Block] {
        &self.live_in.members
    }

    /// The blocks for which [`is_live_out`](Self::is_live_out) holds, in no particular order.
    #[inline]
    pub fn live_out(&self) -> &[Block] {
        &self.live_out.members
    }
}

impl Liveness {
    /// Scans `code`, whose graph is `cfg`.
    pub fn new(code: &impl Ssa, cfg: &Cfg) -> Self {
        let mut liveness = Self::default();
        liveness.compute(code, cfg);
        liveness
    }

    /// [`new`](Self::new), in place.
    pub fn compute(&mut self, code: &impl Ssa, cfg: &Cfg) {
        refill_to_bound(&mut self.values, code.value_bound(), Info::default());
        self.uses.clear();
        for &block in cfg.preorder() {
            code.scan_block(block, &mut Scanner { liveness: self, cfg, block });
        }
    }

    /// Where `value` is live. Takes time in proportion to its uses and the answer.
    pub fn range(&mut self, cfg: &Cfg, value: Value) -> &LiveRange {
        let LiveRange { live_in, live_out } = &mut self.range;
        live_in.clear(cfg.block_bound());
        live_out.clear(cfg.block_bound());
        let Info { home, uses } = self.values[value];
        for Use { block, on_edge } in self.uses.iter(uses) {
            if on_edge {
                live_out.insert(block);
            }
            if home.get() != Some(block) {
                live_in.insert(block);
            }
        }
        let mut next = 0;
        while let Some(&block) = live_in.members.get(next) {
            next += 1;
            for edge in cfg.predecessors(block).iter().filter(|e| cfg.is_reachable(e.from())) {
                live_out.insert(edge.from());
                if home.get() != Some(edge.from()) {
                    live_in.insert(edge.from());
                }
            }
        }
        &self.range
    }
}

struct Scanner<'a> {
    liveness: &'a mut Liveness,
    cfg: &'a Cfg,
    block: Block,
}

impl Scanner<'_> {
    fn add_definition(&mut self, value: Value, method: &'static str) {
        reported(&mut self.liveness.values, value, method).home = self.block.into();
    }

    fn add_use(&mut self, value: Value, used: Use, method: &'static str) {
        let info = reported(&mut self.liveness.values, value, method);
        if used.on_edge || info.home.get() != Some(used.block) {
            self.liveness.uses.push(&mut info.uses, used);
        }
    }

    fn add_source(&mut self, from: Block, source: Argument, method: &'static str) {
        if from >= self.cfg.block_bound() {
            beyond_bound(from, self.cfg.block_bound(), method);
        }
        if let (Argument::Value(value), true) = (source, self.cfg.is_reachable(from)) {
            self.add_use(value, Use { block: from, on_edge: true }, method);
        }
    }
}

impl SsaVisitor for Scanner<'_> {
    fn phi(&mut self, value: Value) {
        self.add_definition(value, "SsaVisitor::phi");
    }

    fn phi_source(&mut self, predecessor: Block, source: Argument, _: Site) {
        self.add_source(predecessor, source, "SsaVisitor::phi_source");
    }

    fn read(&mut self, value: Value, _: Site) {
        self.add_use(value, Use { block: self.block, on_edge: false }, "SsaVisitor::read");
    }

    fn define(&mut self, value: Value) {
        self.add_definition(value, "SsaVisitor::define");
    }

    fn edge_argument(&mut self, _: usize, _: Value, source: Argument, _: Site) {
        self.add_source(self.block, source, "SsaVisitor::edge_argument");
    }
}

/// The values that are live into and out of each block, by the rules of [`Liveness`].
///
/// Time and space follow the total size of the sets, which is quadratic when many values live
/// through many blocks.
#[derive(Clone, Debug, Default)]
pub struct LiveSets {
    liveness: Liveness,
    live_in: IndexVec<Block, Vec<Value>>,
    live_out: IndexVec<Block, Vec<Value>>,
}

impl LiveSets {
    /// The live sets of `code`, whose graph is `cfg`.
    pub fn new(code: &impl Ssa, cfg: &Cfg) -> Self {
        let mut sets = Self::default();
        sets.compute(code, cfg);
        sets
    }

    /// [`new`](Self::new), in place.
    pub fn compute(&mut self, code: &impl Ssa, cfg: &Cfg) {
        self.liveness.compute(code, cfg);
        for sets in [&mut self.live_in, &mut self.live_out] {
            sets.raw.resize_with(cfg.block_bound(), Vec::new);
            sets.iter_mut().for_each(Vec::clear);
        }
        for value in (0..code.value_bound()).map(Value::new) {
            let range = self.liveness.range(cfg, value);
            range.live_in().iter().for_each(|&block| self.live_in[block].push(value));
            range.live_out().iter().for_each(|&block| self.live_out[block].push(value));
        }
    }

    /// The values that are live at the top of `block`, sorted.
    #[inline]
    pub fn live_in(&self, block: Block) -> &[Value] {
        &self.live_in[block]
    }

    /// The values that are live after the terminator of `block`, sorted.
    #[inline]
    pub fn live_out(&self, block: Block) -> &[Value] {
        &self.live_out[block]
    }
}
