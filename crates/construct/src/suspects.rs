//! Tells which variables are *suspect*: only those can have redundant phis.
//!
//! A block is in the iterated frontier of some writes only if two paths with no other block in
//! common lead to it from two of them, the start of the function counting as one (Cytron et al.,
//! 1991). If those two give different values, no one definition can replace the phi there. So a
//! variable is suspect only if two of its writes may give the same, or its initial value reaches a phi.
//! A copy or an undefined write may give anything. To suspect too many variables costs only time.

use phiweb_phi::Definition;

use crate::cells::Cell;

/// Tells whether some writes surely all give different values.
#[derive(Default)]
pub(crate) struct WrittenValues {
    /// A bit for each value so far, by its index modulo 64.
    seen: u64,
    pub may_repeat: bool,
}

impl WrittenValues {
    /// A copy may turn out to be any value, and so may an undefined one.
    #[inline]
    pub fn add(&mut self, write: &Cell) {
        let Definition::Value(value) = write.definition else { return self.may_repeat = true };
        let bit = 1 << (value.index() % 64);
        self.may_repeat |= write.equals.is_some() | (self.seen & bit != 0);
        self.seen |= bit;
    }
}
