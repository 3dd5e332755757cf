//! Packing: lets sets that have nothing to do with each other share a register.
//!
//! It starts from a finished plan in which each coalesced set, each other value and each temporary
//! has a register of its own. In this module those are called *sets*, and the registers that they
//! end up in *colours*. Packing renames the one to the other, and never adds a move.
//!
//! | Step | What it does |
//! |---|---|
//! | [`initial`] | Drops moves of the constant that registers hold from the start |
//! | [`lives`] | Finds when each set is in use, with the moves taken one by one |
//! | [`colour`] | Gives each set a colour that is free at those times |
//! | [`Numbering`](super::numbering::Numbering) | Numbers the colours by how often they are used |
//!
//! There is no need to prefer the colour of a move's other end. The coalescer has left the move
//! because its two sets interfere, so they cannot have the same one.

mod colour;
mod initial;
mod lives;

use alloc::vec::Vec;

use phiweb_core::tables::{Groups, IndexVec};

use super::scan::Code;
use crate::ids::Point;
use crate::range::LiveRange;
use crate::{Constraints, Plan, Register};

/// A register of the plan before it is packed.
type Set = Register;

#[derive(Clone, Debug, Default)]
pub(super) struct Packer {
    initial: initial::InitialConstants,
    lives: lives::Lives,
    /// The sets that each must never share with.
    enemies: Groups<Set, Set>,
    colouring: colour::Colouring,
}

impl Packer {
    /// Gives each set a colour, and `plan` its lower bounds. `ranges` are sorted by set and start.
    pub fn pack(
        &mut self,
        code: &Code,
        constraints: &dyn Constraints,
        ranges: &mut Vec<LiveRange<Set>>,
        plan: &mut Plan,
    ) -> &IndexVec<Set, Register> {
        debug_assert!(ranges.is_sorted_by_key(|range| (range.owner, range.start)));
        self.initial.drop_moves(code, constraints, ranges, plan);
        self.lives.compute(code, ranges, plan);

        self.enemies.clear();
        constraints.never_share(&mut |a, b| {
            if let (Some(a), Some(b)) = (plan.register(a), plan.register(b)) {
                self.enemies.extend([(a, b), (b, a)]);
            }
        });
        let has_enemies = !self.enemies.items().is_empty();
        if has_enemies {
            self.enemies.sort(plan.registers().len());
        }

        self.colouring.run(&self.lives, has_enemies.then_some(&self.enemies), plan);
        plan.mark_packed(self.colouring.lower_bounds());
        self.colouring.colours()
    }
}

/// The half-open interval `start..end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Stretch<At> {
    start: At,
    end: At,
}

/// The stretches that `ranges` cover, in order and with gaps between them. `ranges` are in the order
/// of their starts.
#[inline]
fn joined<At: Copy + Ord>(
    mut ranges: impl Iterator<Item = Stretch<At>>,
) -> impl Iterator<Item = Stretch<At>> {
    let mut next = ranges.next();
    core::iter::from_fn(move || {
        let mut stretch = next?;
        loop {
            next = ranges.next();
            match next {
                Some(range) if range.start <= stretch.end => {
                    stretch.end = stretch.end.max(range.end)
                }
                _ => return Some(stretch),
            }
        }
    })
}

impl LiveRange<Set> {
    #[inline]
    fn stretch(&self) -> Stretch<Point> {
        Stretch { start: self.start, end: self.end }
    }
}
