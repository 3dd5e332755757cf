//! Builds a vector from lanes of others, in as few instructions as it can.
//!
//! The IR's moves and swizzles say only where each lane comes from. SPIR-V has two ways to get there:
//!
//! | Way | Instructions | `(a.w, a.z, b.x, s)` |
//! |---|---|---|
//! | Gather | One for each piece that is not at hand, then `OpCompositeConstruct` | shuffle `a.wz`, extract `b.x`, construct |
//! | Patch | An `OpVectorShuffle` of at most two vectors, then an `OpCompositeInsert` for each scalar | shuffle `a` with `b`, insert `s` |
//!
//! [`Body::compose`] counts both and writes the shorter.

use super::body::Body;
use super::on_demand::Words;
use super::operands::{Nature, Written};
use crate::grammar::op;
use crate::numbers::UNDEFINED_LANE;
use phiweb_ir::{Constant, Operand, Swizzle, Type};
use smallvec::SmallVec;

/// A scalar or vector that has been written, and is not a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vector {
    id: u32,
    home: u32,
    width: usize,
}

/// Where one lane of the result comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Undefined,
    Constant(u64),
    /// The lane with this number.
    Of(Vector, usize),
}

pub type Lanes = SmallVec<[Lane; 4]>;

impl Vector {
    fn written(self) -> Written {
        Written::computed(self.id, self.home as usize)
    }
}

impl Lane {
    fn source(self) -> Option<Vector> {
        if let Self::Of(source, _) = self { Some(source) } else { None }
    }

    fn is_scalar(self) -> bool {
        self.source().is_some_and(|source| source.width == 1)
    }

    fn is_constant(self) -> bool {
        matches!(self, Self::Constant(_))
    }
}

/// The constant lanes where they stand, and zero in the others.
fn constants_of(ty: Type, lanes: &[Lane]) -> Constant {
    Constant::new(
        ty,
        lanes.iter().map(|&lane| if let Lane::Constant(bits) = lane { bits } else { 0 }),
    )
}

/// The source and swizzle that give these lanes, if all come from one source.
pub fn as_swizzle(lanes: &[Lane]) -> Option<(Written, Swizzle)> {
    let source = lanes[0].source()?;
    let number = |&lane: &Lane| match lane {
        Lane::Of(vector, number) if vector == source => Some(number),
        _ => None,
    };
    let numbers: SmallVec<[usize; 4]> = lanes.iter().map(number).collect::<Option<_>>()?;
    Some((source.written(), Swizzle::new(numbers)))
}

/// The source that already has each defined lane where it is wanted.
fn as_whole_source(lanes: &[Lane]) -> Option<Vector> {
    let source = lanes.iter().find_map(|lane| lane.source())?;
    let stays = |(at, &lane)| lane == Lane::Undefined || lane == Lane::Of(source, at);
    (source.width == lanes.len() && lanes.iter().enumerate().all(stays)).then_some(source)
}

/// Whether the lanes are a constant, undefined, or a source as it is.
fn needs_no_instruction(lanes: &[Lane]) -> bool {
    lanes.iter().all(|lane| lane.source().is_none()) || as_whole_source(lanes).is_some()
}

/// The operands of a gather: neighbouring lanes of one vector go together, and any other is alone.
fn pieces(lanes: &[Lane]) -> impl Iterator<Item = &[Lane]> {
    lanes.chunk_by(|a, b| a.source().is_some() && !a.is_scalar() && a.source() == b.source())
}

/// A base vector, and the lanes to insert in it.
struct Patch {
    /// Undefined where a lane is inserted.
    base: Lanes,
    /// Each with its position.
    inserted: SmallVec<[(u32, Lane); 4]>,
}

impl Patch {
    /// Scalars are inserted, as a shuffle cannot read them. So is a constant that is the only change
    /// to a source, since a shuffle would need a whole constant vector for it.
    fn of(lanes: &[Lane]) -> Self {
        let of_constants = Self::inserting(lanes, Lane::is_constant);
        if of_constants.inserted.len() == 1 && as_whole_source(&of_constants.base).is_some() {
            return of_constants;
        }
        Self::inserting(lanes, Lane::is_scalar)
    }

    fn inserting(lanes: &[Lane], is_inserted: fn(Lane) -> bool) -> Self {
        let mut patch = Self { base: lanes.into(), inserted: SmallVec::new() };
        for (position, lane) in (0..).zip(&mut patch.base).filter(|(_, lane)| is_inserted(**lane)) {
            patch.inserted.push((position, std::mem::replace(lane, Lane::Undefined)));
        }
        patch
    }

    /// The vectors that the base reads. `None` stands for one that holds all its constant lanes.
    fn sources(&self) -> SmallVec<[Option<Vector>; 4]> {
        let mut sources = SmallVec::new();
        for lane in self.base.iter().filter(|&&lane| lane != Lane::Undefined) {
            if !sources.contains(&lane.source()) {
                sources.push(lane.source());
            }
        }
        sources
    }

    /// How many instructions it takes, if one shuffle can make the base.
    fn cost(&self) -> Option<usize> {
        let shuffles = usize::from(!needs_no_instruction(&self.base));
        (self.sources().len() <= 2).then_some(shuffles + self.inserted.len())
    }
}

impl Body<'_, '_> {
    /// The lanes that `swizzle` picks from a value of type `ty`.
    pub fn lanes(&self, source: Written, ty: Type, swizzle: Swizzle) -> Lanes {
        let vector = Vector { id: source.id, home: source.home, width: ty.lanes() };
        let picked = (0..swizzle.count().unwrap_or(ty.lanes())).map(|at| swizzle.lane(at));
        let lane = |at| match source.nature {
            Nature::Undefined(_) => Lane::Undefined,
            Nature::Constant(index) => {
                Lane::Constant(self.scratch.constants[index as usize].lanes()[at])
            }
            _ => Lane::Of(vector, at),
        };
        picked.map(lane).collect()
    }

    /// The lanes of all the operands. A register that several read is loaded once.
    pub fn joined_lanes(&mut self, operands: &[Operand]) -> Lanes {
        let mut sources = SmallVec::<[(Operand, Written); 4]>::new();
        let mut lanes = Lanes::new();
        for &operand in operands {
            let whole = operand.with_swizzle(Swizzle::WHOLE);
            let known = sources.iter().find(|(other, _)| *other == whole).map(|&(_, it)| it);
            let source = known.unwrap_or_else(|| self.source(operand));
            sources.push((whole, source));
            lanes.extend(self.lanes(source, self.source_type(operand), operand.swizzle()));
        }
        lanes
    }

    /// A value of type `ty` with these lanes, at the cursor.
    pub fn compose(&mut self, ty: Type, lanes: &[Lane]) -> Written {
        if lanes.iter().all(|&lane| lane == Lane::Undefined) {
            return Written::undefined(ty);
        }
        if lanes.iter().all(|lane| lane.source().is_none()) {
            return self.constant(constants_of(ty, lanes));
        }
        if let Some(source) = as_whole_source(lanes) {
            return source.written();
        }
        if let [Lane::Of(source, at)] = *lanes {
            return self.emit(op::COMPOSITE_EXTRACT, ty, &[source.id, at as u32]);
        }
        let patch = Patch::of(lanes);
        let gather_cost = 1 + pieces(lanes).filter(|piece| !self.is_at_hand(piece)).count();
        // A tie goes to what a compiler would have written: `vec4(a, b)` is a construct.
        let is_constructor =
            pieces(lanes).all(needs_no_instruction) && !lanes.contains(&Lane::Undefined);
        match patch.cost() {
            Some(cost) if cost < gather_cost || cost == gather_cost && !is_constructor => {
                self.write_patch(ty, &patch)
            }
            _ => self.write_gather(ty, lanes),
        }
    }

    fn is_at_hand(&self, piece: &[Lane]) -> bool {
        needs_no_instruction(piece)
            || as_swizzle(piece).is_some_and(|(source, swizzle)| self.has_swizzle(source, swizzle))
    }

    fn write_gather(&mut self, ty: Type, lanes: &[Lane]) -> Written {
        let write_piece = |piece: &[Lane]| {
            let written = match (piece[0].source(), as_swizzle(piece)) {
                (Some(Vector { width, .. }), Some((source, swizzle))) => {
                    self.swizzled(source, ty.with_lanes(width), swizzle)
                }
                _ => self.compose(ty.lane_type(), piece),
            };
            self.id_of(written)
        };
        let ids: Words = pieces(lanes).map(write_piece).collect();
        self.emit(op::COMPOSITE_CONSTRUCT, ty, &ids)
    }

    fn write_patch(&mut self, ty: Type, patch: &Patch) -> Written {
        let mut vector = match needs_no_instruction(&patch.base) {
            true => self.compose(ty, &patch.base),
            false => self.write_shuffle(ty, patch),
        };
        for &(position, lane) in &patch.inserted {
            let scalar = self.compose(ty.lane_type(), &[lane]);
            let operands = [self.id_of(scalar), self.id_of(vector), position];
            vector = self.emit(op::COMPOSITE_INSERT, ty, &operands);
        }
        vector
    }

    /// Writes a patch's base. A lone source is given twice.
    fn write_shuffle(&mut self, ty: Type, patch: &Patch) -> Written {
        let sources = patch.sources();
        let (first, second) = (sources[0], sources[sources.len() - 1]);
        let id = |source: Option<Vector>| match source {
            Some(source) => source.id,
            None => self.writer.constant_id(constants_of(ty, &patch.base)),
        };
        let mut operands = Words::from_slice(&[first, second].map(id));
        // A shuffle numbers the second vector's lanes after the first's.
        let first_width = first.map_or(ty.lanes(), |first| first.width);
        operands.extend(patch.base.iter().enumerate().map(|(position, &lane)| {
            let start = if lane.source() == first { 0 } else { first_width };
            match lane {
                Lane::Undefined => UNDEFINED_LANE,
                Lane::Constant(_) => (start + position) as u32,
                Lane::Of(_, at) => (start + at) as u32,
            }
        }));
        self.emit(op::VECTOR_SHUFFLE, ty, &operands)
    }
}
