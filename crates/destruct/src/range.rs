//! Live ranges.

use crate::ids::{Content, Point};

/// From `start` up to `end`, `owner` holds `content`.
///
/// The content is written at `start` and last read at `end`, which is not part of the range: a step
/// reads before it writes, so its result may take the register of an operand that dies there.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LiveRange<Owner> {
    pub start: Point,
    pub end: Point,
    pub owner: Owner,
    pub content: Content,
}

impl<Owner> LiveRange<Owner> {
    /// The same range, under another name for its owner.
    #[inline]
    pub fn owned_by<Other>(self, owner: Other) -> LiveRange<Other> {
        LiveRange { start: self.start, end: self.end, owner, content: self.content }
    }
}
