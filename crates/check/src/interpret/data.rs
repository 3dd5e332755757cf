//! What values, registers and variables hold. Recursion here follows types, whose depth is limited.

use super::lanes::Lanes;
use phiweb_ir::{Constant, Swizzle};
use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::sync::Arc;

/// A scalar, vector, composite or pointer, any part of which may be undefined.
///
/// It displays as `-3`, `1.5`, `true`, `undef`, a vector `(1 2)` or a composite `{1 (2 3)}`. A long
/// run of untouched elements is written once, with its length: `{7 0*999}`.
#[derive(Clone, Default)]
pub struct Data(pub(super) Repr);

#[derive(Clone, Default)]
pub(super) enum Repr {
    /// Has no shape: a pointer or handle, or something not yet written.
    #[default]
    Undefined,
    Numeric(Lanes),
    /// Copied when written, so that loads, copies and phis take constant time.
    Composite(Arc<Composite>),
    Pointer(Arc<Pointer>),
}

/// Sparse, so that an array costs only what is written to it.
#[derive(Clone)]
pub(super) struct Composite {
    pub(super) count: u64,
    pub(super) parts: BTreeMap<u64, Data>,
    /// Every part that is not in `parts`.
    pub(super) rest: Data,
}

#[derive(Clone)]
pub(super) struct Pointer {
    pub(super) object: usize,
    /// Tells the object from a later one in the same place.
    pub(super) serial: u64,
    pub(super) path: Vec<u64>,
}

impl Data {
    /// Undefined data of whatever type is expected.
    pub fn undefined() -> Self {
        Self::default()
    }

    /// A struct, array or matrix.
    pub fn composite(parts: impl IntoIterator<Item = Data>) -> Self {
        let parts: BTreeMap<_, _> = (0..).zip(parts).collect();
        let count = parts.len() as u64;
        Self(Repr::Composite(Arc::new(Composite { count, parts, rest: Self::undefined() })))
    }

    /// An array of `count` equal elements. Its size in memory does not depend on `count`.
    pub fn repeated(element: Data, count: u64) -> Self {
        Self(Repr::Composite(Arc::new(Composite { count, parts: BTreeMap::new(), rest: element })))
    }

    /// The scalar or vector, if this is one and every lane is defined.
    pub fn constant(&self) -> Option<Constant> {
        self.lanes()?.constant()
    }

    /// A member, element, column or lane.
    pub fn part(&self, position: u64) -> Option<Data> {
        match &self.0 {
            Repr::Numeric(lanes) if position < lanes.ty().lanes() as u64 => {
                Some(lanes.swizzled(Swizzle::new([position as usize])).into())
            }
            Repr::Composite(whole) if position < whole.count => Some(whole.part(position).clone()),
            _ => None,
        }
    }

    /// Whether no lane or part is undefined.
    pub fn is_defined(&self) -> bool {
        match &self.0 {
            Repr::Undefined => false,
            Repr::Numeric(lanes) => lanes.constant().is_some(),
            Repr::Composite(whole) => {
                whole.parts.values().all(Self::is_defined)
                    && (whole.parts.len() as u64 == whole.count || whole.rest.is_defined())
            }
            Repr::Pointer(_) => true,
        }
    }

    /// Whether this has the same bits as `original` wherever that is defined. Addresses are not compared.
    pub fn refines(&self, original: &Data) -> bool {
        match (&self.0, &original.0) {
            (_, Repr::Undefined) | (Repr::Pointer(_), Repr::Pointer(_)) => true,
            (Repr::Numeric(new), Repr::Numeric(old)) => new.refines(old),
            (Repr::Composite(new), Repr::Composite(old)) if new.count == old.count => {
                let only_old = old.parts.keys().filter(|at| !new.parts.contains_key(at));
                let mut listed = new.parts.keys().chain(only_old);
                let all_listed = listed.clone().count() as u64 == new.count;
                listed.all(|&at| new.part(at).refines(old.part(at)))
                    && (all_listed || new.rest.refines(&old.rest))
            }
            _ => false,
        }
    }

    pub(super) fn lanes(&self) -> Option<&Lanes> {
        match &self.0 {
            Repr::Numeric(lanes) => Some(lanes),
            _ => None,
        }
    }

    /// The part at the end of `path`, if there is one.
    pub(super) fn at(&self, path: &[u64]) -> Option<Data> {
        path.iter().try_fold(self.clone(), |whole, &position| whole.part(position))
    }

    /// Replaces the part at `path`, if there is one, and returns how many cells that allocated.
    pub(super) fn replace(&mut self, path: &[u64], part: Data) -> Option<usize> {
        let (mut place, mut cells) = (self, 0);
        for &position in path {
            match &mut place.0 {
                Repr::Numeric(lanes) if position < lanes.ty().lanes() as u64 => {
                    lanes.set(position as usize, part.lanes()?.get(0));
                    return Some(cells);
                }
                Repr::Composite(shared) if position < shared.count => {
                    cells += if Arc::strong_count(shared) > 1 { shared.cells() } else { 1 };
                    let Composite { parts, rest, .. } = Arc::make_mut(shared);
                    place = parts.entry(position).or_insert_with(|| rest.clone());
                }
                _ => return None,
            }
        }
        *place = part;
        Some(cells)
    }

    /// How many cells this takes beside its own, less those of the composites already `seen`.
    pub(super) fn live_cells(&self, seen: &mut HashSet<*const Composite>) -> usize {
        match &self.0 {
            Repr::Composite(whole) if seen.insert(Arc::as_ptr(whole)) => {
                let parts = whole.parts.values().chain([&whole.rest]);
                whole.cells() + parts.map(|part| part.live_cells(seen)).sum::<usize>()
            }
            Repr::Pointer(pointer) => pointer.cells(),
            _ => 0,
        }
    }

    /// Takes from `budget` the size of this when displayed, in which nothing is shared.
    pub(super) fn measure(&self, budget: &mut usize) -> Option<()> {
        *budget = budget.checked_sub(1)?;
        let Repr::Composite(whole) = &self.0 else { return Some(()) };
        whole.runs().try_for_each(|(part, _)| part.measure(budget))
    }
}

impl Composite {
    /// The longest run of untouched elements that is displayed in full.
    const SHORT_RUN: u64 = 16;

    fn part(&self, position: u64) -> &Data {
        self.parts.get(&position).unwrap_or(&self.rest)
    }

    /// With the least that a map allocates.
    pub(super) fn cells(&self) -> usize {
        self.parts.len() + 12
    }

    /// The parts in order as they are displayed, each with how many it stands for.
    fn runs(&self) -> impl Iterator<Item = (&Data, u64)> {
        let mut position = 0;
        std::iter::from_fn(move || {
            let next_listed = self.parts.range(position..).next().map_or(self.count, |(&at, _)| at);
            let gap = next_listed - position;
            let length = if gap <= Self::SHORT_RUN { 1 } else { gap };
            let run = (position < self.count).then(|| (self.part(position), length))?;
            position += length;
            Some(run)
        })
    }
}

impl Pointer {
    pub(super) fn cells(&self) -> usize {
        1 + self.path.len() / 4
    }
}

impl From<Lanes> for Data {
    fn from(lanes: Lanes) -> Self {
        Self(Repr::Numeric(lanes))
    }
}

impl From<Pointer> for Data {
    fn from(pointer: Pointer) -> Self {
        Self(Repr::Pointer(Arc::new(pointer)))
    }
}

/// From a [`Constant`], or a `bool`, `i32`, `u32` or `f32`.
impl<T: Into<Constant>> From<T> for Data {
    fn from(constant: T) -> Self {
        Self(Repr::Numeric(Lanes::from(constant.into())))
    }
}

/// Equal bits, and undefined in the same places.
impl PartialEq for Data {
    fn eq(&self, other: &Self) -> bool {
        self.refines(other) && other.refines(self)
    }
}

impl fmt::Display for Data {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Undefined => out.write_str("undef"),
            Repr::Numeric(lanes) => lanes.fmt(out),
            Repr::Pointer(_) => out.write_str("pointer"),
            Repr::Composite(whole) => {
                out.write_str("{")?;
                for (position, (part, length)) in whole.runs().enumerate() {
                    write!(out, "{}{part}", if position == 0 { "" } else { " " })?;
                    if length > 1 {
                        write!(out, "*{length}")?;
                    }
                }
                out.write_str("}")
            }
        }
    }
}

impl fmt::Debug for Data {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
