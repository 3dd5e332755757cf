//! Builds a vector from lanes of others, in as few instructions as it can.
//!
//! An operand's swizzle is written once, just after its source, where it dominates every use.

use super::body::Body;
use super::on_demand::Words;
use super::operands::{Nature, Written};
use crate::grammar::op;
use crate::numbers::UNDEFINED_LANE;
use phiweb_ir::{Constant, Operand, Swizzle, Type};
use smallvec::SmallVec;

/// A scalar or vector that is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vector {
    id: u32,
    home: u32,
    width: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Undefined,
    Constant(u64),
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

    /// The constant's bits. Any will do for a lane that is not constant.
    fn bits(self) -> u64 {
        if let Self::Constant(bits) = self { bits } else { 0 }
    }
}

/// The source that has all the defined lanes where they are wanted.
fn unchanged(lanes: &[Lane]) -> Option<Vector> {
    let source = lanes.iter().find_map(|lane| lane.source())?;
    let stays = |(at, &lane)| lane == Lane::Undefined || lane == Lane::Of(source, at);
    (source.width == lanes.len() && lanes.iter().enumerate().all(stays)).then_some(source)
}

/// Neighbouring lanes of one vector go together; any other lane is alone.
fn runs(lanes: &[Lane]) -> impl Iterator<Item = &[Lane]> {
    lanes.chunk_by(|a, b| a.source().is_some() && !a.is_scalar() && a.source() == b.source())
}

fn swizzle_of(run: &[Lane]) -> Swizzle {
    Swizzle::new(run.iter().map(|lane| if let Lane::Of(_, at) = *lane { at } else { 0 }))
}

/// What one shuffle would read, with none for a vector of the constants. No lane is a scalar.
fn shuffle_sources(lanes: &[Lane]) -> SmallVec<[Option<Vector>; 4]> {
    let mut sources = SmallVec::new();
    for lane in lanes.iter().filter(|&&lane| lane != Lane::Undefined) {
        if !sources.contains(&lane.source()) {
            sources.push(lane.source());
        }
    }
    sources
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

    /// A swizzle that every use of the source may share.
    pub fn swizzled(&mut self, source: Written, ty: Type, swizzle: Swizzle) -> Written {
        if swizzle.is_identity(ty.lanes()) {
            return source;
        }
        if let Some(&known) = self.scratch.swizzles.get(&(source.id, swizzle)) {
            return known;
        }
        let lanes = self.lanes(source, ty, swizzle);
        let ty = ty.with_lanes(lanes.len());
        if lanes[0].source().is_none() {
            return self.compose(ty, &lanes);
        }
        let home = (source.home as usize).max(self.prologue);
        let swizzled = self.at(home, |body| body.compose(ty, &lanes));
        self.scratch.swizzles.insert((source.id, swizzle), swizzled);
        swizzled
    }

    /// Lets operands share a move's result, if it dominates all that its source does.
    pub fn offer_swizzle(&mut self, lanes: &[Lane], result: Written) {
        if let Some(source) = lanes[0].source()
            && lanes.iter().all(|lane| lane.source() == Some(source))
            && source.home as usize >= self.block_start
        {
            self.scratch.swizzles.entry((source.id, swizzle_of(lanes))).or_insert(result);
        }
    }

    /// A value of type `ty` with these lanes, at the cursor.
    pub fn compose(&mut self, ty: Type, lanes: &[Lane]) -> Written {
        if lanes.iter().all(|&lane| lane == Lane::Undefined) {
            return Written::undefined(ty);
        }
        if lanes.iter().all(|lane| lane.source().is_none()) {
            return self.constant(Constant::new(ty, lanes.iter().map(|lane| lane.bits())));
        }
        if let Some(source) = unchanged(lanes) {
            return source.written();
        }
        if let [Lane::Of(source, at)] = *lanes {
            return self.emit(op::COMPOSITE_EXTRACT, ty, &[source.id, at as u32]);
        }
        // Either gather the pieces, or shuffle the vectors and then insert the scalars.
        let without = |is_left_out: fn(Lane) -> bool| -> Lanes {
            lanes
                .iter()
                .map(|&lane| if is_left_out(lane) { Lane::Undefined } else { lane })
                .collect()
        };
        let is_constant = |lane| matches!(lane, Lane::Constant(_));
        let inserts_constant = lanes.iter().filter(|&&lane| is_constant(lane)).count() == 1
            && unchanged(&without(is_constant)).is_some();
        let is_inserted = if inserts_constant { is_constant } else { Lane::is_scalar };
        let base = without(is_inserted);
        let sources = shuffle_sources(&base);
        let scalars = lanes.iter().filter(|&&lane| is_inserted(lane)).count();
        let is_base_free = unchanged(&base).is_some() || sources.iter().all(Option::is_none);
        let shuffle_cost = scalars + usize::from(!is_base_free);
        let gather_cost = 1 + runs(lanes).filter(|run| !self.is_at_hand(run)).count();
        let are_whole =
            runs(lanes).all(|run| run[0].source().is_none() || unchanged(run).is_some());
        let prefers_gather = are_whole && !lanes.contains(&Lane::Undefined);
        if sources.len() > 2 || gather_cost < shuffle_cost + usize::from(prefers_gather) {
            return self.gather(ty, lanes);
        }
        let mut vector =
            if is_base_free { self.compose(ty, &base) } else { self.shuffle(ty, &base, &sources) };
        for (at, &lane) in (0..).zip(lanes).filter(|&(_, &lane)| is_inserted(lane)) {
            let scalar = self.compose(ty.lane_type(), &[lane]);
            let operands = [self.id_of(scalar), self.id_of(vector), at];
            vector = self.emit(op::COMPOSITE_INSERT, ty, &operands);
        }
        vector
    }

    /// Whether a run needs no new instruction.
    fn is_at_hand(&self, run: &[Lane]) -> bool {
        run[0].source().is_none_or(|source| {
            unchanged(run).is_some()
                || self.scratch.swizzles.contains_key(&(source.id, swizzle_of(run)))
        })
    }

    fn gather(&mut self, ty: Type, lanes: &[Lane]) -> Written {
        let piece = |run: &[Lane]| {
            let piece = match run[0].source() {
                Some(source) => {
                    self.swizzled(source.written(), ty.with_lanes(source.width), swizzle_of(run))
                }
                None => self.compose(ty.lane_type(), run),
            };
            self.id_of(piece)
        };
        let pieces: Words = runs(lanes).map(piece).collect();
        self.emit(op::COMPOSITE_CONSTRUCT, ty, &pieces)
    }

    fn shuffle(&mut self, ty: Type, lanes: &[Lane], sources: &[Option<Vector>]) -> Written {
        let (first, last) = (sources[0], sources[sources.len() - 1]);
        let constants = Constant::new(ty, lanes.iter().map(|lane| lane.bits()));
        let id = |source: Option<Vector>| match source {
            Some(source) => source.id,
            None => self.writer.constant_id(constants),
        };
        let mut operands = Words::from_slice(&[first, last].map(id));
        let first_width = first.map_or(ty.lanes(), |first| first.width);
        operands.extend(lanes.iter().enumerate().map(|(position, &lane)| {
            let skipped = if lane.source() == first { 0 } else { first_width };
            match lane {
                Lane::Undefined => UNDEFINED_LANE,
                Lane::Constant(_) => (skipped + position) as u32,
                Lane::Of(_, at) => (skipped + at) as u32,
            }
        }));
        self.emit(op::VECTOR_SHUFFLE, ty, &operands)
    }
}
