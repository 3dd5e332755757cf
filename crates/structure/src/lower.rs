//! Turns the draft into the plan: drops what is unused, and sets and tests the flag.

use alloc::vec::Vec;

use phiweb_core::tables::{IndexVec, refill};

use crate::crossings::Crossings;
use crate::layout::{Construct, Draft, Item, Kind, Way};
use crate::{Condition, Label, Plan, Step, Style};

#[derive(Clone, Copy, Debug, Default)]
struct State {
    label: Option<Label>,
    /// Whether control that breaks out of it meets a test of the flag before any code.
    is_tested: bool,
    /// How many of the constructs around it are tested.
    tested_outside: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Lowering {
    states: IndexVec<Construct, State>,
    /// The open loops, outermost first.
    loops: Vec<Construct>,
    /// For each open `If`: whether control reaches its end other than from the arm being written.
    ifs: Vec<bool>,
    /// By label: whether it must stay in the plan.
    is_needed: Vec<bool>,
}

impl Lowering {
    pub fn write(&mut self, draft: &Draft, crossings: &Crossings, style: Style, plan: &mut Plan) {
        refill(&mut self.states, draft.outlines.len(), State::default());
        self.is_needed.clear();
        plan.steps.clear();
        let steps = &mut plan.steps;
        let mut writer =
            Writer { tables: self, draft, crossings, style, steps, innermost: None, is_live: true };
        draft.items.iter().for_each(|&item| writer.item(item));
        debug_assert!(!writer.is_live, "control runs past the last step");
        plan.steps
            .retain(|step| !matches!(step, Step::Once(label) if !self.is_needed[label.index()]));
        plan.label_count = self.is_needed.len();
    }
}

struct Writer<'a> {
    tables: &'a mut Lowering,
    draft: &'a Draft,
    crossings: &'a Crossings,
    style: Style,
    steps: &'a mut Vec<Step>,
    innermost: Option<Construct>,
    /// Whether control can reach the end of the steps so far.
    is_live: bool,
}

impl Writer<'_> {
    fn item(&mut self, item: Item) {
        match item {
            Item::Step(step) => self.step(step),
            Item::Open(construct) | Item::Close(construct) | Item::Fall(Way::Break(construct))
                if !self.draft.outlines[construct].is_used => {}
            Item::Open(construct) => self.open(construct),
            Item::Close(construct) => self.close(construct),
            Item::Fall(way) => self.set_flag(way),
            Item::Jump(way) => {
                self.set_flag(way);
                self.jump(way);
            }
            Item::Forward(way) if self.is_live => self.jump(way),
            Item::Forward(_) => {}
        }
    }

    #[inline(always)]
    fn step(&mut self, step: Step) {
        let ifs = &mut self.tables.ifs;
        match step {
            Step::If(_) => ifs.push(true),
            Step::Else => {
                *ifs.last_mut().expect("an `If` is open") = self.is_live;
                self.is_live = true;
            }
            Step::End => {
                self.is_live |= ifs.pop().expect("an `If` is open");
                self.steps.pop_if(|last| *last == Step::Else);
            }
            Step::Case(_) | Step::Continuing => self.is_live = true,
            Step::Exit(_) | Step::Break(_) | Step::Continue(_) => self.is_live = false,
            _ => {}
        }
        self.steps.push(step);
    }

    fn open(&mut self, construct: Construct) {
        let level = &self.crossings.levels[construct];
        let parent = level.parent.get().map_or_else(State::default, |at| self.tables.states[at]);
        self.tables.states[construct] = State {
            label: None,
            is_tested: level.tests_break()
                || level.tests_continue()
                || level.shares_end && parent.is_tested,
            tested_outside: parent.tested_outside + u32::from(parent.is_tested),
        };
        self.innermost = Some(construct);
        if !level.is_guarded {
            self.write_opening(construct);
        }
    }

    fn write_opening(&mut self, construct: Construct) {
        let (kind, label) = (self.draft.outlines[construct].kind, self.tables.is_needed.len());
        let label = *self.tables.states[construct].label.insert(Label::new(label));
        self.tables.is_needed.push(kind != Kind::Once);
        self.tables.loops.extend((kind == Kind::Loop).then_some(construct));
        self.steps.push(match kind {
            Kind::Once => Step::Once(label),
            Kind::Loop => Step::Loop(label),
            Kind::Switch(subject) => Step::Switch(label, subject),
        });
    }

    fn close(&mut self, construct: Construct) {
        let level = &self.crossings.levels[construct];
        self.tables.loops.pop_if(|innermost| *innermost == construct);
        if self.tables.is_needed[self.label(construct).index()] {
            self.steps.push(Step::End);
        }
        if level.is_guarded {
            self.step(Step::End);
        }
        (self.innermost, self.is_live) = (level.parent.get(), level.is_reached);
        if level.continues_outer {
            let outer = *self.tables.loops.last().expect("there is a loop to continue");
            let test = level.tests_continue().then_some(Condition::FlagIs(level.flag() + 1));
            self.jump_if(test, Way::Continue(outer));
        }
        let Some(parent) = level.parent.get().filter(|_| level.is_crossed()) else { return };
        if !level.is_reached {
            self.jump(Way::Break(parent));
        } else if self.tables.states[parent].label.is_none() {
            self.step(Step::If(Condition::FlagAtLeast(level.flag())));
            self.write_opening(parent);
        } else if level.tests_break() {
            self.jump_if(Some(Condition::FlagBelow(level.flag())), Way::Break(parent));
        }
    }

    fn jump_if(&mut self, test: Option<Condition>, way: Way) {
        let Some(test) = test else { return self.jump(way) };
        self.step(Step::If(test));
        self.jump(way);
        self.step(Step::End);
    }

    /// Sets the flag, if a test lies on `way`.
    fn set_flag(&mut self, way: Way) {
        let last = self.crossings.last_left(way, &self.tables.loops);
        let (Some(first), Some(last)) = (self.innermost, last) else { return };
        let states = &self.tables.states;
        if states[first].is_tested || states[first].tested_outside > states[last].tested_outside {
            let continues = u32::from(matches!(way, Way::Continue(_)));
            self.steps.push(Step::SetFlag(self.crossings.levels[last].flag() + continues));
        }
    }

    /// Takes `way`, or without labels the first part of it.
    fn jump(&mut self, way: Way) {
        let has_labels = self.style == Style::Labelled;
        let left = match way {
            Way::Continue(to) if has_labels || self.tables.loops.last() == Some(&to) => {
                return self.step(Step::Continue(self.label(to)));
            }
            Way::Break(construct) if has_labels => construct,
            _ => self.innermost.expect("a jump is inside the construct that it names"),
        };
        let label = self.label(left);
        self.tables.is_needed[label.index()] = true;
        self.step(Step::Break(label));
    }

    fn label(&self, construct: Construct) -> Label {
        self.tables.states[construct].label.expect("the construct has been opened")
    }
}
