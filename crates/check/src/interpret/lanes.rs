//! A scalar or vector whose lanes may each be undefined.

use phiweb_ir::{Constant, Kind, Swizzle, Type, eval};
use std::fmt;

#[derive(Clone, Copy, Debug)]
pub(super) struct Lanes {
    ty: Type,
    defined: [bool; 4],
    bits: [u64; 4],
}

impl Lanes {
    pub(super) fn undefined(ty: Type) -> Self {
        Self { ty, defined: [false; 4], bits: [0; 4] }
    }

    pub(super) fn from_fn(ty: Type, mut lane: impl FnMut(usize) -> Option<u64>) -> Self {
        let mut lanes = Self::undefined(ty);
        (0..ty.lanes()).for_each(|position| lanes.set(position, lane(position)));
        lanes
    }

    pub(super) fn ty(&self) -> Type {
        self.ty
    }

    pub(super) fn get(&self, position: usize) -> Option<u64> {
        self.defined[position].then_some(self.bits[position])
    }

    pub(super) fn set(&mut self, position: usize, lane: Option<u64>) {
        (self.defined[position], self.bits[position]) = (lane.is_some(), lane.unwrap_or(0));
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Option<u64>> + '_ {
        (0..self.ty.lanes()).map(|position| self.get(position))
    }

    pub(super) fn swizzled(&self, swizzle: Swizzle) -> Self {
        let ty = swizzle.count().map_or(self.ty, |count| self.ty.with_lanes(count));
        Self::from_fn(ty, |position| self.get(swizzle.lane(position)))
    }

    /// The constant, if every lane is defined.
    pub(super) fn constant(&self) -> Option<Constant> {
        self.iter().all(|lane| lane.is_some()).then(|| Constant::new(self.ty, self.bits))
    }

    /// The first lane as an index. SPIR-V reads indices as signed, so a negative one gives nothing.
    pub(super) fn index(&self) -> Option<u64> {
        u64::try_from(self.constant()?.signed(0)).ok()
    }

    pub(super) fn refines(&self, original: &Self) -> bool {
        self.ty == original.ty
            && self.iter().zip(original.iter()).all(|(new, old)| old.is_none() || new == old)
    }

    fn write_lane(&self, out: &mut fmt::Formatter<'_>, lane: Option<u64>) -> fmt::Result {
        let (Some(bits), ty) = (lane, self.ty.lane_type()) else { return out.write_str("undef") };
        match (ty.kind(), eval::to_f64(ty, bits).filter(|_| ty.is_float())) {
            (Some(Kind::Bool), _) => write!(out, "{}", bits != 0),
            (Some(Kind::Signed), _) => write!(out, "{}", Constant::splat(ty, bits).signed(0)),
            (_, Some(float)) if ty.bits() == 64 => write!(out, "{float:?}"),
            (_, Some(float)) => write!(out, "{:?}", float as f32),
            _ => write!(out, "{bits}"),
        }
    }
}

impl From<Constant> for Lanes {
    fn from(constant: Constant) -> Self {
        Self::from_fn(constant.ty(), |position| Some(constant.lanes()[position]))
    }
}

impl fmt::Display for Lanes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.ty.lanes() == 1 {
            return self.write_lane(out, self.get(0));
        }
        for (position, lane) in self.iter().enumerate() {
            out.write_str(if position == 0 { "(" } else { " " })?;
            self.write_lane(out, lane)?;
        }
        out.write_str(")")
    }
}
