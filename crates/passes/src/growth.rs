//! How far taking aggregates apart, or unrolling, may grow a function.

use phiweb_ir::{Function, Globals};

/// So many parts for each access keep the result in proportion to the input.
const PARTS_PER_ACCESS: u64 = 8;

/// More are allowed while a function has at most this many instructions and registers. Removed ones
/// count, so that no later round of passes renews the allowance.
const FUNCTION_ALLOWANCE: u64 = 100_000;

/// Or its share of this many. The shares are equal, so that no function waits for another.
const MODULE_ALLOWANCE: u64 = 2_000_000;

/// What is left of a function's allowance.
pub(crate) struct Growth(u64);

impl Growth {
    pub fn of(function: &Function, globals: &Globals) -> Self {
        let share = MODULE_ALLOWANCE / globals.function_count().max(1) as u64;
        let size = (function.inst_bound() + function.register_bound()) as u64;
        Self(share.min(FUNCTION_ALLOWANCE).saturating_sub(size))
    }

    /// Whether a variable's `accesses` may be replaced by accesses to so many `parts` in all.
    pub fn grant(&mut self, accesses: usize, parts: u64) -> bool {
        let fits = parts <= self.0.max(PARTS_PER_ACCESS * accesses as u64);
        if fits {
            self.0 = self.0.saturating_sub(parts);
        }
        fits
    }

    /// Whether the function may have so many more instructions.
    pub fn take(&mut self, instructions: u64) -> bool {
        self.grant(0, instructions)
    }
}
