//! Interference in webs with few contested nodes: each gets a bit, and a test is one instruction.

use alloc::vec::Vec;

use super::{Interference, Range};
use crate::tables::refill;

#[derive(Clone, Copy, Debug, Default)]
struct Mask {
    members: u64,
    enemies: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Masks {
    /// By node.
    initial: Vec<Mask>,
    /// By root.
    sets: Vec<Mask>,
}

impl Masks {
    /// Takes ranges sorted by start. Returns `false` if there are too many contested nodes.
    pub fn load(&mut self, count: usize, ranges: &[Range]) -> bool {
        let masks = &mut self.initial;
        refill(masks, count, Mask::default());
        let mut bits = 0..u64::BITS;
        for range in ranges {
            if masks[range.node as usize].members == 0 {
                let Some(bit) = bits.next() else { return false };
                masks[range.node as usize].members = 1 << bit;
            }
        }
        for (index, a) in ranges.iter().enumerate() {
            for b in ranges[index + 1..].iter().take_while(|b| b.start < a.end) {
                if a.content != b.content {
                    masks[a.node as usize].enemies |= masks[b.node as usize].members;
                    masks[b.node as usize].enemies |= masks[a.node as usize].members;
                }
            }
        }
        true
    }
}

impl Interference for Masks {
    const ATTEMPTS: usize = 48;
    const SMALLEST_GROUP: usize = 1;

    fn separate(&mut self, _: usize, _: &[Range]) {
        self.sets.clone_from(&self.initial);
    }

    #[inline]
    fn interfere(&mut self, a: u32, b: u32) -> bool {
        self.sets[a as usize].members & self.sets[b as usize].enemies != 0
    }

    #[inline]
    fn join(&mut self, a: u32, b: u32) -> [u32; 2] {
        let (child, root) = (self.sets[b as usize], &mut self.sets[a as usize]);
        root.members |= child.members;
        root.enemies |= child.enemies;
        [a, b]
    }
}
