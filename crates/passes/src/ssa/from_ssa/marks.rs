//! The marks of a packed register: relaxed precision and non-uniformity.
//!
//! Packing puts together only values with the same marks. But values that phis and copies connect
//! are one variable, and keeping them apart would take copies. So they all get the safest marks of
//! any, as they do in a register of `from-ssa`.

use phiweb_core::tables::{IndexVec, UnionFind};
use phiweb_ir::{Flags, Value};

/// The marks that pass from a value to its register.
pub(super) const MARKS: Flags = Flags::RELAXED.union(Flags::NON_UNIFORM);

/// A register is relaxed if all its values are, and non-uniform if any is.
#[inline]
pub(super) fn safest(a: Flags, b: Flags) -> Flags {
    a & b & Flags::RELAXED | (a | b) & Flags::NON_UNIFORM
}

/// Gives the values that `links` connect the same marks.
pub(super) fn spread(marks: &mut IndexVec<Value, Flags>, links: impl Iterator<Item = [Value; 2]>) {
    let mut connected = UnionFind::default();
    connected.reset(marks.len());
    for link in links {
        let [root, other] = link.map(|value| connected.root(value));
        connected.link(root, other);
        marks[root] = safest(marks[root], marks[other]);
    }
    for value in marks.indices() {
        marks[value] = marks[connected.root(value)];
    }
}
