//! The checker. It runs the plan from the end of each block, once for each edge, and sees where
//! control arrives. It uses nothing of the planner's, not even a dominator tree.

mod error;
mod nesting;

use alloc::collections::BTreeSet;
use alloc::vec;
use alloc::vec::Vec;

pub use error::{CheckError, Fault};
use nesting::Nesting;
use phiweb_core::{Block, Edge, Graph};

use crate::{Condition, Hints, Plan, Step, Style, Subject};

/// Proves that `plan` does what `graph` does, with only the jumps that `style` has, and that every
/// edge has a place of its own.
///
/// It takes near-linear time, plus a step for each test of the flag that an edge passes.
///
/// # Errors
/// The first fault found.
pub fn check(graph: &impl Graph, style: Style, plan: &Plan) -> Result<(), CheckError> {
    check_with(graph, style, &(), plan)
}

/// [`check`], for a plan that was made with `hints`. Only the edges that have moves need a place.
///
/// # Errors
/// The first fault found.
pub fn check_with(
    graph: &impl Graph,
    style: Style,
    hints: &impl Hints,
    plan: &Plan,
) -> Result<(), CheckError> {
    let steps = plan.steps();
    let mut runner = Runner { steps, nesting: Nesting::read(steps, style)?, passed: Vec::new() };
    check_blocks(graph, steps)?;
    check_pairs(steps)?;
    runner.follow(0, None, graph.entry())?;
    for (at, &step) in steps.iter().enumerate() {
        let Step::Code(block) = step else { continue };
        let count = graph.successors(block).count();
        runner.check_terminator(at, block, count)?;
        for (slot, target) in graph.successors(block).enumerate() {
            let edge = Edge::new(block, slot);
            let moves = hints.has_moves(edge).then_some(edge);
            let outcome = runner.follow(runner.start_of(at, edge, count), moves, target);
            outcome.map_err(|error| CheckError { edge: Some(edge), ..error })?;
        }
    }
    Ok(())
}

/// The reachable blocks are placed once each, and no others.
fn check_blocks(graph: &impl Graph, steps: &[Step]) -> Result<(), CheckError> {
    let (mut is_due, mut pending) = (vec![false; graph.block_bound()], vec![graph.entry()]);
    while let Some(block) = pending.pop() {
        let is_due = is_due.get_mut(block.index()).ok_or(Fault::BeyondBound(block).at(0))?;
        if !core::mem::replace(is_due, true) {
            pending.extend(graph.successors(block));
        }
    }
    for (at, &step) in steps.iter().enumerate() {
        if let Step::Code(block) = step
            && !is_due.get_mut(block.index()).is_some_and(core::mem::take)
        {
            return Err(Fault::ExtraBlock(block).at(at));
        }
    }
    let missing = is_due.iter().position(|&is_due| is_due);
    missing.map_or(Ok(()), |block| Err(Fault::MissingBlock(Block::new(block)).at(steps.len())))
}

/// A terminator stands straight after its block's code, and an edge has at most one place.
fn check_pairs(steps: &[Step]) -> Result<(), CheckError> {
    let mut placed = BTreeSet::new();
    for (at, &step) in steps.iter().enumerate() {
        let block = match step {
            Step::Exit(block) | Step::Switch(_, Subject::Block(block)) => block,
            Step::If(Condition::Takes(edge)) => edge.from(),
            Step::Edge(edge) if !placed.insert(edge) => return Err(Fault::BadMoves(edge).at(at)),
            _ => continue,
        };
        if steps[..at].last() != Some(&Step::Code(block)) {
            return Err(Fault::BadTerminator(block).at(at));
        }
    }
    Ok(())
}

struct Runner<'a> {
    steps: &'a [Step],
    nesting: Nesting,
    /// The positions that `skip` has just passed.
    passed: Vec<usize>,
}

impl Runner<'_> {
    /// `block`, placed `at`, has `count` successors.
    fn check_terminator(&self, at: usize, block: Block, count: usize) -> Result<(), CheckError> {
        let fits = match self.steps.get(at + 1) {
            Some(Step::Exit(_)) => count == 0,
            Some(Step::If(Condition::Takes(edge))) => count == 2 && edge.slot() < 2,
            Some(Step::Switch(_, Subject::Block(_))) => {
                let cases = self.nesting.cases.range((at + 1, 0)..(at + 2, 0));
                if !cases.map(|(&(_, case), _)| case).eq(0..count) {
                    return Err(Fault::BadCases.at(at + 1));
                }
                count > 2
            }
            _ => count == 1,
        };
        if fits { Ok(()) } else { Err(Fault::BadTerminator(block).at(at)) }
    }

    /// Where control goes when the block placed `at`, with `count` successors, takes `edge`.
    fn start_of(&self, at: usize, edge: Edge, count: usize) -> usize {
        match count {
            1 => at + 1,
            2 => self.arm(at + 1, self.steps[at + 1] == Step::If(Condition::Takes(edge))),
            _ => self.nesting.cases[&(at + 1, edge.slot())],
        }
    }

    /// Where the `If` that stands `at` leads.
    fn arm(&self, at: usize, holds: bool) -> usize {
        if holds { at + 1 } else { self.nesting.next[at].expect("every `If` is closed") }
    }

    /// Runs from `at` to the next block, which must be `expected`, passing just these `moves`.
    fn follow(
        &mut self,
        mut at: usize,
        mut moves: Option<Edge>,
        expected: Block,
    ) -> Result<(), CheckError> {
        let (mut flag, mut selector) = (None, None);
        // One edge can leave a loop's body at its end and enter it again at the start, but no more.
        for _ in 0..=2 * self.steps.len() {
            at = self.skip(at)?;
            let read = |variable: Option<u32>| variable.ok_or(Fault::Unset.at(at));
            let mut next = at + 1;
            match self.steps[at] {
                Step::Code(found) if found != expected => {
                    return Err(Fault::WrongTarget { expected, found }.at(at));
                }
                Step::Code(_) => return moves.map_or(Ok(()), |e| Err(Fault::BadMoves(e).at(at))),
                Step::Edge(edge) if moves == Some(edge) => moves = None,
                Step::Edge(edge) => return Err(Fault::BadMoves(edge).at(at)),
                Step::SetFlag(value) => flag = Some(value),
                Step::SetSelector(value) => selector = Some(value),
                Step::If(Condition::SelectorIs(value)) => {
                    next = self.arm(at, read(selector)? == value)
                }
                Step::If(Condition::FlagIs(value)) => next = self.arm(at, read(flag)? == value),
                Step::If(Condition::FlagBelow(value)) => next = self.arm(at, read(flag)? < value),
                Step::If(Condition::FlagAtLeast(value)) => {
                    next = self.arm(at, read(flag)? >= value)
                }
                Step::Switch(_, Subject::Selector) => {
                    let case = self.nesting.cases.get(&(at, read(selector)? as usize));
                    next = *case.ok_or(Fault::BadCases.at(at))?;
                }
                // A terminator comes straight after its code, so control cannot start there.
                _ => return Err(Fault::BadNesting.at(at)),
            }
            at = next;
        }
        Err(Fault::Spins.at(at))
    }

    /// The first step from `at` on that does more than pass control along. The steps on the way
    /// are then pointed straight at it, so that a deep nest's `End`s are walked only once.
    fn skip(&mut self, mut at: usize) -> Result<usize, CheckError> {
        self.passed.clear();
        loop {
            match self.steps.get(at).ok_or(Fault::RunsOff.at(at))? {
                Step::Once(_) | Step::Loop(_) | Step::Continuing | Step::Else | Step::Case(_) => {}
                Step::End | Step::Break(_) | Step::Continue(_) => {}
                _ => break,
            }
            if self.passed.len() == self.steps.len() {
                return Err(Fault::Spins.at(at));
            }
            self.passed.push(at);
            at = self.nesting.next[at].ok_or(Fault::RunsOff.at(at))?;
        }
        self.passed.iter().for_each(|&passed| self.nesting.next[passed] = Some(at));
        Ok(at)
    }
}
