//! Interference in webs with at most 64 contested bundles: each gets a bit, and a test is one `and`.

use alloc::vec::Vec;

use phiweb_core::tables::{IndexVec, refill};

use super::Interference;
use crate::ids::Bundle;
use crate::range::LiveRange;

#[derive(Clone, Copy, Debug, Default)]
struct Mask {
    /// The bits of the set's contested bundles.
    own: u64,
    /// The bits of all that interfere with one of those.
    enemies: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Masks {
    /// Of each bundle alone.
    initial: IndexVec<Bundle, Mask>,
    /// Of each set, by its root.
    sets: IndexVec<Bundle, Mask>,
    /// For each bit, the latest range of its bundle.
    latest: Vec<LiveRange<Bundle>>,
}

impl Masks {
    /// Takes ranges in the order of their starts. Returns `false` if they have too many owners.
    pub fn load(&mut self, count: usize, ranges: &[LiveRange<Bundle>]) -> bool {
        let masks = &mut self.initial;
        refill(masks, count, Mask::default());
        self.latest.clear();
        // The bits whose latest range is not known to have ended.
        let mut open = 0u64;
        for &range in ranges {
            let mut mask = masks[range.owner];
            if mask.own != 0 {
                self.latest[mask.own.ilog2() as usize] = range;
            } else if self.latest.len() < u64::BITS as usize {
                mask.own = 1 << self.latest.len();
                self.latest.push(range);
            } else {
                return false;
            }
            let mut undecided = open & !mask.enemies;
            while let Some(bit) = undecided.checked_ilog2() {
                undecided ^= 1 << bit;
                let other = self.latest[bit as usize];
                if other.end <= range.start {
                    open ^= 1 << bit;
                } else if other.content != range.content {
                    mask.enemies |= 1 << bit;
                    masks[other.owner].enemies |= mask.own;
                }
            }
            masks[range.owner] = mask;
            open |= mask.own;
        }
        true
    }
}

impl Interference for Masks {
    const ATTEMPTS: usize = 48;
    const SMALLEST_GROUP: usize = 1;

    fn separate(&mut self) {
        self.sets.raw.clone_from(&self.initial.raw);
    }

    #[inline]
    fn interfere(&mut self, a: Bundle, b: Bundle) -> bool {
        self.sets[a].own & self.sets[b].enemies != 0
    }

    #[inline]
    fn join(&mut self, a: Bundle, b: Bundle) -> [Bundle; 2] {
        let (child, root) = (self.sets[b], &mut self.sets[a]);
        root.own |= child.own;
        root.enemies |= child.enemies;
        [a, b]
    }
}
