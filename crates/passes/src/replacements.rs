//! Replacing many values in one sweep.

use phiweb_ir::{Function, Value};

const KEPT: u32 = u32::MAX;

/// Values to be replaced, each by one that is not.
#[derive(Debug, Default)]
pub(crate) struct Replacements(Vec<u32>);

impl Replacements {
    /// Starts on `function`, with nothing to replace.
    pub fn reset(&mut self, function: &Function) {
        self.0.clear();
        self.0.resize(function.inst_bound(), KEPT);
    }

    #[inline]
    pub fn set(&mut self, old: Value, new: Value) {
        self.0[old.index()] = new.raw();
    }

    pub fn apply(&self, function: &mut Function) {
        function.rewrite_all_uses(|old| {
            self.0
                .get(old.index())
                .filter(|&&new| new != KEPT)
                .map(|&new| Value::from_raw(new).into())
        });
    }
}
