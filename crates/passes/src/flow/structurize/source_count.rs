//! Keeps the new phis within memory. A thousand values that each pass a thousand junctions need a
//! million of them, and none can be left out.

use phiweb_ir::room::{self, NoRoom};

/// In the tables and then in the function, with its share of a phi that has only two.
const BYTES_PER_SOURCE: usize = 160;

#[derive(Default)]
pub(super) struct SourceCount {
    so_far: usize,
    /// How many there was room for.
    granted: usize,
}

impl SourceCount {
    #[inline]
    pub fn add(&mut self, sources: usize) -> Result<(), NoRoom> {
        self.so_far += sources;
        if self.so_far > self.granted {
            self.granted = self.so_far + self.so_far / 4;
            room::ask(self.granted.saturating_mul(BYTES_PER_SOURCE))?;
        }
        Ok(())
    }
}
