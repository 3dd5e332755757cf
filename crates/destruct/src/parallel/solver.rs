//! The parallel-copy solver.
//!
//! Each location has at most one source, so the copies form trees whose roots may lie on cycles.
//! The trees are written from the leaves in. What is left is disjoint cycles, and a cycle needs a
//! temporary only if no tree has already taken a copy of one of its members.

use alloc::vec::Vec;
use core::hash::Hash;

use hashbrown::HashMap;

use super::{Error, Machine, Source, Step};

/// Up to this many locations, a search is quicker than hashing.
const FEW_LOCATIONS: usize = 16;

/// A set of copies that all read before any writes, on locations `L` and constants `C`.
///
/// Keep one and reuse it: solving empties it but keeps its memory.
#[derive(Clone, Debug)]
pub struct ParallelCopy<L, C> {
    nodes: Vec<Node<L, C>>,
    /// Filled only when there are more than [`FEW_LOCATIONS`].
    index: HashMap<L, usize>,
    written_twice: Option<L>,
    cycle: Vec<usize>,
    /// The temporary that holds a value right now.
    busy: Option<L>,
    steps: Vec<Step<L, C>>,
}

#[derive(Clone, Copy, Debug)]
struct Node<L, C> {
    location: L,
    /// What is still to be written here.
    source: Option<Source<usize, C>>,
    /// How many copies still have to read the old contents.
    readers: u32,
    /// A finished destination of the same class that holds the old contents.
    saved_in: Option<L>,
}

impl<L, C> Default for ParallelCopy<L, C> {
    fn default() -> Self {
        Self {
            nodes: Vec::new(),
            index: HashMap::new(),
            written_twice: None,
            cycle: Vec::new(),
            busy: None,
            steps: Vec::new(),
        }
    }
}

impl<L: Copy + Eq + Hash, C: Copy + Eq> ParallelCopy<L, C> {
    /// An empty set of copies.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a copy. Adding the same one again, or a location to itself, costs no move.
    pub fn add(&mut self, destination: L, source: Source<L, C>) {
        let to = self.intern(destination);
        let source = match source {
            Source::Location(location) => Source::Location(self.intern(location)),
            Source::Constant(constant) => Source::Constant(constant),
        };
        match self.nodes[to].source.replace(source) {
            Some(earlier) if earlier != source => self.written_twice = Some(destination),
            Some(_) => {}
            None => {
                if let Source::Location(from) = source {
                    self.nodes[from].readers += 1;
                }
            }
        }
    }

    /// Orders the copies added since the last call. Only their destinations, the temporaries and
    /// the scratches are written.
    ///
    /// # Errors
    /// If a destination has two sources, or `machine` lacks a free location that is needed.
    pub fn solve(&mut self, machine: &mut impl Machine<L>) -> Result<&[Step<L, C>], Error<L>> {
        self.steps.clear();
        let outcome = self.emit_all(machine);
        self.nodes.clear();
        self.busy = None;
        if !self.index.is_empty() {
            // Clearing costs the table's capacity, which one huge copy must not leave behind.
            let used = self.index.len();
            self.index.clear();
            self.index.shrink_to(4 * used);
        }
        outcome.map(|()| self.steps.as_slice())
    }

    fn find(&self, location: L) -> Option<usize> {
        if self.nodes.len() <= FEW_LOCATIONS {
            self.nodes.iter().position(|node| node.location == location)
        } else {
            self.index.get(&location).copied()
        }
    }

    fn intern(&mut self, location: L) -> usize {
        self.find(location).unwrap_or_else(|| {
            self.nodes.push(Node { location, source: None, readers: 0, saved_in: None });
            if self.nodes.len() > FEW_LOCATIONS {
                for unindexed in self.index.len()..self.nodes.len() {
                    self.index.insert(self.nodes[unindexed].location, unindexed);
                }
            }
            self.nodes.len() - 1
        })
    }

    fn emit_all(&mut self, machine: &mut impl Machine<L>) -> Result<(), Error<L>> {
        if let Some(location) = self.written_twice.take() {
            return Err(Error::WrittenTwice(location));
        }
        for leaf in 0..self.nodes.len() {
            self.emit_branch(leaf, machine)?;
        }
        for member in 0..self.nodes.len() {
            self.emit_cycle(member, machine)?;
        }
        for node in &self.nodes {
            if let Some(Source::Constant(constant)) = node.source {
                let source = Source::Constant(constant);
                self.steps.push(Step::Move { destination: node.location, source });
            }
        }
        Ok(())
    }

    /// Writes `to` if nothing needs its old contents, then each source that this frees.
    fn emit_branch(
        &mut self,
        mut to: usize,
        machine: &mut impl Machine<L>,
    ) -> Result<(), Error<L>> {
        while let Node { location, source: Some(Source::Location(from)), readers: 0, .. } =
            self.nodes[to]
        {
            self.emit_move(location, self.nodes[from].location, machine)?;
            self.nodes[to].source = None;
            let source = &mut self.nodes[from];
            source.readers -= 1;
            if machine.class(location) == machine.class(source.location)
                && source.saved_in.is_none_or(|saved| machine.is_memory(saved))
            {
                source.saved_in = Some(location);
            }
            to = from;
        }
        Ok(())
    }

    /// Turns the cycle through `member`, if there still is one.
    fn emit_cycle(&mut self, member: usize, machine: &mut impl Machine<L>) -> Result<(), Error<L>> {
        // Each member of `cycle` reads the next, and the last reads the first.
        self.cycle.clear();
        let mut at = member;
        while let Some(Source::Location(from)) = self.nodes[at].source {
            self.nodes[at].source = None;
            self.cycle.push(at);
            at = from;
        }
        let length = self.cycle.len();
        if length < 2 {
            return Ok(());
        }
        if let Some((first, saved)) =
            (0..length).find_map(|at| Some((at, self.nodes[self.cycle[at]].saved_in?)))
        {
            return self.shift(first, saved, machine);
        }
        // Cutting a move from memory to memory lets the temporary do the scratch's work too.
        let in_memory = |at: usize| machine.is_memory(self.member(at));
        let cut = (1..=length).find(|&at| in_memory(at) && in_memory(at - 1)).unwrap_or(1);
        let class = machine.class(self.member(cut));
        let mixed = (0..length).any(|at| machine.class(self.member(at)) != class);
        for first in cut..cut + if mixed { length } else { 1 } {
            if let Some(temporary) = machine.temporary(machine.class(self.member(first))) {
                self.busy = Some(self.require_free(temporary)?);
                self.emit_move(temporary, self.member(first), machine)?;
                self.shift(first, temporary, machine)?;
                self.busy = None;
                return Ok(());
            }
        }
        if mixed { Err(Error::NoTemporary(self.member(0))) } else { self.swap_around(machine) }
    }

    fn member(&self, at: usize) -> L {
        self.nodes[self.cycle[at % self.cycle.len()]].location
    }

    /// Turns the cycle with moves, given that `saved` holds the old contents of member `first`.
    fn shift(
        &mut self,
        first: usize,
        saved: L,
        machine: &mut impl Machine<L>,
    ) -> Result<(), Error<L>> {
        let last = first + self.cycle.len() - 1;
        for at in first..last {
            self.emit_move(self.member(at), self.member(at + 1), machine)?;
        }
        self.emit_move(self.member(last), saved, machine)
    }

    /// Turns the cycle with swaps, which carry every value through one register.
    fn swap_around(&mut self, machine: &mut impl Machine<L>) -> Result<(), Error<L>> {
        let length = self.cycle.len();
        let first = (0..length).find(|&at| !machine.is_memory(self.member(at))).unwrap_or(0);
        let home = self.member(first);
        let carrier = if machine.is_memory(home) { self.scratch(home, machine)? } else { home };
        if carrier != home {
            self.push_move(carrier, home);
        }
        for at in (first + 1..first + length).rev() {
            self.steps.push(Step::Swap(carrier, self.member(at)));
        }
        if carrier != home {
            self.push_move(home, carrier);
        }
        Ok(())
    }

    fn emit_move(
        &mut self,
        to: L,
        mut from: L,
        machine: &mut impl Machine<L>,
    ) -> Result<(), Error<L>> {
        if machine.is_memory(to) && machine.is_memory(from) {
            let scratch = self.scratch(from, machine)?;
            self.push_move(scratch, from);
            from = scratch;
        }
        self.push_move(to, from);
        Ok(())
    }

    fn push_move(&mut self, destination: L, source: L) {
        self.steps.push(Step::Move { destination, source: Source::Location(source) });
    }

    fn scratch(&self, for_location: L, machine: &mut impl Machine<L>) -> Result<L, Error<L>> {
        match machine.scratch(machine.class(for_location)) {
            Some(scratch) if !machine.is_memory(scratch) => self.require_free(scratch),
            _ => Err(Error::NoScratch(for_location)),
        }
    }

    fn require_free(&self, location: L) -> Result<L, Error<L>> {
        if self.busy == Some(location) || self.find(location).is_some() {
            return Err(Error::NotFree(location));
        }
        Ok(location)
    }
}
