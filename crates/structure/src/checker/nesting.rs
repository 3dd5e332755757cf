//! Reads a plan as a target would: matches the constructs, and resolves each jump to a position.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::{CheckError, Fault};
use crate::{Condition, Label, Step, Style};

/// A plan with its jumps resolved. A position is an index into its steps.
pub(super) struct Nesting {
    /// By position: where control goes on, which for an `If` is when its condition fails.
    /// `None` where control must not arrive from the step before.
    pub next: Vec<Option<usize>>,
    /// By a switch's position and a case: where the body starts.
    pub cases: BTreeMap<(usize, usize), usize>,
}

/// An open construct.
#[derive(Clone, Copy)]
struct Frame {
    start: usize,
    /// Its `Else` or its `Continuing`.
    middle: Option<usize>,
    /// The innermost construct that `break` leaves, and the innermost loop.
    breakable: Option<Label>,
    in_loop: Option<Label>,
    is_continuing: bool,
}

/// A labelled construct, once it is closed: where `Break` and `Continue` lead.
#[derive(Clone, Copy)]
enum Named {
    Open { is_loop: bool },
    Closed { after: usize, again: usize },
}

struct Reader<'a> {
    steps: &'a [Step],
    style: Style,
    frames: Vec<Frame>,
    labels: BTreeMap<Label, Named>,
    nesting: Nesting,
}

impl Nesting {
    pub fn read(steps: &[Step], style: Style) -> Result<Self, CheckError> {
        let nesting = Self { next: (1..=steps.len()).map(Some).collect(), cases: BTreeMap::new() };
        let mut reader =
            Reader { steps, style, frames: Vec::new(), labels: BTreeMap::new(), nesting };
        for at in 0..steps.len() {
            reader.check_style(at).and_then(|()| reader.read(at)).map_err(|fault| fault.at(at))?;
        }
        if let Some(frame) = reader.frames.last() {
            return Err(Fault::BadNesting.at(frame.start));
        }
        for (step, next) in steps.iter().zip(&mut reader.nesting.next) {
            if let Step::Break(label) | Step::Continue(label) = step
                && let Named::Closed { after, again } = reader.labels[label]
            {
                *next = Some(if matches!(step, Step::Break(_)) { after } else { again });
            }
        }
        Ok(reader.nesting)
    }
}

fn require(holds: bool, fault: Fault) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(fault) }
}

impl Reader<'_> {
    fn check_style(&self, at: usize) -> Result<(), Fault> {
        let (has_labels, frame) = (self.style == Style::Labelled, self.frames.last());
        let is_continuing = frame.is_some_and(|frame| frame.is_continuing);
        let is_allowed = match self.steps[at] {
            Step::Continuing => self.style == Style::InnermostWithContinuing,
            Step::Break(label) => has_labels || frame.and_then(|f| f.breakable) == Some(label),
            Step::Continue(label) => {
                has_labels || !is_continuing && frame.and_then(|f| f.in_loop) == Some(label)
            }
            Step::Code(_) if is_continuing => self.steps[at - 1] == Step::Continuing,
            Step::If(Condition::Takes(_)) => true,
            Step::Once(_) | Step::Loop(_) | Step::Switch(..) | Step::Exit(_) | Step::Else => {
                !is_continuing
            }
            Step::If(Condition::SelectorIs(_)) => !is_continuing,
            Step::If(_) => !is_continuing && !has_labels,
            Step::SetFlag(_) => !has_labels,
            _ => true,
        };
        require(is_allowed, Fault::NotInStyle)
    }

    fn read(&mut self, at: usize) -> Result<(), Fault> {
        let opening = self.frames.last().map(|frame| self.steps[frame.start]);
        match (self.steps[at], opening) {
            (Step::If(_), _) => self.open(at, None)?,
            (Step::Once(label) | Step::Loop(label), _) => self.open(at, Some(label))?,
            (Step::Switch(label, _), _) => {
                require(matches!(self.steps.get(at + 1), Some(Step::Case(_))), Fault::BadCases)?;
                self.open(at, Some(label))?;
            }
            (Step::Else, Some(Step::If(_))) | (Step::Continuing, Some(Step::Loop(_))) => {
                let frame = self.frames.last_mut().ok_or(Fault::BadNesting)?;
                frame.is_continuing |= self.steps[at] == Step::Continuing;
                require(frame.middle.replace(at).is_none(), Fault::BadNesting)?;
            }
            (Step::Case(case), Some(Step::Switch(..))) => {
                let switch = self.frames.last().ok_or(Fault::BadNesting)?.start;
                if !matches!(self.steps[at - 1], Step::Case(_)) {
                    self.nesting.next[at] = None;
                }
                require(
                    self.nesting.cases.insert((switch, case), at + 1).is_none(),
                    Fault::BadCases,
                )?;
            }
            (Step::Else | Step::Continuing | Step::Case(_), _) => return Err(Fault::BadNesting),
            (Step::End, _) => self.close(at)?,
            (step @ (Step::Break(label) | Step::Continue(label)), _) => {
                let fits = matches!(self.labels.get(&label), Some(&Named::Open { is_loop })
                    if is_loop || matches!(step, Step::Break(_)));
                require(fits, Fault::BadLabel)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn open(&mut self, start: usize, label: Option<Label>) -> Result<(), Fault> {
        let (outer, is_loop) = (self.frames.last(), matches!(self.steps[start], Step::Loop(_)));
        self.frames.push(Frame {
            start,
            middle: None,
            breakable: label.or(outer.and_then(|outer| outer.breakable)),
            in_loop: label.filter(|_| is_loop).or(outer.and_then(|outer| outer.in_loop)),
            is_continuing: outer.is_some_and(|outer| outer.is_continuing),
        });
        let earlier = label.and_then(|label| self.labels.insert(label, Named::Open { is_loop }));
        require(earlier.is_none(), Fault::BadLabel)
    }

    fn close(&mut self, end: usize) -> Result<(), Fault> {
        let Frame { start, middle, .. } = self.frames.pop().ok_or(Fault::BadNesting)?;
        let next = &mut self.nesting.next;
        match self.steps[start] {
            Step::If(_) => {
                next[start] = Some(middle.unwrap_or(end) + 1);
                next[middle.unwrap_or(end)] = Some(end + 1);
            }
            Step::Loop(_) => next[end] = (self.style != Style::Labelled).then_some(start),
            Step::Switch(..) => next[end] = None,
            _ => {}
        }
        if let Step::Once(label) | Step::Loop(label) | Step::Switch(label, _) = self.steps[start] {
            let named = Named::Closed { after: end + 1, again: middle.unwrap_or(start) };
            self.labels.insert(label, named);
        }
        Ok(())
    }
}
