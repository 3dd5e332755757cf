//! Finds the blocks where a variable may need a phi: all of them, or only those in a window.
//!
//! Those blocks and the ones that write the variable are its [landmarks](crate::landmarks). Its
//! *table* cuts the dominator tree's preorder into *stretches* that have the same nearest landmark.
//!
//! Take a thousand nested loops with a counter each. The iterated frontier of a counter's writes is
//! every loop header around it, which makes half a million landmarks in all. But a counter is set
//! just before its loop and read only inside, so no lookup climbs past that write.
//!
//! So a variable with a long frontier gets only the part in a *window*: the blocks that are at least
//! so deep in the dominator tree, and at most so far along its preorder. The window starts at the
//! writes, and grows when a lookup leaves it.
//!
//! ```text
//! depth 0   outer header      in the frontier, but never needed
//! depth 1     i = 0           the climb for a source of i's phi stops here: no need to look above
//! depth 2     inner header    the first lookup passes here, so the window grows to depth 2
//! depth 3       i = i + 1     the window starts at depth 3
//! ```
//!
//! A lookup's answer is right if every block that its climb passed lies in the window: the ones
//! that are no landmarks then really need no phi. A climb goes to smaller depths and positions, so
//! it is enough to test the position at which it starts, and the depth of the last block it passes.
//! The landmark where it stops may lie outside, as its write or its need for a phi is already known.

use phiweb_cfg::{Cfg, Dominators, Frontiers, Position, Window};
use phiweb_core::tables::IndexVec;
use phiweb_core::{Block, Variable};

use crate::landmarks::{Landmark, LandmarkId, Landmarks, Table, Top};

/// A frontier is long if it has more blocks than this, plus two for each write.
const SHORT_FRONTIER: usize = 32;

/// How often a window may grow upwards only as far as the lookup needs. That keeps out the loops
/// above a counter's first write. Later growth is geometric, so a table is remade only a few times.
const EXACT_STEPS: u8 = 4;

/// Each variable's landmarks, and the window within which none is missing.
#[derive(Clone, Debug)]
pub(crate) struct Windows<W> {
    pub landmarks: Landmarks<W>,
    variables: IndexVec<Variable, Declared>,
    frontiers: Frontiers,
}

impl<W> Default for Windows<W> {
    fn default() -> Self {
        let (landmarks, variables, frontiers) = Default::default();
        Self { landmarks, variables, frontiers }
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Declared {
    table: Table,
    /// None if the table has the whole frontier.
    window: Option<GrowingWindow>,
}

#[derive(Clone, Copy, Debug)]
struct GrowingWindow {
    min_depth: u32,
    last_position: Position,
    /// The depth and the position that it started at.
    deepest_write: u32,
    last_write: Position,
    exact_steps: u8,
}

impl GrowingWindow {
    fn at<W>(dominators: &Dominators, writes: &[Landmark<W>]) -> Self {
        let deepest_write = writes.iter().map(|w| dominators.depth(w.block)).max().unwrap_or(0);
        let last_write = writes.iter().map(|w| w.subtree.start).max().unwrap_or_default();
        Self {
            min_depth: deepest_write,
            last_position: last_write,
            deepest_write,
            last_write,
            exact_steps: 0,
        }
    }

    fn covers(self, depth: u32, position: Position) -> bool {
        depth >= self.min_depth && position <= self.last_position
    }

    /// Takes in `position`, and grows towards `depth`.
    fn grow(&mut self, depth: u32, position: Position) {
        let quadrupled = |length: u32| length.saturating_add(1).saturating_mul(4);
        if depth < self.min_depth {
            let height = quadrupled(self.deepest_write - self.min_depth);
            self.min_depth = self.deepest_write.saturating_sub(height);
            if self.min_depth < depth && self.exact_steps < EXACT_STEPS {
                self.min_depth = depth;
                self.exact_steps += 1;
            }
        }
        if position > self.last_position {
            let length = quadrupled(self.last_position.raw() - self.last_write.raw());
            let last = self.last_write.raw().saturating_add(length);
            self.last_position = Position::from_raw(last).max(position);
        }
    }

    fn bounds(self) -> Window {
        Window::new(self.min_depth, self.last_position.raw())
    }
}

impl<W: Copy> Windows<W> {
    #[inline]
    pub fn clear(&mut self) {
        self.landmarks.clear();
        self.variables.clear();
    }

    /// Makes the table of `variable`, which the reachable blocks of `writes` write.
    #[inline]
    pub fn declare(
        &mut self,
        cfg: &Cfg,
        dominators: &Dominators,
        variable: Variable,
        writes: impl Iterator<Item = (Block, Option<W>)>,
    ) {
        // Many functions declare no variable, and so need no frontiers.
        if self.variables.is_empty() {
            self.frontiers.compute(cfg, dominators);
        }
        if self.variables.len() <= variable.index() {
            self.variables.resize(variable.index() + 1, Declared::default());
        }
        writes.for_each(|(block, write)| {
            self.landmarks.add(dominators, block, Top::Inherited, write)
        });
        let (limit, mut window) = (SHORT_FRONTIER + 2 * self.landmarks.added().len(), None);
        if !self.add_frontier(dominators, Window::ALL, limit) {
            let first = window.insert(GrowingWindow::at(dominators, self.landmarks.added()));
            self.add_frontier(dominators, first.bounds(), usize::MAX);
        }
        self.variables[variable] = Declared { table: self.landmarks.make_table(), window };
    }

    /// Adds the iterated frontier of the added landmarks to them, unless it is longer than `limit`.
    fn add_frontier(&mut self, dominators: &Dominators, window: Window, limit: usize) -> bool {
        let blocks = self.landmarks.added().iter().map(|landmark| landmark.block);
        let Some(joins) = self.frontiers.iterated_within(dominators, blocks, window, limit) else {
            return false;
        };
        joins.iter().for_each(|&join| self.landmarks.add(dominators, join, Top::NeedsPhi, None));
        true
    }

    /// The nearest known landmark of `variable` that dominates the block at `position`.
    #[inline]
    pub fn nearest(&self, variable: Variable, position: Position) -> Option<LandmarkId> {
        self.landmarks.nearest(self.variables.get(variable)?.table, position)
    }

    /// If the climb from `start` to `stop` left the window, grows that and gives true. The table is
    /// then a new one, and the climb must be repeated.
    #[inline(always)]
    pub fn widen_to_cover(
        &mut self,
        dominators: &Dominators,
        variable: Variable,
        stop: Option<LandmarkId>,
        start: Block,
    ) -> bool {
        let is_partial = self.variables.get(variable).is_some_and(|it| it.window.is_some());
        is_partial && self.widen(dominators, variable, stop, dominators.position(start))
    }

    #[cold]
    fn widen(
        &mut self,
        dominators: &Dominators,
        variable: Variable,
        stop: Option<LandmarkId>,
        start: Position,
    ) -> bool {
        let Declared { table, window } = self.variables[variable];
        let depth_passed = stop.map_or(0, |id| dominators.depth(self.landmarks[id].block) + 1);
        let Some(mut window) = window.filter(|window| !window.covers(depth_passed, start)) else {
            return false;
        };
        window.grow(depth_passed, start);
        self.landmarks.add_all(table);
        self.add_frontier(dominators, window.bounds(), usize::MAX);
        self.variables[variable] =
            Declared { table: self.landmarks.make_table(), window: Some(window) };
        true
    }

    /// How many stretches the table of `variable` has.
    #[inline]
    pub fn stretch_count(&self, variable: Variable) -> usize {
        self.variables[variable].table.stretch_count()
    }

    /// After a lookup at the end of the block at `position`: the first later position at which one
    /// may find something else. Before it, a climb stops at the same landmark, inside the window.
    pub fn same_until(&self, variable: Variable, position: Position) -> Position {
        let Declared { table, window } = self.variables[variable];
        let stretch_end = self.landmarks.stretch_end(table, position).map(Position::raw);
        let window_end = window.map(|window| window.last_position.raw().saturating_add(1));
        let end = stretch_end.unwrap_or(u32::MAX).min(window_end.unwrap_or(u32::MAX));
        debug_assert!(end > position.raw());
        Position::from_raw(end)
    }
}
