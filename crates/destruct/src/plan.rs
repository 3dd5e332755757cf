//! The plan: plain data that the caller applies to its own IR.

use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use phiweb_core::tables::{IndexVec, Packed, indices, refill};
use phiweb_core::{Block, Edge, Site, Value};

use crate::{Class, Register, Source};

/// Where a sequence of moves goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    /// Once, when the function is entered. Only phis in the entry block need this place. If edges
    /// lead back to that block, it takes a new block in front.
    Arrival,
    /// Where the block's phis stood.
    Start(Block),
    /// Just before the block's terminator.
    End(Block),
    /// In a new block that splits the edge.
    Edge(Edge),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Arrival => write!(f, "the function's entry"),
            Self::Start(block) => write!(f, "the start of {block}"),
            Self::End(block) => write!(f, "the end of {block}"),
            Self::Edge(edge) => write!(f, "edge {} of {}", edge.slot(), edge.from()),
        }
    }
}

/// An ordinary move. Those of one place run one after another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Move {
    /// What is written.
    pub destination: Register,
    /// A register, or the number of an [`Argument::Constant`](phiweb_core::Argument::Constant).
    pub source: Source<Register, u32>,
}

/// How to take one function out of SSA form. To apply it:
///
/// 1. Declare the [`registers`](Self::registers).
/// 2. Delete the phis, or the block parameters and edge arguments.
/// 3. Replace each value that has a [`register`](Self::register), where it is defined and where it
///    is read. Copies from a register to itself can then go. In a packed plan, a value with no
///    register is [discarded](crate::Constraints::can_discard): drop it where it is defined.
/// 4. Insert the [`sequences`](Self::sequences) of moves.
/// 5. Mark the [`lost_debug_reads`](Self::lost_debug_reads) as unavailable.
///
/// A plan can also be built or edited by hand, and [`check`](crate::check) will judge it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    assigned: IndexVec<Value, Packed<Register>>,
    registers: IndexVec<Register, (Class, Value)>,
    /// Sorted by place.
    sequences: Vec<(Place, Range<usize>)>,
    moves: Vec<Move>,
    lost_debug_reads: Vec<Site>,
    is_packed: bool,
    /// Sorted by class.
    lower_bounds: Vec<(Class, usize)>,
}

impl Plan {
    /// The register that replaces `value`, or `None` if it stays a value or is
    /// [discarded](crate::Constraints::can_discard).
    #[inline]
    pub fn register(&self, value: Value) -> Option<Register> {
        self.assigned.get(value)?.get()
    }

    /// Every register, temporaries included, in the order of their ids.
    pub fn registers(&self) -> impl ExactSizeIterator<Item = Register> + use<> {
        indices(self.registers.len())
    }

    /// The class of `register`.
    ///
    /// # Panics
    /// If the plan has no such register.
    #[inline]
    pub fn class(&self, register: Register) -> Class {
        self.declared(register, "Plan::class").0
    }

    /// A value of the register's class to take its type and name from. Several registers may have
    /// the same one.
    ///
    /// # Panics
    /// If the plan has no such register.
    #[inline]
    pub fn representative(&self, register: Register) -> Value {
        self.declared(register, "Plan::representative").1
    }

    /// Every place that has moves, in order, with its moves.
    pub fn sequences(&self) -> impl Iterator<Item = (Place, &[Move])> {
        self.sequences.iter().map(|(place, range)| (*place, &self.moves[range.clone()]))
    }

    /// The moves at `place`, in the order in which they run.
    pub fn moves(&self, place: Place) -> &[Move] {
        self.search(place).map_or(&[], |at| &self.moves[self.sequences[at].1.clone()])
    }

    /// The edges that must be split: those that have moves of their own.
    pub fn split_edges(&self) -> impl Iterator<Item = Edge> {
        self.sequences.iter().filter_map(|&(place, _)| match place {
            Place::Edge(edge) => Some(edge),
            _ => None,
        })
    }

    /// The debug reads at which the value's register may hold something else.
    pub fn lost_debug_reads(&self) -> &[Site] {
        &self.lost_debug_reads
    }

    /// For each class of a [packed](crate::Scope::Packed) plan, in rising order: the most registers
    /// that are in use at one moment. With these moves, the class cannot do with fewer. Other plans
    /// report nothing.
    ///
    /// In a function so large that live ranges are estimated, the bound is an estimate too.
    pub fn lower_bounds(&self) -> impl Iterator<Item = (Class, usize)> {
        self.lower_bounds.iter().copied()
    }

    /// Adds a register.
    pub fn add_register(&mut self, class: Class, representative: Value) -> Register {
        self.registers.push((class, representative))
    }

    /// Puts `value` in `register`.
    #[inline]
    pub fn set_register(&mut self, value: Value, register: Register) {
        if value.index() >= self.assigned.len() {
            self.assigned.resize(value.index() + 1, Packed::NONE);
        }
        self.assigned[value] = register.into();
    }

    /// Replaces the moves at `place`. This is quickest when places are set in their order.
    #[inline]
    pub fn set_moves(&mut self, place: Place, moves: &[Move]) {
        let range = self.moves.len()..self.moves.len() + moves.len();
        self.moves.extend_from_slice(moves);
        match self.search(place) {
            Ok(at) if moves.is_empty() => drop(self.sequences.remove(at)),
            Ok(at) => self.sequences[at].1 = range,
            Err(_) if moves.is_empty() => {}
            Err(at) => self.sequences.insert(at, (place, range)),
        }
    }

    /// Marks the debug read at `site` as unavailable.
    pub fn lose_debug_read(&mut self, site: Site) {
        self.lost_debug_reads.push(site);
    }

    #[inline]
    fn declared(&self, register: Register, method: &str) -> (Class, Value) {
        *self.registers.get(register).unwrap_or_else(|| {
            panic!("`{method}` was given {register}, but it must be one of `Plan::registers`")
        })
    }

    #[inline]
    fn search(&self, place: Place) -> Result<usize, usize> {
        if self.sequences.last().is_none_or(|last| last.0 < place) {
            return Err(self.sequences.len());
        }
        self.sequences.binary_search_by_key(&place, |sequence| sequence.0)
    }

    pub(crate) fn reset(&mut self, value_bound: usize) {
        refill(&mut self.assigned, value_bound, Packed::NONE);
        self.registers.clear();
        self.sequences.clear();
        self.moves.clear();
        self.lost_debug_reads.clear();
        self.is_packed = false;
        self.lower_bounds.clear();
    }

    /// In a packed plan, a value with no register is discarded, and does not stay a value.
    pub(crate) fn is_packed(&self) -> bool {
        self.is_packed
    }

    pub(crate) fn mark_packed(&mut self, lower_bounds: impl Iterator<Item = (Class, usize)>) {
        self.is_packed = true;
        self.lower_bounds.extend(lower_bounds);
        self.lower_bounds.sort_unstable();
    }

    /// Removes the moves for which `keep` is false.
    pub(crate) fn retain_moves(&mut self, mut keep: impl FnMut(Place, Move) -> bool) {
        self.sequences.retain_mut(|(place, range)| {
            for index in core::mem::replace(range, range.start..range.start) {
                if keep(*place, self.moves[index]) {
                    self.moves[range.end] = self.moves[index];
                    range.end += 1;
                }
            }
            range.start < range.end
        });
    }

    /// Replaces each register with its entry in `renamed`. Those are all the ids below `count`.
    pub(crate) fn rename(&mut self, renamed: &IndexVec<Register, Register>, count: usize) {
        // The new table is built behind the old one. Of the registers that become one, the first
        // gives it its representative.
        let old_count = self.registers.len();
        self.registers.raw.extend_from_within(..count);
        let (old, new) = self.registers.raw.split_at_mut(old_count);
        old.iter().zip(renamed).rev().for_each(|(&data, register)| new[register.index()] = data);
        self.registers.raw.drain(..old_count);
        for register in &mut self.assigned {
            *register = register.get().map(|old| renamed[old]).into();
        }
        for step in &mut self.moves {
            step.destination = renamed[step.destination];
            if let Source::Location(source) = &mut step.source {
                *source = renamed[*source];
            }
        }
    }
}
