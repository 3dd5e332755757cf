//! Which lanes an operand reads and which a destination writes.

use std::fmt;

/// The lanes that an operand reads, in order. A scalar has lane 0 only, so `.xxx` spreads it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Swizzle {
    /// Two bits a lane, the first lowest.
    packed: u8,
    /// Zero for the whole source.
    count: u8,
}

impl Swizzle {
    /// No swizzle: the source as it is, whatever its type.
    pub const WHOLE: Self = Self { packed: 0, count: 0 };

    /// Reads `lanes` in order. No lanes means [`Swizzle::WHOLE`].
    ///
    /// # Panics
    /// If there are more than four lanes, or one is above 3.
    #[inline]
    pub fn new(lanes: impl IntoIterator<Item = usize>) -> Self {
        lanes.into_iter().fold(Self::WHOLE, |so_far, lane| {
            assert!(lane < 4 && so_far.count < 4, "a swizzle picks up to four of lanes 0 to 3");
            Self {
                packed: so_far.packed | (lane as u8) << (2 * so_far.count),
                count: so_far.count + 1,
            }
        })
    }

    /// Zero for [`Swizzle::WHOLE`].
    #[inline]
    pub(crate) fn to_bits(self) -> u16 {
        u16::from_le_bytes([self.packed, self.count])
    }

    #[inline]
    pub(crate) fn from_bits(bits: u16) -> Self {
        let [packed, count] = bits.to_le_bytes();
        Self { packed, count }
    }

    /// Whether this is [`Swizzle::WHOLE`].
    #[inline]
    pub fn is_whole(self) -> bool {
        self.count == 0
    }

    /// How many lanes are read, unless the swizzle is whole.
    #[inline]
    pub fn count(self) -> Option<usize> {
        (self.count != 0).then_some(self.count.into())
    }

    /// The source lane that lands at `position`.
    #[inline]
    pub fn lane(self, position: usize) -> usize {
        if self.is_whole() { position } else { usize::from(self.packed) >> (2 * position) & 3 }
    }

    /// The source lanes in order; none for a whole swizzle.
    #[inline]
    pub fn lanes(self) -> impl ExactSizeIterator<Item = usize> + Clone {
        (0..usize::from(self.count)).map(move |position| self.lane(position))
    }

    /// This swizzle, with `outer` applied to its result.
    #[inline]
    pub fn then(self, outer: Self) -> Self {
        if outer.is_whole() {
            return self;
        }
        if self.is_whole() {
            return outer;
        }
        let placed = |position: usize| (self.lane(outer.lane(position)) as u8) << (2 * position);
        Self::first(outer.count, placed(0) | placed(1) | placed(2) | placed(3))
    }

    /// The first `count` of four packed lanes.
    #[inline]
    fn first(count: u8, packed: u8) -> Self {
        Self { packed: packed & (0xff_u16 >> (8 - 2 * count)) as u8, count }
    }

    /// Whether a source of `lanes` lanes comes through unchanged.
    #[inline]
    pub fn is_identity(self, lanes: usize) -> bool {
        const XYZW: u8 = 0b11_10_01_00;
        self.is_whole() || usize::from(self.count) == lanes && self == Self::first(self.count, XYZW)
    }
}

/// A set of lanes to write.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mask(Swizzle);

impl Mask {
    /// The lanes whose bits are set, x lowest, unless `bits` is zero or above 15.
    pub fn from_bits(bits: u8) -> Option<Self> {
        (1..16)
            .contains(&bits)
            .then(|| Self(Swizzle::new((0..4).filter(|lane| bits >> lane & 1 == 1))))
    }

    /// The lanes in rising order.
    #[inline]
    pub fn lanes(self) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.0.lanes()
    }

    /// The swizzle that reads exactly these lanes.
    #[inline]
    pub fn swizzle(self) -> Swizzle {
        self.0
    }

    #[inline]
    pub(crate) fn from_rising(swizzle: Swizzle) -> Option<Self> {
        (!swizzle.is_whole()).then_some(Self(swizzle))
    }
}

/// As in the text format: `.xz`, or nothing for the whole source.
impl fmt::Display for Swizzle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_whole() {
            out.write_str(".")?;
        }
        self.lanes().try_for_each(|lane| out.write_str(&"xyzw"[lane..=lane]))
    }
}

impl fmt::Debug for Swizzle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Swizzle({self})")
    }
}

impl fmt::Debug for Mask {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Mask({})", self.0)
    }
}
