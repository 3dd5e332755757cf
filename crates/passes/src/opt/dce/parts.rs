//! Liveness of the parts of a value: the lanes of a vector, the members of a struct, and the like.
//!
//! ```text
//! %c = vec %rgb, %gloss      lanes xyz are live, so %gloss is not read
//! %d = fmul %c, %c           lane by lane, so xyz again
//! emit %d.xyz
//! ```
//!
//! Operations keep their width. A dead part is only cut off where it enters a value.

use crate::flow::prune::Undefs;
use crate::opt::const_fold::glsl_number;
use crate::opt::sweep::is_plain;
use phiweb_ir::numbers::glsl;
use phiweb_ir::{Form, Function, Globals, Inst, Op, Operand, Swizzle};
use smallvec::SmallVec;

/// A set of top-level parts, a bit for each. The last bit stands for all further parts too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Parts(u16);

impl Parts {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u16::MAX);
    const LAST: usize = u16::BITS as usize - 1;

    fn one(part: usize) -> Self {
        Self(1 << part.min(Self::LAST))
    }

    fn contains(self, part: usize) -> bool {
        self.0 & Self::one(part).0 != 0
    }

    fn without(self, part: usize) -> Self {
        if part < Self::LAST { Self(self.0 & !Self::one(part).0) } else { self }
    }

    /// The `count` lanes from `first` on, counted from there.
    fn lanes_from(self, first: usize, count: usize) -> Self {
        Self(self.0 >> first & ((1 << count) - 1))
    }

    /// Says whether `other` added anything.
    #[inline]
    pub fn add(&mut self, other: Self) -> bool {
        let old = self.0;
        self.0 |= other.0;
        self.0 != old
    }

    /// The lanes of a source that land in these lanes after `swizzle`.
    #[inline]
    pub fn before(self, swizzle: Swizzle) -> Self {
        if swizzle.is_whole() {
            return self;
        }
        let landing = swizzle.lanes().enumerate().map(|(at, lane)| (self.0 >> at & 1) << lane);
        Self(landing.fold(0, |bits, lane| bits | lane))
    }
}

/// Whether the operands of `inst` need give less if only `live` of its result is read.
#[inline]
pub(super) fn needs_less(function: &Function, globals: &Globals, inst: Inst, live: Parts) -> bool {
    let ty = function.result_type(inst);
    if live == Parts::ALL || ty.is_numeric() && (0..ty.lanes()).all(|lane| live.contains(lane)) {
        return false;
    }
    let keeps_parts_apart = match function.op(inst) {
        Op::Phi | Op::Mov | Op::Select | Op::Vec | Op::Insert => true,
        Op::Construct => globals.part_count(ty) == Some(function.operands(inst).len() as u64),
        Op::Carried => {
            ty.is_numeric() && glsl_number(function, globals, inst).is_some_and(is_lane_wise)
        }
        op => matches!(op.form(), Form::LaneWise(..)),
    };
    // What may trap, as a division does, could do so on an undefined lane.
    keeps_parts_apart
        && function.effects(inst).is_empty()
        && globals.allows_phi(ty)
        && is_plain(function, inst)
        && function.operands(inst).iter().all(|operand| operand.value().is_some())
}

fn is_lane_wise(number: u32) -> bool {
    matches!(
        number,
        glsl::ROUND..=glsl::INVERSE_SQRT
            | glsl::F_MIN..=glsl::FMA
            | glsl::LDEXP
            | glsl::FIND_I_LSB..=glsl::FIND_U_MSB
            | glsl::N_MIN..=glsl::N_CLAMP
    )
}

/// What an `extract` reads of its operand.
pub(super) fn extracted(function: &Function, extract: Inst) -> Parts {
    function.words(extract).first().map_or(Parts::ALL, |&part| Parts::one(part as usize))
}

/// What `inst`, which [needs less](needs_less), reads of each operand, after the swizzle.
pub(super) fn needs(
    function: &Function,
    inst: Inst,
    live: Parts,
) -> impl Iterator<Item = (Operand, Parts)> {
    let (op, ty) = (function.op(inst), function.result_type(inst));
    let all_if = move |part: usize| if live.contains(part) { Parts::ALL } else { Parts::NONE };
    let mut next_lane = 0;
    function.operands(inst).iter().enumerate().map(move |(position, &operand)| {
        let given = function.type_of(operand);
        let parts = match (op, function.words(inst)) {
            (Op::Vec, _) => {
                next_lane += given.lanes();
                live.lanes_from(next_lane - given.lanes(), given.lanes())
            }
            (Op::Construct, _) => all_if(position),
            (Op::Insert, &[part, ..]) if position == 1 => all_if(part as usize),
            (Op::Insert, &[part]) => live.without(part as usize),
            (Op::Insert, []) => Parts::ALL,
            _ if given == ty || ty.is_numeric() && given.lanes() == ty.lanes() => live,
            _ => Parts::ALL,
        };
        (operand, parts)
    })
}

/// Makes a `vec`, a `construct` or an `insert` stop reading what has been removed, and what it
/// would cost an instruction to put in a dead part. Says whether it changed.
pub(super) fn cut_off(
    function: &mut Function,
    undefs: &mut Undefs,
    inst: Inst,
    live: Parts,
) -> bool {
    let needs: SmallVec<[_; 4]> = needs(function, inst, live).collect();
    if let Some(source) = same_where_live(function, inst, &needs) {
        function.replace_with_copy(inst, source);
        return true;
    }
    let before = function.revision();
    for (position, &(operand, parts)) in needs.iter().enumerate() {
        let Some(definition) = operand.value().map(Inst::defining) else { continue };
        let is_free = function.block_of(definition).is_some()
            && (operand.swizzle().is_whole() || function.op(definition).is_leaf());
        if parts == Parts::NONE && !is_free {
            let undef = undefs.get(function, function.type_of(operand));
            function.set_operand(inst, position, undef);
        }
    }
    function.revision() != before
}

/// A value that already has each live part of `inst` in its place.
fn same_where_live(function: &Function, inst: Inst, needs: &[(Operand, Parts)]) -> Option<Operand> {
    match (function.op(inst), needs) {
        (Op::Insert, &[(whole, _), (_, Parts::NONE)]) => Some(whole),
        (Op::Vec, _) => {
            let lanes = needs.iter().flat_map(|&(operand, parts)| {
                let lanes = 0..function.type_of(operand).lanes();
                lanes.map(move |at| parts.contains(at).then(|| function.lane(operand, at)))
            });
            let mut live = lanes.enumerate().filter_map(|(at, lane)| Some((at, lane?))).peekable();
            let whole = live.peek()?.1.with_swizzle(Swizzle::WHOLE);
            (function.type_of(whole) == function.result_type(inst)
                && live.all(|(at, lane)| lane == function.lane(whole, at)))
            .then_some(whole)
        }
        _ => None,
    }
}
