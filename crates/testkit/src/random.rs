//! Seeded choices. The generator is fixed here, so that a seed names the same program everywhere.

use phiweb_ir::{Constant, Type, eval};

/// SplitMix64.
pub(crate) struct Random(pub(crate) u64);

impl Random {
    pub(crate) fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// Zero if `bound` is.
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound.max(1) as u64) as usize
    }

    /// Both ends included.
    pub(crate) fn between(&mut self, least: usize, most: usize) -> usize {
        least + self.below(most + 1 - least)
    }

    pub(crate) fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub(crate) fn pick<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        items.get(self.below(items.len())).copied()
    }

    pub(crate) fn one_of<T: Copy, const N: usize>(&mut self, items: [T; N]) -> T {
        items[self.below(N)]
    }

    /// Favours the last few items.
    pub(crate) fn recent<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        let window = if self.percent(55) { 2 } else { items.len() };
        self.pick(&items[items.len().saturating_sub(window)..])
    }

    pub(crate) fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in 1..items.len() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// Favours the numbers at which identities hold and arithmetic goes wrong.
    pub(crate) fn constant(&mut self, ty: Type) -> Constant {
        if self.percent(35) {
            return Constant::splat(ty, self.lane(ty));
        }
        Constant::new(ty, std::iter::repeat_with(|| self.lane(ty)))
    }

    fn lane(&mut self, ty: Type) -> u64 {
        let small = self.below(25) as i64 - 8;
        if ty.is_float() {
            let number = match self.below(20) {
                0..7 => self.one_of([0.0, -0.0, 1.0, 1.0, -1.0, 2.0, 0.5]),
                7 => self.one_of([f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 1e-40, 3e38, 0.1]),
                8 => return self.bits(),
                _ => small as f64 / self.one_of([1.0, 1.0, 4.0]),
            };
            return eval::from_f64(ty.lane_type(), number).unwrap_or(0);
        }
        let sign = 1 << (ty.bits() - 1);
        match self.below(20) {
            0..6 => self.one_of([0, 1, 1, 2, u64::MAX]),
            6 => self.one_of([sign, sign - 1, sign | 1]),
            7 | 8 => (1 << self.below(ty.bits() as usize)) - self.one_of([0, 0, 1]),
            9 | 10 => self.bits(),
            _ => small as u64,
        }
    }
}
