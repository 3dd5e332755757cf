//! A chained hash table of instructions. It never has to grow, as a sweep adds only so many for each
//! that the function had.

use phiweb_ir::Inst;

pub(super) struct Seen {
    pub inst: Inst,
    pub hash: u32,
    pub stretch: u32,
    /// The position of the one before it in its bucket. Past the end if there is none.
    next: u32,
}

pub(super) struct Table {
    /// The position of each bucket's latest entry. Their number is a power of two.
    buckets: Vec<u32>,
    pub entries: Vec<Seen>,
}

impl Table {
    pub fn new(insts: usize) -> Self {
        Self {
            buckets: vec![u32::MAX; insts.next_power_of_two()],
            entries: Vec::with_capacity(insts / 2),
        }
    }

    #[inline(always)]
    fn bucket(&self, hash: u32) -> usize {
        hash as usize & (self.buckets.len() - 1)
    }

    #[inline(always)]
    pub fn find(&self, hash: u32, is_wanted: impl Fn(&Seen) -> bool) -> Option<usize> {
        let mut position = self.buckets[self.bucket(hash)] as usize;
        while !is_wanted(self.entries.get(position)?) {
            position = self.entries[position].next as usize;
        }
        Some(position)
    }

    #[inline(always)]
    pub fn push(&mut self, hash: u32, inst: Inst, stretch: u32) {
        let bucket = self.bucket(hash);
        let next = std::mem::replace(&mut self.buckets[bucket], self.entries.len() as u32);
        self.entries.push(Seen { inst, hash, stretch, next });
    }
}
