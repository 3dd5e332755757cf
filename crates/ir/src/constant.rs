//! Numeric constants.

use crate::{Swizzle, Type};
use std::hash::{Hash, Hasher};

/// A scalar or vector constant. Each lane holds its bits, zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constant {
    ty: Type,
    lanes: [u64; 4],
}

impl Constant {
    /// A constant of the numeric type `ty`. Bits past the type's width and lanes past its last are
    /// dropped; missing lanes are zero.
    #[inline]
    pub fn new(ty: Type, lanes: impl IntoIterator<Item = u64>) -> Self {
        let width_mask = u64::MAX.checked_shr(64 - ty.bits()).unwrap_or(0);
        let mut constant = Self { ty, lanes: [0; 4] };
        for (lane, bits) in constant.lanes[..ty.lanes()].iter_mut().zip(lanes) {
            *lane = bits & width_mask;
        }
        constant
    }

    /// `bits` in every lane.
    #[inline]
    pub fn splat(ty: Type, bits: u64) -> Self {
        Self::new(ty, [bits; 4])
    }

    /// The type.
    #[inline]
    pub fn ty(&self) -> Type {
        self.ty
    }

    /// The bits of each lane.
    #[inline]
    pub fn lanes(&self) -> &[u64] {
        &self.lanes[..self.ty.lanes()]
    }

    /// One lane, sign-extended.
    #[inline]
    pub fn signed(&self, lane: usize) -> i64 {
        let unused = 64 - self.ty.bits().max(1);
        (self.lanes[lane] as i64) << unused >> unused
    }

    /// The lanes that `swizzle` picks.
    #[inline]
    pub fn swizzled(self, swizzle: Swizzle) -> Self {
        match swizzle.count() {
            Some(count) => {
                Self::new(self.ty.with_lanes(count), swizzle.lanes().map(|lane| self.lanes[lane]))
            }
            None => self,
        }
    }
}

/// Leaves out the lanes that the type lacks, which are zero.
impl Hash for Constant {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.ty.hash(state);
        self.lanes().iter().for_each(|lane| lane.hash(state));
    }
}

impl From<bool> for Constant {
    fn from(value: bool) -> Self {
        Self::splat(Type::BOOL, value.into())
    }
}

impl From<i32> for Constant {
    fn from(value: i32) -> Self {
        Self::splat(Type::I32, value as u64)
    }
}

impl From<u32> for Constant {
    fn from(value: u32) -> Self {
        Self::splat(Type::U32, value.into())
    }
}

impl From<f32> for Constant {
    fn from(value: f32) -> Self {
        Self::splat(Type::F32, value.to_bits().into())
    }
}
