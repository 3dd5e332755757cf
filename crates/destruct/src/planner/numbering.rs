//! Gives the registers their final numbers: those of pinned parameters first, and in a packed plan
//! the others by how often they are named, since small numbers are shorter in many encodings.

use alloc::vec::Vec;
use core::cmp::Reverse;

use phiweb_core::Value;
use phiweb_core::tables::{IndexVec, indices, refill};

use super::scan::Code;
use crate::{Plan, Register, Source};

#[derive(Clone, Debug, Default)]
pub(super) struct Numbering {
    /// What sorts each colour: its place among the pinned ones, if any, and then its uses.
    ranks: IndexVec<Register, (u32, Reverse<u32>)>,
    /// The colours, by their final numbers.
    order: Vec<Register>,
    numbers: IndexVec<Register, Register>,
    /// The final number of each register of the plan.
    renamed: IndexVec<Register, Register>,
}

impl Numbering {
    /// Renames the registers of `plan`, and returns what became of each. Those with one of `colours`
    /// become one. With no `colours`, they stay apart and in their order.
    pub fn rename(
        &mut self,
        colours: Option<&IndexVec<Register, Register>>,
        pinned: &[Value],
        code: &Code,
        plan: &mut Plan,
    ) -> &IndexVec<Register, Register> {
        self.renamed.clear();
        match colours {
            Some(colours) => self.renamed.extend(colours.iter().copied()),
            None => self.renamed.extend(plan.registers()),
        }
        let count = self.renamed.iter().max().map_or(0, |last| last.index() + 1);
        refill(&mut self.ranks, count, (u32::MAX, Reverse(0)));
        for (place, &parameter) in (0..).zip(pinned) {
            let register = plan.register(parameter).expect("a pinned parameter has a register");
            self.ranks[self.renamed[register]].0 = place;
        }
        if colours.is_some() {
            self.count_uses(code, plan);
        }

        self.order.clear();
        self.order.extend(indices::<Register>(count));
        self.order.sort_unstable_by_key(|&colour| (self.ranks[colour], colour));
        refill(&mut self.numbers, count, Register::new(0));
        for (number, &colour) in indices(count).zip(&self.order) {
            self.numbers[colour] = number;
        }
        self.renamed.iter_mut().for_each(|colour| *colour = self.numbers[*colour]);
        plan.rename(&self.renamed, count);
        &self.renamed
    }

    /// Counts the reads and writes of each colour, as they are once the plan is applied.
    fn count_uses(&mut self, code: &Code, plan: &Plan) {
        let colour = |value: Value| plan.register(value).map(|register| self.renamed[register]);
        for value in indices(code.value_bound()) {
            if let Some(colour) = colour(value) {
                self.ranks[colour].1.0 += code.mentions(value);
            }
        }
        for &(destination, source) in &code.copies {
            if let Some(shared) = colour(destination).filter(|&it| colour(source) == Some(it)) {
                self.ranks[shared].1.0 -= 2;
            }
        }
        for step in plan.sequences().flat_map(|(_, moves)| moves) {
            self.ranks[self.renamed[step.destination]].1.0 += 1;
            if let Source::Location(source) = step.source {
                self.ranks[self.renamed[source]].1.0 += 1;
            }
        }
    }
}
