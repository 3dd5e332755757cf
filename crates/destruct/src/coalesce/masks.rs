//! Interference in webs with at most 64 contested members: each gets a bit, and a test is one `and`.

use phiweb_core::tables::{IndexVec, refill};

use super::Interference;
use crate::ids::Member;
use crate::range::LiveRange;

#[derive(Clone, Copy, Debug, Default)]
struct Mask {
    /// The bits of the set's contested members.
    members: u64,
    /// The bits of all that interfere with one of those.
    enemies: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Masks {
    /// Of each member alone.
    initial: IndexVec<Member, Mask>,
    /// Of each set, by its root.
    sets: IndexVec<Member, Mask>,
}

impl Masks {
    /// Takes ranges in the order of their starts. Returns `false` if they have too many owners.
    pub fn load(&mut self, count: usize, ranges: &[LiveRange<Member>]) -> bool {
        let masks = &mut self.initial;
        refill(masks, count, Mask::default());
        let mut bits = 0..u64::BITS;
        for range in ranges {
            if masks[range.owner].members == 0 {
                let Some(bit) = bits.next() else { return false };
                masks[range.owner].members = 1 << bit;
            }
        }
        for (index, a) in ranges.iter().enumerate() {
            for b in ranges[index + 1..].iter().take_while(|b| b.start < a.end) {
                if a.content != b.content {
                    masks[a.owner].enemies |= masks[b.owner].members;
                    masks[b.owner].enemies |= masks[a.owner].members;
                }
            }
        }
        true
    }
}

impl Interference for Masks {
    const ATTEMPTS: usize = 48;
    const SMALLEST_GROUP: usize = 1;

    fn separate(&mut self, _: usize, _: &[LiveRange<Member>]) {
        self.sets.raw.clone_from(&self.initial.raw);
    }

    #[inline]
    fn interfere(&mut self, a: Member, b: Member) -> bool {
        self.sets[a].members & self.sets[b].enemies != 0
    }

    #[inline]
    fn join(&mut self, a: Member, b: Member) -> [Member; 2] {
        let (child, root) = (self.sets[b], &mut self.sets[a]);
        root.members |= child.members;
        root.enemies |= child.enemies;
        [a, b]
    }
}
