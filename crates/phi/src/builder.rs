//! The lazy phi builder, after Mesa's NIR.
//!
//! For one variable, the top of each block is in one of three [states](Top):
//!
//! 1. It holds what the block's immediate dominator left in it. Most blocks are like this.
//! 2. Different values may meet here, as the block is in the iterated frontier of the writes.
//! 3. As in 2, and a lookup has come by, so the phi has been made.
//!
//! A lookup climbs the dominator tree to the first block that has a write or is in state 2 or 3.
//! If it stops in state 2, it makes the phi. So a phi exists only if some lookup needs it.
//!
//! ```text
//!     A: x = 1         The frontier of B is D, so D starts in state 2.
//!      /     \         A lookup in E climbs to D, and makes a phi there.
//! B: x = 2    C        The phi's sources are lookups too: at the end of B, which finds 2,
//!      \     /         and at the end of C, which climbs to A and finds 1.
//!         D            Had nothing asked for x in D or E, there would be no phi.
//!         E
//! ```
//!
//! NIR keeps a state for every block of every variable. Here only the blocks that can stop a climb
//! are kept, as [landmarks](crate::landmarks), and the climb goes straight to the nearest. In a
//! function of up to 64 blocks they are kept as [bit sets](crate::landmark_sets).

use phiweb_cfg::{Cfg, Dominators, SmallGraph};
use phiweb_core::{Block, Edge, Variable};

use crate::landmark_sets::LandmarkSets;
use crate::landmarks::{LandmarkId, Top};
use crate::wide_joins::WideJoins;
use crate::windows::Windows;
use crate::{Definition, Phi, Phis};

/// Memory is set aside in proportion to a graph's edges, up to this many.
const MOST_EDGES_TO_GUESS_FOR: usize = 1 << 14;

/// What a lookup finds. `W` is the caller's name for a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reaching<W> {
    /// This write.
    Write(W),
    /// This phi.
    Phi(Phi),
    /// What the variable holds when the function is entered.
    Initial,
    /// Nothing, as no path leads to the block.
    Unreachable,
}

/// The memory of a [`Builder`].
#[derive(Clone, Debug)]
pub struct BuilderMemory<W> {
    sets: LandmarkSets<W>,
    windows: Windows<W>,
    wide_joins: WideJoins,
}

impl<W> Default for BuilderMemory<W> {
    fn default() -> Self {
        let (sets, windows, wide_joins) = Default::default();
        Self { sets, windows, wide_joins }
    }
}

/// Finds which write or phi reaches a block, and makes the phis that this takes.
#[derive(Debug)]
pub struct Builder<'a, W> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    /// Whether the landmarks are in `sets`, and not in `windows`.
    is_small: bool,
    sets: &'a mut LandmarkSets<W>,
    windows: &'a mut Windows<W>,
    wide_joins: &'a mut WideJoins,
    /// The phis made so far.
    pub phis: &'a mut Phis,
}

impl<'a, W: Copy> Builder<'a, W> {
    /// Starts on a function, and empties `phis`.
    #[inline]
    pub fn new(
        cfg: &'a Cfg,
        dominators: &'a Dominators,
        memory: &'a mut BuilderMemory<W>,
        phis: &'a mut Phis,
    ) -> Self {
        let BuilderMemory { sets, windows, wide_joins } = memory;
        sets.clear();
        windows.clear();
        wide_joins.clear();
        phis.clear();
        let is_small = SmallGraph::fits(cfg);
        if !is_small {
            // A guess that fits most code: growing step by step would touch twice the memory.
            let edges = cfg.edge_count().min(MOST_EDGES_TO_GUESS_FOR);
            windows.landmarks.reserve(2 * edges);
            phis.reserve(edges, 6 * edges);
        }
        Self { cfg, dominators, is_small, sets, windows, wide_joins, phis }
    }

    /// Declares the blocks that write `variable`, each with its last write if that is known yet.
    #[inline]
    pub fn declare(
        &mut self,
        variable: Variable,
        writes: impl Iterator<Item = (Block, Option<W>)>,
    ) {
        let reachable = writes.filter(|&(block, _)| self.dominators.is_reachable(block));
        if self.is_small {
            self.sets.declare(self.cfg, self.dominators, variable, reachable);
        } else {
            self.windows.declare(self.cfg, self.dominators, variable, reachable);
        }
    }

    /// Makes `write` the last so far in `block`. Gives false if `block` was not declared.
    #[inline]
    pub fn write(&mut self, variable: Variable, block: Block, write: W) -> bool {
        if !self.dominators.is_reachable(block) {
            return true;
        }
        let position = self.dominators.position(block);
        if self.is_small {
            return self.sets.write(variable, position, write);
        }
        let nearest = self.windows.nearest(variable, position);
        let own = nearest.map(|id| &mut self.windows.landmarks[id]).filter(|it| it.block == block);
        own.map(|landmark| landmark.write = Some(write)).is_some()
    }

    /// What `variable` holds at the top of `block`.
    #[inline]
    pub fn at_top(&mut self, variable: Variable, block: Block) -> Reaching<W> {
        self.look_up(variable, block, Some(block))
    }

    /// What `variable` holds in `block`, after the writes that are known there.
    #[inline]
    pub fn at_end(&mut self, variable: Variable, block: Block) -> Reaching<W> {
        self.look_up(variable, block, None)
    }

    /// The write in `skipped` does not count.
    #[inline(always)]
    fn look_up(&mut self, variable: Variable, block: Block, skipped: Option<Block>) -> Reaching<W> {
        if !self.dominators.is_reachable(block) {
            return Reaching::Unreachable;
        }
        if self.is_small {
            return self.sets.look_up(self.dominators, self.phis, variable, block, skipped);
        }
        let mut stop = self.climb(variable, block, skipped);
        while self.windows.widen_to_cover(self.dominators, variable, stop, block) {
            stop = self.climb(variable, block, skipped);
        }
        let Some(stop) = stop.map(|id| &mut self.windows.landmarks[id]) else {
            return Reaching::Initial;
        };
        match (stop.write_unless_in(skipped), stop.top) {
            (Some(write), _) => Reaching::Write(write),
            (None, Top::Phi(phi)) => Reaching::Phi(phi),
            (None, _) => {
                let phi = self.phis.add(stop.block, variable);
                stop.top = Top::Phi(phi);
                Reaching::Phi(phi)
            }
        }
    }

    /// The nearest landmark that dominates `block` and has a write, or may have a phi.
    #[inline(always)]
    fn climb(
        &self,
        variable: Variable,
        block: Block,
        skipped: Option<Block>,
    ) -> Option<LandmarkId> {
        let mut id = self.windows.nearest(variable, self.dominators.position(block))?;
        loop {
            let landmark = &self.windows.landmarks[id];
            // `|` spares a branch that cannot be predicted.
            if (landmark.top != Top::Inherited) | landmark.write_unless_in(skipped).is_some() {
                return Some(id);
            }
            id = landmark.parent.get()?;
        }
    }

    /// How many landmarks and phi sources there are. Time and memory grow in proportion. Bit sets
    /// do not count, as what they take for a variable is bounded.
    #[inline]
    pub fn size(&self) -> usize {
        self.windows.landmarks.count() + self.phis.stored_source_count()
    }

    /// Looks up what flows into `phi`, and gives `found` each answer with the edges from one
    /// predecessor. At a [wide join](crate::wide_joins) one edge stands for each run of predecessors
    /// with the same answer. The sources are then a *sample*, and this returns how many there would
    /// be in full.
    #[inline]
    pub fn look_up_sources(
        &mut self,
        phi: Phi,
        mut found: impl FnMut(&mut Phis, &[Edge], Reaching<W>),
    ) -> Option<usize> {
        let (block, variable) = (self.phis.block(phi), self.phis.variable(phi));
        if self.is_small
            || !WideJoins::is_wide(self.cfg, block, self.windows.stretch_count(variable))
        {
            for edges in self.cfg.predecessor_groups(block) {
                let source = self.at_end(variable, edges[0].from());
                found(self.phis, edges, source);
            }
            return None;
        }
        let mut rest = self.wide_joins.predecessors(self.cfg, self.dominators, block);
        while let Some((position, edge)) = self.wide_joins.first(rest) {
            let source = self.at_end(variable, edge.from());
            found(self.phis, &[edge], source);
            self.wide_joins.skip_to(&mut rest, self.windows.same_until(variable, position));
        }
        Some(rest.count)
    }

    /// Gives every phi its sources, which may make more phis, and lists them by block. `define` says
    /// what an answer stands for. Gives up, with false, once [`size`](Self::size) passes `limit`.
    /// Samples are left for [`Phis::complete_samples`].
    pub fn find_sources(
        &mut self,
        limit: usize,
        mut define: impl FnMut(Variable, Reaching<W>) -> Definition,
    ) -> bool {
        let mut phi = Phi::new(0);
        while phi < self.phis.bound() && self.size() <= limit {
            let variable = self.phis.variable(phi);
            self.phis.begin_sources(phi);
            let add = |phis: &mut Phis, edges: &[Edge], source| {
                phis.push_source(phi, edges, define(variable, source))
            };
            if let Some(count) = self.look_up_sources(phi, add) {
                self.phis.mark_as_sampled(phi, count);
            }
            if self.phis.block(phi) == self.cfg.entry() {
                self.phis.set_entry_source(phi, define(variable, Reaching::Initial));
            }
            phi += 1;
        }
        self.phis.arrange(self.dominators.preorder());
        phi == self.phis.bound()
    }
}
