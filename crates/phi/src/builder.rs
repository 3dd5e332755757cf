//! The lazy phi builder, after Mesa's NIR.
//!
//! The iterated frontier of a variable's writes only marks where a phi may be needed. A phi is made
//! when a lookup reaches a mark, so none is dead.
//!
//! In deep nests each of many variables can have a long frontier that no lookup reaches. Such a
//! variable gets only the marks in a window around its writes, which grows when a lookup leaves it.

use alloc::vec::Vec;

use phiweb_cfg::{Cfg, Dominators, Frontiers, Window};
use phiweb_core::{Block, Variable};

use crate::sites::{Site, Sites, Table};
use crate::{Definition, NONE, Phi, Phis};

/// A variable gets its whole frontier at once if that has at most this many blocks more than twice
/// its writes.
const EAGER_MARKS: usize = 32;

/// How often a window may stop just below a write, though geometric growth would pass it. What lies
/// above a loop counter's initial write is every enclosing loop.
const SHORT_STEPS: u8 = 4;

/// The memory of a [`PhiBuilder`]. Keep one, and later builders allocate almost nothing.
#[derive(Clone, Debug, Default)]
pub struct PhiContext {
    frontiers: Frontiers,
    has_frontiers: bool,
    variables: Vec<Declared>,
    sites: Sites,
    phis: Phis,
    sources: Vec<Definition>,
}

#[derive(Clone, Copy, Debug)]
struct Declared {
    table: Table,
    initial: Definition,
    /// Every mark is known that is at least this deep, and no later than `last_position`.
    min_depth: u32,
    last_position: u32,
    /// The depth and the position that the window grows away from.
    deepest_write: u32,
    last_write: u32,
    short_steps: u8,
}

impl Default for Declared {
    fn default() -> Self {
        Self {
            table: Table::default(),
            initial: Definition::Undefined,
            min_depth: 0,
            last_position: u32::MAX,
            deepest_write: 0,
            last_write: 0,
            short_steps: 0,
        }
    }
}

impl PhiContext {
    /// Starts on a function. Phis get a source for each edge that `cfg` knows, so scan it with
    /// [`Cfg::of_program`] if they need sources for unreachable predecessors too.
    #[inline]
    pub fn builder<'a>(&'a mut self, cfg: &'a Cfg, dominators: &'a Dominators) -> PhiBuilder<'a> {
        self.has_frontiers = false;
        self.variables.clear();
        self.sites.clear();
        self.phis.clear();
        PhiBuilder { cfg, dominators, context: self }
    }

    #[inline]
    fn variable_mut(&mut self, variable: Variable) -> &mut Declared {
        if self.variables.len() <= variable.index() {
            self.variables.resize(variable.index() + 1, Declared::default());
        }
        &mut self.variables[variable.index()]
    }
}

/// Finds the value of a variable in any block, and makes the phis that this takes.
///
/// Go through the blocks in an order that puts each after its dominators, such as
/// [`Dominators::preorder`], and through each block from top to bottom. Read the source of an
/// existing phi in its predecessor, after that block's writes. In an unreachable block, writes are
/// ignored and every variable is undefined.
#[derive(Debug)]
pub struct PhiBuilder<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    context: &'a mut PhiContext,
}

impl<'a> PhiBuilder<'a> {
    /// Declares `variable` with the blocks that write it, in any order and with any repeats.
    #[inline]
    pub fn declare(&mut self, variable: Variable, blocks: impl IntoIterator<Item = Block>) {
        self.declare_writes(variable, blocks.into_iter().map(|block| (block, None)));
    }

    /// Declares `variable` with what each writing block leaves in it, once for each such block.
    ///
    /// With all writes known, lookups may come in any order.
    #[inline]
    pub fn declare_with_defs(
        &mut self,
        variable: Variable,
        writes: impl IntoIterator<Item = (Block, Definition)>,
    ) {
        self.declare_writes(variable, writes.into_iter().map(|(block, last)| (block, Some(last))));
    }

    #[inline]
    fn declare_writes(
        &mut self,
        variable: Variable,
        writes: impl Iterator<Item = (Block, Option<Definition>)>,
    ) {
        let (dominators, sites) = (self.dominators, &mut self.context.sites.all);
        let first = sites.len();
        for (block, written) in writes.filter(|&(block, _)| dominators.is_reachable(block)) {
            sites.push(Site::new(dominators, block, false, written));
        }
        self.declare_sites(variable, first);
    }

    fn declare_sites(&mut self, variable: Variable, first: usize) {
        if !core::mem::replace(&mut self.context.has_frontiers, true) {
            self.context.frontiers.compute(self.cfg, self.dominators);
        }
        let initial = self.context.variable_mut(variable).initial;
        let mut declared = Declared { initial, ..Declared::default() };
        let limit = EAGER_MARKS + 2 * (self.context.sites.all.len() - first);
        if !self.mark(&mut declared, first, limit) {
            for site in &self.context.sites.all[first..] {
                let position = self.dominators.interval(site.block).start;
                declared.last_write = declared.last_write.max(position);
                declared.deepest_write =
                    declared.deepest_write.max(self.dominators.depth(site.block));
            }
            (declared.min_depth, declared.last_position) =
                (declared.deepest_write, declared.last_write);
            self.mark(&mut declared, first, usize::MAX);
        }
        self.context.variables[variable.index()] = declared;
    }

    /// Makes a table of the sites from `first` on and their marks, unless those exceed `limit`.
    fn mark(&mut self, declared: &mut Declared, first: usize, limit: usize) -> bool {
        let PhiContext { frontiers, sites, .. } = self.context;
        let window = Window::new(declared.min_depth, declared.last_position);
        let blocks = sites.all[first..].iter().map(|site| site.block);
        let Some(marks) = frontiers.iterated_within(self.dominators, blocks, window, limit) else {
            return false;
        };
        sites.all.extend(marks.iter().map(|&block| Site::new(self.dominators, block, true, None)));
        declared.table = sites.index_from(first);
        true
    }

    /// Sets what `variable` holds when the function is entered, in place of undefined.
    #[inline]
    pub fn set_initial_def(&mut self, variable: Variable, definition: Definition) {
        self.context.variable_mut(variable).initial = definition;
    }

    /// Records a write in `block`.
    ///
    /// # Panics
    ///
    /// If `variable` was not declared with `block`.
    #[inline]
    pub fn set_block_def(&mut self, variable: Variable, block: Block, definition: Definition) {
        if !self.dominators.is_reachable(block) {
            return;
        }
        let table = self.context.variable_mut(variable).table;
        let sites = &mut self.context.sites;
        let site = sites.innermost(table, self.dominators.interval(block).start);
        match sites.all.get_mut(site as usize) {
            Some(site) if site.block == block => site.written = Some(definition),
            _ => panic!("{variable} was not declared with a write in {block}"),
        }
    }

    /// What `variable` holds in `block`, after the writes recorded there so far.
    #[inline]
    pub fn get_block_def(&mut self, variable: Variable, block: Block) -> Definition {
        self.look_up(variable, block, None)
    }

    /// What `variable` holds at the top of `block`, before any write there.
    #[inline]
    pub fn get_incoming_def(&mut self, variable: Variable, block: Block) -> Definition {
        self.look_up(variable, block, Some(block))
    }

    /// The writes in `skipped` do not count.
    #[inline(always)]
    fn look_up(&mut self, variable: Variable, block: Block, skipped: Option<Block>) -> Definition {
        if !self.dominators.is_reachable(block) {
            return Definition::Undefined;
        }
        let position = self.dominators.interval(block).start;
        let written = |site: &Site| site.written.filter(|_| Some(site.block) != skipped);
        loop {
            let PhiContext { variables, sites, phis, .. } = self.context;
            let Some(declared) = variables.get(variable.index()) else {
                return Definition::Undefined;
            };
            let mut index = sites.innermost(declared.table, position) as usize;
            while let Some(site) = sites.all.get(index).filter(|s| !s.merges & written(s).is_none())
            {
                index = site.parent as usize;
            }
            let site = sites.all.get_mut(index);
            // An unknown mark between the site and the block would change the answer.
            let depth = site.as_ref().map_or(0, |site| self.dominators.depth(site.block) + 1);
            if depth < declared.min_depth || position > declared.last_position {
                self.widen(variable, depth, position);
                continue;
            }
            let Some(site) = site else { return declared.initial };
            return written(site).unwrap_or_else(|| {
                if site.phi == NONE {
                    site.phi = phis.add(site.block, variable).raw();
                }
                Definition::Phi(Phi::from_raw(site.phi))
            });
        }
    }

    /// Grows the window towards `depth` and `position`. Growth is geometric, so a variable's table
    /// is rebuilt only a few times.
    #[cold]
    fn widen(&mut self, variable: Variable, depth: u32, position: u32) {
        let grown = |span: u32| span.saturating_add(1).saturating_mul(4);
        let mut declared = self.context.variables[variable.index()];
        if depth < declared.min_depth {
            let span = grown(declared.deepest_write - declared.min_depth);
            declared.min_depth = declared.deepest_write.saturating_sub(span);
            if declared.min_depth < depth && declared.short_steps < SHORT_STEPS {
                declared.min_depth = depth;
                declared.short_steps += 1;
            }
        }
        if position > declared.last_position {
            let span = grown(declared.last_position - declared.last_write);
            declared.last_position = declared.last_write.saturating_add(span).max(position);
        }
        let first = self.context.sites.all.len();
        self.context.sites.all.extend_from_within(declared.table.sites());
        self.mark(&mut declared, first, usize::MAX);
        self.context.variables[variable.index()] = declared;
    }

    /// The phis made so far. They have no sources yet.
    #[inline]
    pub fn phis(&self) -> &Phis {
        &self.context.phis
    }

    /// Fills in the sources of the phis, which may make more phis, and gives them all.
    pub fn finish(mut self) -> &'a mut Phis {
        let mut sources = core::mem::take(&mut self.context.sources);
        let mut phi = Phi::new(0);
        while phi.index() < self.context.phis.bound() {
            let (block, variable) = (self.context.phis.block(phi), self.context.phis.variable(phi));
            for edges in self.cfg.predecessor_groups(block) {
                sources.push(self.get_block_def(variable, edges[0].from()));
            }
            self.context.phis.set_incoming(phi, self.cfg, sources.drain(..));
            if block == self.cfg.entry() {
                let initial = self.context.variables[variable.index()].initial;
                self.context.phis.set_entry_source(phi, initial);
            }
            phi += 1;
        }
        self.context.sources = sources;
        self.context.phis.arrange(self.dominators.preorder());
        &mut self.context.phis
    }
}
