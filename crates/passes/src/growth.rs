//! How far taking aggregates apart may grow a function.

use phiweb_ir::Function;

/// So many parts for each access keep the result in proportion to the input.
const PARTS_PER_ACCESS: u64 = 8;

/// More are allowed up to this many instructions and registers. Removed ones count, so that no
/// later round of passes renews the allowance.
const ALLOWANCE: u64 = 100_000;

/// A function's size, with the growth that has been granted.
pub(crate) struct Growth(u64);

impl Growth {
    pub fn of(function: &Function) -> Self {
        Self((function.inst_bound() + function.register_bound()) as u64)
    }

    /// Whether a variable's `accesses` may be replaced by accesses to so many `parts` in all.
    pub fn grant(&mut self, accesses: usize, parts: u64) -> bool {
        let fits = parts <= PARTS_PER_ACCESS * accesses as u64 || self.0 + parts <= ALLOWANCE;
        self.0 += if fits { parts } else { 0 };
        fits
    }
}
