//! Phis that are yet to be inserted, as plain data.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use phiweb_cfg::Cfg;
use phiweb_core::{Block, Edge, Value, Variable};

index_vec::define_index_type! {
    /// A phi of a [`Phis`].
    pub struct Phi = u32;
    DISABLE_MAX_INDEX_CHECK = true;
    DEBUG_FORMAT = "phi{}";
    DISPLAY_FORMAT = "phi{}";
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
    records: Vec<Record>,
    sources: Vec<(Edge, Definition)>,
    /// By the first of several edges between two blocks, the others. All phis share these lists,
    /// or many phis below many repeated edges would take quadratic space.
    repeats: BTreeMap<Edge, Vec<Edge>>,
    /// The phis that remain, block by block.
    order: Vec<Phi>,
    /// By block, its run in `order`.
    runs: Vec<Range<u32>>,
}

#[derive(Clone, Debug)]
struct Record {
    block: Block,
    variable: Variable,
    sources: Range<u32>,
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
        let run = self.runs.get(block.index());
        run.map_or(&[], |run| &self.order[run.start as usize..run.end as usize])
    }

    /// The block that `phi` stands at the top of.
    #[inline]
    pub fn block(&self, phi: Phi) -> Block {
        self.records[phi.index()].block
    }

    /// The variable whose values `phi` merges.
    #[inline]
    pub fn variable(&self, phi: Phi) -> Variable {
        self.records[phi.index()].variable
    }

    /// A source for each edge into the phi's block, in the order of
    /// [`Cfg::predecessors`]. Suits block parameters.
    #[inline]
    pub fn sources(&self, phi: Phi) -> impl Iterator<Item = (Edge, Definition)> + Clone {
        let repeats = self.records[phi.index()].has_repeats.then_some(&self.repeats);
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
        let run = &self.records[phi.index()].sources;
        &self.sources[run.start as usize..run.end as usize]
    }

    /// A source for each distinct predecessor, reachable or not. Suits phi instructions.
    #[inline]
    pub fn incoming(&self, phi: Phi) -> impl Iterator<Item = (Block, Definition)> + Clone {
        let groups = self.stored_sources(phi).chunk_by(|a, b| a.0.from() == b.0.from());
        groups.map(|group| (group[0].0.from(), group[0].1))
    }

    /// For a phi in the entry block, its value when the function is entered.
    #[inline]
    pub fn entry_source(&self, phi: Phi) -> Option<Definition> {
        self.records[phi.index()].entry_source
    }

    /// What stands for `definition` now. Only a phi that a [`Simplifier`](crate::Simplifier)
    /// removed changes.
    #[inline]
    pub fn resolve(&self, definition: Definition) -> Definition {
        match definition {
            Definition::Phi(phi) => self.records[phi.index()].replacement,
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
        self.runs.clear();
    }

    /// Adds a phi with no sources. Ids count up from 0.
    #[inline]
    pub fn add(&mut self, block: Block, variable: Variable) -> Phi {
        let phi = Phi::new(self.records.len());
        let replacement = Definition::Phi(phi);
        self.records.push(Record {
            block,
            variable,
            sources: 0..0,
            has_repeats: false,
            entry_source: None,
            replacement,
        });
        phi
    }

    /// Replaces the [`sources`](Self::sources) of `phi`.
    #[inline]
    pub fn set_sources(&mut self, phi: Phi, sources: impl IntoIterator<Item = (Edge, Definition)>) {
        let start = self.sources.len() as u32;
        self.sources.extend(sources);
        let record = &mut self.records[phi.index()];
        (record.sources, record.has_repeats) = (start..self.sources.len() as u32, false);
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
        let record = &mut self.records[phi.index()];
        let start = self.sources.len() as u32;
        record.has_repeats = false;
        for (edges, source) in cfg.predecessor_groups(record.block).zip(sources) {
            self.sources.push((edges[0], source));
            if edges.len() > 1 {
                record.has_repeats = true;
                self.repeats.entry(edges[0]).or_insert_with(|| edges[1..].to_vec());
            }
        }
        record.sources = start..self.sources.len() as u32;
    }

    /// Replaces the [`entry_source`](Self::entry_source) of `phi`.
    #[inline]
    pub fn set_entry_source(&mut self, phi: Phi, source: Definition) {
        self.records[phi.index()].entry_source = Some(source);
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
        self.runs.clear();
        let Some(last) = self.records.iter().map(|record| record.block).max() else { return };
        self.runs.resize(last.index() + 1, 0..0);
        let remaining = (0..).map(Phi::new).zip(&self.records);
        let remaining = remaining.filter(|(phi, r)| r.replacement == Definition::Phi(*phi));
        let mut count = 0;
        for (_, record) in remaining.clone() {
            self.runs[record.block.index()].end += 1;
            count += 1;
        }
        let mut start = 0;
        for block in blocks {
            if let Some(run) = self.runs.get_mut(block.index()) {
                start += core::mem::replace(run, start..start).len() as u32;
            }
        }
        assert_eq!(start, count, "a phi stands in a block that is not listed");
        self.order.resize(count as usize, Phi::new(0));
        for (phi, record) in remaining {
            let run = &mut self.runs[record.block.index()];
            self.order[run.end as usize] = phi;
            run.end += 1;
        }
    }

    /// Removes each phi that `replacement` maps to something else, from the lists and as a source.
    pub(crate) fn replace_all(&mut self, mut replacement: impl FnMut(Definition) -> Definition) {
        for record in &mut self.records {
            record.replacement = replacement(record.replacement);
        }
        self.map_sources(replacement);
        let (mut kept, mut current) = (0, None);
        for index in 0..self.order.len() {
            let phi = self.order[index];
            let record = &self.records[phi.index()];
            let run = &mut self.runs[record.block.index()];
            if current.replace(record.block) != Some(record.block) {
                *run = kept..kept;
            }
            if record.replacement == Definition::Phi(phi) {
                self.order[kept as usize] = phi;
                kept += 1;
                run.end = kept;
            }
        }
        self.order.truncate(kept as usize);
        // Runs that were empty before may now point past the end.
        self.runs.iter_mut().filter(|run| run.start >= run.end).for_each(|run| *run = 0..0);
    }
}
