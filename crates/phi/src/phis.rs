//! Phis that are yet to be inserted, as plain data.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::fmt;

use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::tables::{IndexVec, Span};
use phiweb_core::{Block, Edge, Value, Variable};

index_vec::define_index_type! {
    /// A phi of a [`Phis`].
    pub struct Phi = u32;
    DEBUG_FORMAT = "phi{}";
    DISPLAY_FORMAT = "phi{}";
}

phiweb_core::index_types! {
    /// An index of `Phis::sources`.
    struct SourceId;

    /// An index of `Phis::order`.
    struct Rank;
}

/// What a variable holds at some point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Definition {
    /// One of the caller's values.
    Value(Value),
    /// The result of a new phi.
    Phi(Phi),
    /// Nothing was written, so any value will do.
    Undefined,
}

impl fmt::Display for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) => value.fmt(f),
            Self::Phi(phi) => phi.fmt(f),
            Self::Undefined => f.write_str("undefined"),
        }
    }
}

/// A set of phis, or of block parameters and their arguments.
///
/// To fill one by hand, [`add`](Self::add) each phi, [`set_sources`](Self::set_sources), and
/// [`arrange`](Self::arrange) the blocks.
#[derive(Clone, Debug, Default)]
pub struct Phis {
    records: IndexVec<Phi, Record>,
    sources: IndexVec<SourceId, (Edge, Definition)>,
    /// By the first of several edges between two blocks, the others. All phis share these lists,
    /// or many phis below many repeated edges would take quadratic space.
    repeats: BTreeMap<Edge, Vec<Edge>>,
    /// The phis that remain, block by block.
    order: IndexVec<Rank, Phi>,
    /// Each block's part of `order`, at least up to the last block that has one.
    blocks: IndexVec<Block, Span<Rank>>,
    /// The phis that have only a sample of their sources, each with how many it has in full.
    sampled: Vec<(Phi, usize)>,
}

#[derive(Clone, Debug)]
struct Record {
    block: Block,
    variable: Variable,
    sources: Span<SourceId>,
    /// Whether each source also stands for the `repeats` of its edge.
    has_repeats: bool,
    entry_source: Option<Definition>,
    /// The phi itself, unless it was removed.
    replacement: Definition,
}

impl Phis {
    /// How many phis there are to insert.
    #[inline]
    pub fn len(&self) -> usize {
        self.order.len()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    /// One more than the largest phi id. Removed phis leave holes.
    #[inline]
    pub fn bound(&self) -> usize {
        self.records.len()
    }

    /// The phis to insert, those of one block together.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Phi> + ExactSizeIterator + Clone {
        self.order.iter().copied()
    }

    /// The phis of `block`, in the order of [`iter`](Self::iter).
    #[inline]
    pub fn in_block(&self, block: Block) -> &[Phi] {
        self.blocks.get(block).map_or(&[], |span| span.of(&self.order))
    }

    /// The block that `phi` stands at the top of.
    #[inline]
    pub fn block(&self, phi: Phi) -> Block {
        self.records[phi].block
    }

    /// The variable whose values `phi` merges.
    #[inline]
    pub fn variable(&self, phi: Phi) -> Variable {
        self.records[phi].variable
    }

    /// A source for each edge into the phi's block, in the order of
    /// [`Cfg::predecessors`]. Suits block parameters.
    #[inline]
    pub fn sources(&self, phi: Phi) -> impl Iterator<Item = (Edge, Definition)> + Clone {
        let repeats = self.records[phi].has_repeats.then_some(&self.repeats);
        let mut stored = self.stored_sources(phi).iter();
        let (mut others, mut source) = ([].iter(), Definition::Undefined);
        // Nested `flat_map`s say the same, but are slow to step through in a `for` loop.
        core::iter::from_fn(move || {
            if let Some(&edge) = others.next() {
                return Some((edge, source));
            }
            let first;
            (first, source) = *stored.next()?;
            if let Some(edges) = repeats.and_then(|repeats| repeats.get(&first)) {
                others = edges.iter();
            }
            Some((first, source))
        })
    }

    /// The sources, less those that only repeat another.
    #[inline]
    pub(crate) fn stored_sources(&self, phi: Phi) -> &[(Edge, Definition)] {
        self.records[phi].sources.of(&self.sources)
    }

    /// A source for each distinct predecessor, reachable or not. Suits phi instructions.
    #[inline]
    pub fn incoming(&self, phi: Phi) -> impl Iterator<Item = (Block, Definition)> + Clone {
        let mut latest = None;
        let all = self.stored_sources(phi).iter().map(|&(edge, source)| (edge.from(), source));
        all.filter(move |&(predecessor, _)| latest.replace(predecessor) != Some(predecessor))
    }

    /// For a phi in the entry block, its value when the function is entered.
    #[inline]
    pub fn entry_source(&self, phi: Phi) -> Option<Definition> {
        self.records[phi].entry_source
    }

    /// What stands for `definition` now. Only a phi that a [`Simplifier`](crate::Simplifier)
    /// removed changes.
    #[inline]
    pub fn resolve(&self, definition: Definition) -> Definition {
        match definition {
            Definition::Phi(phi) => self.records[phi].replacement,
            other => other,
        }
    }

    /// Empties the set and keeps its memory.
    #[inline]
    pub fn clear(&mut self) {
        self.records.clear();
        self.sources.clear();
        self.repeats.clear();
        self.order.clear();
        self.blocks.clear();
        self.sampled.clear();
    }

    /// Makes room for so many more phis and sources.
    pub(crate) fn reserve(&mut self, phis: usize, sources: usize) {
        self.records.reserve(phis);
        self.sources.reserve(sources);
    }

    /// Adds a phi with no sources. Ids count up from 0.
    #[inline]
    pub fn add(&mut self, block: Block, variable: Variable) -> Phi {
        let phi = self.records.next_idx();
        let replacement = Definition::Phi(phi);
        self.records.push(Record {
            block,
            variable,
            sources: Span::default(),
            has_repeats: false,
            entry_source: None,
            replacement,
        });
        phi
    }

    /// Replaces the [`sources`](Self::sources) of `phi`.
    #[inline]
    pub fn set_sources(&mut self, phi: Phi, sources: impl IntoIterator<Item = (Edge, Definition)>) {
        let start = self.sources.next_idx();
        self.sources.extend(sources);
        let record = &mut self.records[phi];
        (record.sources, record.has_repeats) = (Span::new(start, self.sources.next_idx()), false);
    }

    /// Replaces the sources of `phi` by one for each of [`Cfg::predecessor_groups`]. All calls since
    /// the set was last empty must give the same `cfg`.
    #[inline]
    pub fn set_incoming(
        &mut self,
        phi: Phi,
        cfg: &Cfg,
        sources: impl IntoIterator<Item = Definition>,
    ) {
        self.begin_sources(phi);
        for (edges, source) in cfg.predecessor_groups(self.block(phi)).zip(sources) {
            self.push_source(phi, edges, source);
        }
    }

    /// Replaces the [`entry_source`](Self::entry_source) of `phi`.
    #[inline]
    pub fn set_entry_source(&mut self, phi: Phi, source: Definition) {
        self.records[phi].entry_source = Some(source);
    }

    /// Passes every source of every phi through `change`.
    #[inline]
    pub fn map_sources(&mut self, mut change: impl FnMut(Definition) -> Definition) {
        for source in self.records.iter_mut().filter_map(|record| record.entry_source.as_mut()) {
            *source = change(*source);
        }
        self.sources.iter_mut().for_each(|(_, source)| *source = change(*source));
    }

    /// Lists the phis block by block, for [`iter`](Self::iter) and [`in_block`](Self::in_block).
    ///
    /// # Panics
    ///
    /// If `blocks` lacks a block that has a phi.
    pub fn arrange(&mut self, blocks: &[Block]) {
        self.order.clear();
        self.blocks.clear();
        let Some(last) = self.records.iter().map(|record| record.block).max() else { return };
        // A counting sort, by a key whose order is that of `blocks`. With room for nearly all of
        // them, the test of the bounds below is easy to predict.
        self.blocks.resize(blocks.len().max(last.index() + 1), Span::default());
        let remaining = self.records.iter_enumerated().filter(|(phi, record)| record.remains(*phi));
        let mut count = 0;
        for (_, record) in remaining.clone() {
            self.blocks[record.block].end += 1;
            count += 1;
        }
        let mut start = Rank::new(0);
        for &block in blocks {
            if let Some(span) = self.blocks.get_mut(block) {
                start += core::mem::replace(span, Span::new(start, start)).len();
            }
        }
        assert!(start == count, "`Phis::arrange`: a phi stands in a block that is not listed");
        self.order.resize(count, Phi::new(0));
        for (phi, record) in remaining {
            let span = &mut self.blocks[record.block];
            self.order[span.end] = phi;
            span.end += 1;
        }
    }

    /// Removes each phi that `replacement` maps to something else, from the lists and as a source.
    pub(crate) fn replace_all(&mut self, mut replacement: impl FnMut(Definition) -> Definition) {
        for record in &mut self.records {
            record.replacement = replacement(record.replacement);
        }
        self.map_sources(replacement);
        self.order.retain(|&phi| self.records[phi].remains(phi));
        self.blocks.raw.fill(Span::default());
        for (rank, &phi) in self.order.iter_enumerated() {
            let span = &mut self.blocks[self.records[phi].block];
            *span = Span::new(if span.is_empty() { rank } else { span.start }, rank + 1);
        }
    }

    /// Drops the sources of `phi`, so that it can be given others one by one.
    #[inline]
    pub(crate) fn begin_sources(&mut self, phi: Phi) {
        let (record, next) = (&mut self.records[phi], self.sources.next_idx());
        (record.sources, record.has_repeats) = (Span::new(next, next), false);
    }

    /// Gives `phi`, the last to begin its sources, one for all the `edges` from one block.
    #[inline(always)]
    pub(crate) fn push_source(&mut self, phi: Phi, edges: &[Edge], source: Definition) {
        let record = &mut self.records[phi];
        debug_assert!(record.sources.end == self.sources.next_idx());
        record.sources.end = self.sources.push((edges[0], source)) + 1;
        if edges.len() > 1 {
            self.note_repeats(phi, edges);
        }
    }

    #[cold]
    fn note_repeats(&mut self, phi: Phi, edges: &[Edge]) {
        self.records[phi].has_repeats = true;
        self.repeats.entry(edges[0]).or_insert_with(|| edges[1..].to_vec());
    }

    /// How many sources are in memory.
    #[inline]
    pub(crate) fn stored_source_count(&self) -> usize {
        self.sources.len()
    }

    /// Notes that `phi` gets only a sample, in the order of positions, of its `count` sources.
    pub(crate) fn mark_as_sampled(&mut self, phi: Phi, count: usize) {
        debug_assert!(self.sampled.last().is_none_or(|&(earlier, _)| earlier < phi));
        self.sampled.push((phi, count));
    }

    /// How many items [`incoming`](Self::incoming) has, once the samples are completed.
    #[doc(hidden)]
    #[inline]
    pub fn source_count(&self, phi: Phi) -> usize {
        let found = self.sampled.binary_search_by_key(&phi, |&(sampled, _)| sampled);
        found.map_or(self.records[phi].sources.len(), |index| self.sampled[index].1)
    }

    /// Gives all its sources to each remaining phi that has only a sample. A predecessor has the
    /// source of the last sample at or before its position.
    #[doc(hidden)]
    pub fn complete_samples(&mut self, cfg: &Cfg, dominators: &Dominators) {
        while let Some((phi, _)) = self.sampled.pop() {
            if !self.records[phi].remains(phi) {
                continue;
            }
            let sample = self.records[phi].sources;
            self.begin_sources(phi);
            for edges in cfg.predecessor_groups(self.block(phi)) {
                let mut source = Definition::Undefined;
                if dominators.is_reachable(edges[0].from()) {
                    let position = |edge: Edge| dominators.position(edge.from());
                    let sample = sample.of(&self.sources);
                    let count = sample.partition_point(|it| position(it.0) <= position(edges[0]));
                    source = sample[count - 1].1;
                }
                self.push_source(phi, edges, source);
            }
        }
    }
}

impl Record {
    #[inline]
    fn remains(&self, itself: Phi) -> bool {
        self.replacement == Definition::Phi(itself)
    }
}
