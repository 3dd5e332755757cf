//! Colours the sets in one sweep, in the order in which they are first written.
//!
//! At each time a colour is *busy*, *idle* or *free*. An idle colour is in a hole of some set's
//! life and is booked for later, and a free one has no bookings. A new set takes the idle colour
//! that it fits most tightly, or else a free one, and only then a new one.
//!
//! ```text
//! time    0  1  2  3  4  5  6  7  8
//! a       [-----)           [-----)     colour 0, which is idle from 2 to 6
//! b          [-----)                    colour 1, which is free from 3
//! c                [-----)              colour 0: it fits the hole
//! d                   [--------)        colour 1
//! ```
//!
//! For single SSA values this is optimal: of two that are live together, the earlier is live where
//! the later is defined, so any colour that is not busy there will do. Coalesced sets can need more
//! colours than are ever busy at once. That number is the lower bound that the plan reports.

use alloc::vec::Vec;

use hashbrown::HashMap;
use phiweb_core::tables::{Groups, IndexVec, List, Lists, Packed, refill};

use super::lives::{Lives, Time};
use super::{Set, Stretch};
use crate::{Class, Plan, Register};

/// Trying every idle colour for every set could be quadratic. So any function may take this many
/// steps, and this many more for each stretch. Past that, a set passes over most idle colours.
const BASE_BUDGET: usize = 1 << 18;
const BUDGET_PER_STRETCH: usize = 64;
/// The steps that a set may still take when the budget is spent.
const ALLOWANCE: usize = 16;

/// A register of the packed plan, before it gets its final number.
type Colour = Register;

phiweb_core::index_types! {
    /// A class that this function uses.
    struct Bank;
}

/// The colours of one class.
#[derive(Clone, Debug, Default)]
struct BankData {
    free: Vec<Colour>,
    /// Each with the time of its next booking.
    idle: Vec<(Time, Colour)>,
    busy: usize,
    most_busy: usize,
}

#[derive(Clone, Debug, Default)]
struct ColourData {
    bank: Bank,
    /// The stretches that have not begun, latest first. They do not overlap.
    bookings: Vec<Stretch<Time>>,
    /// Where it stands in its bank's `idle`, if it is there.
    idle_index: Option<u32>,
    /// The last set that was found to have an enemy of this colour.
    banned_for: Packed<Set>,
}

/// What happens at one time, in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Agenda {
    /// Colours whose stretch ends.
    ending: List,
    /// Idle colours whose next booking starts.
    resuming: List,
    /// Sets that are first written.
    starting: List,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Colouring {
    colour_of: IndexVec<Set, Colour>,
    /// Both keep the entries of earlier functions, for their memory. The counts say what is in use.
    colours: IndexVec<Colour, ColourData>,
    banks: IndexVec<Bank, BankData>,
    colour_count: usize,
    classes: IndexVec<Bank, Class>,
    bank_of: HashMap<Class, Bank>,
    agenda: IndexVec<Time, Agenda>,
    /// The entries of all the agenda's lists.
    entries: Lists<Register>,
    budget: usize,
    displaced: Vec<Stretch<Time>>,
}

impl Colouring {
    /// No set has this colour, and each has it until its turn comes.
    const PENDING: Colour = Colour::from_raw_unchecked(u32::MAX);

    pub fn run(&mut self, lives: &Lives, enemies: Option<&Groups<Set, Set>>, plan: &Plan) {
        self.reset(lives, plan);
        let mut unused = List::EMPTY;
        for set in (0..plan.registers().len()).rev().map(Set::from_usize_unchecked) {
            match lives.of(set).first() {
                Some(first) => self.entries.push(&mut self.agenda[first.start].starting, set),
                None => self.entries.push(&mut unused, set),
            }
        }
        for now in self.agenda.indices() {
            if self.agenda[now] == Agenda::default() {
                continue;
            }
            while let Some(colour) = self.entries.pop(&mut self.agenda[now].ending) {
                self.release(colour);
            }
            while let Some(colour) = self.entries.pop(&mut self.agenda[now].resuming) {
                self.resume(colour, now);
            }
            while let Some(set) = self.entries.pop(&mut self.agenda[now].starting) {
                let bank = self.prepare(set, enemies, plan);
                self.start(set, bank, lives.of(set));
            }
        }
        // Every colour is free by now, and a set that is never in use can have any.
        while let Some(set) = self.entries.pop(&mut unused) {
            let bank = self.prepare(set, enemies, plan);
            self.colour_of[set] = self.take_free(set, bank);
            self.banks[bank].free.push(self.colour_of[set]);
        }
    }

    pub fn colours(&self) -> &IndexVec<Set, Colour> {
        &self.colour_of
    }

    /// For each class, the most sets that are in use at one time.
    pub fn lower_bounds(&self) -> impl Iterator<Item = (Class, usize)> {
        self.classes.iter().zip(&self.banks).map(|(&class, bank)| (class, bank.most_busy.max(1)))
    }

    fn reset(&mut self, lives: &Lives, plan: &Plan) {
        refill(&mut self.colour_of, plan.registers().len(), Self::PENDING);
        refill(&mut self.agenda, lives.time_count(), Agenda::default());
        self.entries.clear();
        self.colour_count = 0;
        self.classes.drain(..).for_each(|class| _ = self.bank_of.remove(&class));
        self.budget = BASE_BUDGET + BUDGET_PER_STRETCH * lives.stretch_count();
    }

    /// Bans the colours of the enemies of `set`, and returns its bank.
    #[inline(always)]
    fn prepare(&mut self, set: Set, enemies: Option<&Groups<Set, Set>>, plan: &Plan) -> Bank {
        for &enemy in enemies.map_or(&[][..], |enemies| enemies.get(set)) {
            if self.colour_of[enemy] != Self::PENDING {
                self.colours[self.colour_of[enemy]].banned_for = set.into();
            }
        }
        let class = plan.class(set);
        // Most functions have few classes, and a search is then quicker than hashing.
        let known = match self.classes.len() {
            ..=8 => self.classes.position(|&known| known == class),
            _ => self.bank_of.get(&class).copied(),
        };
        known.unwrap_or_else(|| self.add_bank(class))
    }

    fn add_bank(&mut self, class: Class) -> Bank {
        let bank = self.classes.push(class);
        self.bank_of.insert(class, bank);
        if bank == self.banks.len() {
            self.banks.push(BankData::default());
        }
        let data = &mut self.banks[bank];
        debug_assert!(data.idle.is_empty() && data.busy == 0, "every stretch ends");
        data.free.clear();
        data.most_busy = 0;
        bank
    }

    /// Gives `set` a colour for its `life`, which starts now.
    #[inline]
    fn start(&mut self, set: Set, bank: Bank, life: &[Stretch<Time>]) {
        let colour = match self.best_idle(set, bank, life) {
            Some(colour) => {
                self.leave_idle(colour);
                colour
            }
            None => self.take_free(set, bank),
        };
        self.colour_of[set] = colour;
        self.occupy(colour, life[0].end);
        if life.len() > 1 {
            self.book(colour, &life[1..]);
        }
    }

    /// Of the idle colours that have room for `life`, the one that is needed soonest.
    #[inline]
    fn best_idle(&mut self, set: Set, bank: Bank, life: &[Stretch<Time>]) -> Option<Colour> {
        let idle = &self.banks[bank].idle;
        let (first_end, last_end) = (life[0].end, life[life.len() - 1].end);
        let within_reach = &idle[idle.len().saturating_sub(self.budget + ALLOWANCE)..];
        self.budget = self.budget.saturating_sub(within_reach.len());
        let mut best: Option<(Time, Colour)> = None;
        for &(needed_at, colour) in within_reach {
            if needed_at >= first_end && best.is_none_or(|best| needed_at < best.0) {
                let data = &self.colours[colour];
                if data.banned_for != set.into()
                    && (needed_at >= last_end || has_room(&data.bookings, life, &mut self.budget))
                {
                    best = Some((needed_at, colour));
                }
            }
        }
        best.map(|(_, colour)| colour)
    }

    /// A colour with no bookings, which is new if need be.
    #[inline]
    fn take_free(&mut self, set: Set, bank: Bank) -> Colour {
        let free = &mut self.banks[bank].free;
        match free.iter().rposition(|&colour| self.colours[colour].banned_for != set.into()) {
            Some(index) => free.swap_remove(index),
            None => self.add_colour(bank),
        }
    }

    fn add_colour(&mut self, bank: Bank) -> Colour {
        let colour = Colour::new(self.colour_count);
        self.colour_count += 1;
        if colour == self.colours.len() {
            self.colours.push(ColourData::default());
        }
        let data = &mut self.colours[colour];
        debug_assert!(data.bookings.is_empty() && data.idle_index.is_none());
        (data.bank, data.banned_for) = (bank, Packed::NONE);
        colour
    }

    /// Merges `stretches`, which are in order, into the colour's bookings.
    fn book(&mut self, colour: Colour, stretches: &[Stretch<Time>]) {
        let bookings = &mut self.colours[colour].bookings;
        self.displaced.clear();
        let last = stretches[stretches.len() - 1];
        while let Some(earlier) = bookings.pop_if(|booking| booking.start < last.start) {
            self.displaced.push(earlier);
        }
        for &stretch in stretches.iter().rev() {
            while let Some(later) = self.displaced.pop_if(|booking| booking.start > stretch.start) {
                debug_assert!(stretch.end <= later.start);
                bookings.push(later);
            }
            bookings.push(stretch);
        }
        bookings.extend(self.displaced.iter().rev());
    }

    #[inline]
    fn occupy(&mut self, colour: Colour, until: Time) {
        let bank = &mut self.banks[self.colours[colour].bank];
        bank.busy += 1;
        bank.most_busy = bank.most_busy.max(bank.busy);
        self.entries.push(&mut self.agenda[until].ending, colour);
    }

    #[inline]
    fn release(&mut self, colour: Colour) {
        let data = &mut self.colours[colour];
        let bank = &mut self.banks[data.bank];
        bank.busy -= 1;
        let Some(next) = data.bookings.last() else { return bank.free.push(colour) };
        data.idle_index = Some(bank.idle.len() as u32);
        bank.idle.push((next.start, colour));
        self.entries.push(&mut self.agenda[next.start].resuming, colour);
    }

    /// Starts the colour's next booking. A colour that was lent out in between is on the agenda
    /// once for each time that it became idle, and only the first of those counts.
    #[inline]
    fn resume(&mut self, colour: Colour, now: Time) {
        if let Some(booking) = self.colours[colour].bookings.pop_if(|next| next.start == now) {
            self.leave_idle(colour);
            self.occupy(colour, booking.end);
        }
    }

    #[inline]
    fn leave_idle(&mut self, colour: Colour) {
        let data = &mut self.colours[colour];
        let index = data.idle_index.take().expect("bookings do not overlap");
        let idle = &mut self.banks[data.bank].idle;
        idle.swap_remove(index as usize);
        if let Some(&(_, moved)) = idle.get(index as usize) {
            self.colours[moved].idle_index = Some(index);
        }
    }
}

/// Whether no stretch of `life` overlaps one of `bookings`, which are latest first. Says no if it
/// would take more steps than are left. Booking `life` takes no more steps than this does.
fn has_room(bookings: &[Stretch<Time>], life: &[Stretch<Time>], budget: &mut usize) -> bool {
    let (mut bookings, mut life) = (bookings, life);
    let mut steps = *budget + ALLOWANCE;
    let has_room = loop {
        let ([later @ .., booking], [stretch, rest @ ..]) = (bookings, life) else { break true };
        if steps == 0 {
            break false;
        } else if booking.end <= stretch.start {
            bookings = later;
        } else if stretch.end <= booking.start {
            life = rest;
        } else {
            break false;
        }
        steps -= 1;
    };
    *budget = steps.saturating_sub(ALLOWANCE);
    has_room
}
