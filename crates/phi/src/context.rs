//! The public face of the [phi builder](crate::builder), for which a write is a [`Definition`].

use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::tables::{IndexVec, beyond_bound};
use phiweb_core::{Block, Variable};

use crate::builder::{Builder, BuilderMemory, Reaching};
use crate::{Definition, Phis};

/// The memory of a [`PhiBuilder`]. Keep one, and later builders allocate almost nothing.
#[derive(Clone, Debug, Default)]
pub struct PhiContext {
    memory: BuilderMemory<Definition>,
    initial: InitialValues,
    phis: Phis,
}

impl PhiContext {
    /// A context with no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts on a function. Phis get a source for each edge that `cfg` knows, so scan it with
    /// [`Cfg::of_program`] if they need sources for unreachable predecessors too.
    #[inline]
    pub fn builder<'a>(&'a mut self, cfg: &'a Cfg, dominators: &'a Dominators) -> PhiBuilder<'a> {
        self.initial.0.clear();
        let builder = Builder::new(cfg, dominators, &mut self.memory, &mut self.phis);
        PhiBuilder { cfg, dominators, builder, initial: &mut self.initial }
    }
}

/// Variables past its end are undefined.
#[derive(Clone, Debug, Default)]
struct InitialValues(IndexVec<Variable, Definition>);

impl InitialValues {
    #[inline]
    fn define(&self, variable: Variable, reaching: Reaching<Definition>) -> Definition {
        match reaching {
            Reaching::Write(definition) => definition,
            Reaching::Phi(phi) => Definition::Phi(phi),
            Reaching::Initial => self.0.get(variable).copied().unwrap_or(Definition::Undefined),
            Reaching::Unreachable => Definition::Undefined,
        }
    }
}

/// Finds the value of a variable in any block, and makes the phis that this takes.
///
/// Go through the blocks in an order that puts each after its dominators, such as
/// [`Dominators::preorder`], and through each block from top to bottom. Read the source of an
/// existing phi in its predecessor, after that block's writes. In an unreachable block, writes are
/// ignored and every variable is undefined.
///
/// Every method panics if it is given a block at or past the graph's bound.
#[derive(Debug)]
pub struct PhiBuilder<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    builder: Builder<'a, Definition>,
    initial: &'a mut InitialValues,
}

impl<'a> PhiBuilder<'a> {
    /// Declares `variable` with the blocks that write it, in any order and with any repeats.
    #[inline]
    pub fn declare(&mut self, variable: Variable, blocks: impl IntoIterator<Item = Block>) {
        let blocks = blocks.into_iter().map(|block| known(self.cfg, block, "PhiBuilder::declare"));
        self.builder.declare(variable, blocks.map(|block| (block, None)));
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
        let known = |block| known(self.cfg, block, "PhiBuilder::declare_with_defs");
        let writes = writes.into_iter().map(|(block, last)| (known(block), Some(last)));
        self.builder.declare(variable, writes);
    }

    /// Sets what `variable` holds when the function is entered, in place of undefined.
    #[inline]
    pub fn set_initial_def(&mut self, variable: Variable, definition: Definition) {
        let initial = &mut self.initial.0;
        initial.resize(initial.len().max(variable.index() + 1), Definition::Undefined);
        initial[variable] = definition;
    }

    /// Records a write in `block`.
    ///
    /// # Panics
    ///
    /// If `variable` was not declared with `block`.
    #[inline]
    pub fn set_block_def(&mut self, variable: Variable, block: Block, definition: Definition) {
        let block = known(self.cfg, block, "PhiBuilder::set_block_def");
        assert!(
            self.builder.write(variable, block, definition),
            "`PhiBuilder::set_block_def`: {variable} was not declared with a write in {block}"
        );
    }

    /// What `variable` holds in `block`, after the writes recorded there so far.
    #[inline]
    pub fn get_block_def(&mut self, variable: Variable, block: Block) -> Definition {
        let block = known(self.cfg, block, "PhiBuilder::get_block_def");
        self.initial.define(variable, self.builder.at_end(variable, block))
    }

    /// What `variable` holds at the top of `block`, before any write there.
    #[inline]
    pub fn get_incoming_def(&mut self, variable: Variable, block: Block) -> Definition {
        let block = known(self.cfg, block, "PhiBuilder::get_incoming_def");
        self.initial.define(variable, self.builder.at_top(variable, block))
    }

    /// The phis made so far. They have no sources yet.
    #[inline]
    pub fn phis(&self) -> &Phis {
        self.builder.phis
    }

    /// Fills in the sources of the phis, which may make more phis, and gives them all.
    pub fn finish(mut self) -> &'a mut Phis {
        self.builder
            .find_sources(usize::MAX, |variable, found| self.initial.define(variable, found));
        self.builder.phis.complete_samples(self.cfg, self.dominators);
        self.builder.phis
    }
}

/// `block`, which was given to `method`, if it is within the bound.
#[inline]
fn known(cfg: &Cfg, block: Block, method: &'static str) -> Block {
    if block >= cfg.block_bound() {
        beyond_bound(block, cfg.block_bound(), method);
    }
    block
}
