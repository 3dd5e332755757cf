//! A slow, obvious interpreter of plans, and a printer. Neither shares anything with the checker.

use phiweb_structure::{Block, Condition, Edge, Graph, Hints, Label, Step, Style, Subject};

use crate::graphs::Lists;

pub const STYLES: [Style; 3] = [Style::Labelled, Style::Innermost, Style::InnermostWithContinuing];

pub fn graph(targets: &[&[usize]]) -> Lists {
    Lists { entry: 0, targets: targets.iter().map(|targets| targets.to_vec()).collect() }
}

/// Only the edges whose block and slot add up to a multiple of the number have moves. 0 means none.
pub struct MovesEvery(pub usize);

impl Hints for MovesEvery {
    fn has_moves(&self, edge: Edge) -> bool {
        (edge.from().index() + edge.slot() + 1).is_multiple_of(self.0)
    }
}

/// A run is cut off after this many blocks and moves.
const LONGEST_TRACE: usize = 60;

/// The slot that a block takes, after a trace of this length.
fn choose(graph: &Lists, block: Block, seed: u64, length: usize) -> Option<usize> {
    let mixed = (seed << 8 | length as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40;
    (mixed as usize).checked_rem(graph.successors(block).count())
}

/// The blocks and moves that a run of the graph passes.
pub fn trace_of_graph(graph: &Lists, hints: &impl Hints, seed: u64) -> Vec<Step> {
    let (mut trace, mut block) = (Vec::new(), graph.entry());
    while trace.len() < LONGEST_TRACE {
        trace.push(Step::Code(block));
        let Some(slot) = choose(graph, block, seed, trace.len()) else { break };
        let edge = Edge::new(block, slot);
        trace.extend(hints.has_moves(edge).then_some(Step::Edge(edge)));
        block = graph.successors(block).nth(slot).unwrap();
    }
    trace.truncate(LONGEST_TRACE);
    trace
}

/// The same for a plan. Without labels, a jump goes where the target's own would.
pub fn trace_of_plan(graph: &Lists, style: Style, steps: &[Step], seed: u64) -> Vec<Step> {
    let mut machine = Machine {
        graph,
        style,
        seed,
        trace: Vec::new(),
        slot: 0,
        flag: 0,
        selector: 0,
        fuel: 5000,
    };
    machine.run(steps);
    machine.trace
}

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    RanOff,
    Break(Label),
    Continue(Label),
    Stop,
}

struct Machine<'a> {
    graph: &'a Lists,
    style: Style,
    seed: u64,
    trace: Vec<Step>,
    slot: usize,
    flag: u32,
    selector: u32,
    fuel: u32,
}

fn opens(step: Step) -> bool {
    matches!(step, Step::Once(_) | Step::Loop(_) | Step::If(_) | Step::Switch(..))
}

/// What comes before and after the first `wanted` that is in no construct.
fn split(steps: &[Step], wanted: Step) -> (&[Step], &[Step]) {
    let mut depth = 0;
    for (at, &step) in steps.iter().enumerate() {
        if depth == 0 && step == wanted {
            return (&steps[..at], &steps[at + 1..]);
        }
        depth += i32::from(opens(step)) - i32::from(step == Step::End);
    }
    (steps, &[])
}

impl Machine<'_> {
    fn run(&mut self, mut steps: &[Step]) -> Outcome {
        while let Some(&step) = steps.split_off_first() {
            if self.trace.len() == LONGEST_TRACE {
                return Outcome::Stop;
            }
            match step {
                Step::Code(block) => {
                    self.trace.push(step);
                    self.slot = choose(self.graph, block, self.seed, self.trace.len()).unwrap_or(0);
                }
                Step::Edge(_) => self.trace.push(step),
                Step::Exit(_) => return Outcome::Stop,
                Step::Break(label) => return Outcome::Break(label),
                Step::Continue(label) => return Outcome::Continue(label),
                Step::SetFlag(value) => self.flag = value,
                Step::SetSelector(value) => self.selector = value,
                _ if opens(step) => {
                    let (inside, after) = split(steps, Step::End);
                    match self.construct(step, inside) {
                        Outcome::RanOff => steps = after,
                        other => return other,
                    }
                }
                _ => {}
            }
        }
        Outcome::RanOff
    }

    fn construct(&mut self, opening: Step, inside: &[Step]) -> Outcome {
        let has_labels = self.style == Style::Labelled;
        let (label, outcome) = match opening {
            Step::If(condition) => {
                let (then, otherwise) = split(inside, Step::Else);
                return self.run(if self.holds(condition) { then } else { otherwise });
            }
            Step::Switch(label, subject) => {
                let case =
                    if subject == Subject::Selector { self.selector as _ } else { self.slot };
                (label, self.run(split(inside, Step::Case(case)).1))
            }
            Step::Once(label) => (label, self.run(inside)),
            Step::Loop(label) => (label, self.repeat(label, inside)),
            _ => unreachable!(),
        };
        match outcome {
            Outcome::Break(named) if named == label || !has_labels => Outcome::RanOff,
            other => other,
        }
    }

    fn repeat(&mut self, label: Label, inside: &[Step]) -> Outcome {
        let (body, continuing) = split(inside, Step::Continuing);
        for part in [body, continuing].into_iter().cycle() {
            self.fuel = self.fuel.saturating_sub(1);
            match self.run(part) {
                _ if self.fuel == 0 => break,
                Outcome::Continue(named) if named == label || self.style != Style::Labelled => {}
                Outcome::RanOff => {}
                other => return other,
            }
        }
        Outcome::Stop
    }

    fn holds(&self, condition: Condition) -> bool {
        match condition {
            Condition::Takes(edge) => edge.slot() == self.slot,
            Condition::SelectorIs(value) => self.selector == value,
            Condition::FlagIs(value) => self.flag == value,
            Condition::FlagBelow(value) => self.flag < value,
            Condition::FlagAtLeast(value) => self.flag >= value,
        }
    }
}

/// A plan on one line. A block is its number, and `if 1` tests for slot 1.
pub fn print(style: Style, steps: &[Step]) -> String {
    let name = |label: Label| match style {
        Style::Labelled => format!("'{}", label.index()),
        _ => String::new(),
    };
    let words = steps.iter().map(|&step| match step {
        Step::Code(block) => block.index().to_string(),
        Step::Exit(_) => "exit".into(),
        Step::Edge(edge) => format!("moves{}.{}", edge.from().index(), edge.slot()),
        Step::Once(label) => format!("once{} {{", name(label)),
        Step::Loop(label) => format!("loop{} {{", name(label)),
        Step::Continuing => "continuing:".into(),
        Step::If(Condition::Takes(edge)) => format!("if {} {{", edge.slot()),
        Step::If(Condition::SelectorIs(value)) => format!("if s=={value} {{"),
        Step::If(Condition::FlagIs(value)) => format!("if f=={value} {{"),
        Step::If(Condition::FlagBelow(value)) => format!("if f<{value} {{"),
        Step::If(Condition::FlagAtLeast(value)) => format!("if f>={value} {{"),
        Step::Else => "} else {".into(),
        Step::Switch(label, Subject::Selector) => format!("switch{} s {{", name(label)),
        Step::Switch(label, _) => format!("switch{} {{", name(label)),
        Step::Case(case) => format!("{case}:"),
        Step::End => "}".into(),
        Step::Break(label) => format!("break{}", name(label)),
        Step::Continue(label) => format!("continue{}", name(label)),
        Step::SetSelector(value) => format!("s={value}"),
        Step::SetFlag(value) => format!("f={value}"),
    });
    words.collect::<Vec<_>>().join(" ")
}
