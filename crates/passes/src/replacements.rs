//! Replacing many values in one sweep.

use phiweb_core::tables::IndexVec;
use phiweb_ir::{Function, Value};

/// Values to be replaced, each by one of its type that is not.
///
/// Any other value is replaced by itself: which ones change is as good as random, and a branch on
/// that would cost more than the store.
#[derive(Debug, Default)]
pub(crate) struct Replacements(IndexVec<Value, Value>);

impl Replacements {
    /// Starts on `function`, with nothing to replace.
    pub fn reset(&mut self, function: &Function) {
        self.0.clear();
        // A round length makes the end of this loop easier to predict.
        self.0.extend((0..function.inst_bound().next_multiple_of(64) as u32).map(Value::from_raw));
    }

    #[inline]
    pub fn set(&mut self, old: Value, new: Value) {
        self.0[old] = new;
    }

    #[inline]
    pub fn get(&self, old: Value) -> Value {
        self.0.get(old).copied().unwrap_or(old)
    }

    pub fn apply(&self, function: &mut Function) {
        function.map_all_uses(|old| self.get(old));
    }
}
