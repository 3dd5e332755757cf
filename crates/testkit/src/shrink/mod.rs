//! Shrinking works on the IR itself: try a small edit, and keep it if the program is still valid,
//! is smaller and still fails. So one edit never disturbs the rest of the program.

mod edits;

use crate::Program;
use edits::Edit;
use phiweb_ir::{Function, Inst, Op};
use proptest::strategy::ValueTree;

/// The search for a smaller program that still fails.
#[derive(Debug)]
pub struct Shrinker {
    smallest: Program,
    /// The program on trial, if it is not `smallest`.
    candidate: Option<Program>,
    /// What is left of this round, last first.
    pending: Vec<Edit>,
    /// Whether this round has kept an edit, so that another round may find more.
    has_progressed: bool,
}

impl Shrinker {
    pub(crate) fn new(program: Program) -> Self {
        Self { smallest: program, candidate: None, pending: Vec::new(), has_progressed: true }
    }

    fn propose(&mut self) -> bool {
        let (to_beat, mut verifier) = (weight(&self.smallest), self.smallest.verifier());
        self.candidate = loop {
            if self.pending.is_empty() && std::mem::take(&mut self.has_progressed) {
                self.pending = edits::list(&self.smallest);
                self.pending.reverse();
            }
            let Some(edit) = self.pending.pop() else { break None };
            if let Some(edited) = edit.apply(&self.smallest)
                && verifier.module(edited.module()).is_ok()
                && weight(&edited) < to_beat
            {
                break Some(edited);
            }
        };
        self.candidate.is_some()
    }
}

impl ValueTree for Shrinker {
    type Value = Program;

    fn current(&self) -> Program {
        self.candidate.as_ref().unwrap_or(&self.smallest).clone()
    }

    fn simplify(&mut self) -> bool {
        if let Some(failing) = self.candidate.take() {
            (self.smallest, self.has_progressed) = (failing, true);
        }
        self.propose()
    }

    /// When no edit is left, this goes back to the smallest failing program.
    fn complicate(&mut self) -> bool {
        let was_on_trial = self.candidate.is_some();
        if was_on_trial {
            self.propose();
        }
        was_on_trial
    }
}

impl Program {
    /// A small program for which `fails` still holds, as it must for this one.
    #[must_use]
    pub fn shrink(self, mut fails: impl FnMut(&Program) -> bool) -> Program {
        let mut shrinker = Shrinker::new(self);
        shrinker.propose();
        while let Some(candidate) = &shrinker.candidate {
            _ = if fails(candidate) { shrinker.simplify() } else { shrinker.propose() };
        }
        shrinker.smallest
    }
}

/// Falls with every edit that is kept, so shrinking ends.
fn weight(program: &Program) -> usize {
    let of_function = |function: &Function| {
        let of_inst = |inst: Inst| match function.constant_of(inst) {
            Some(constant) => {
                4 + constant.lanes().iter().max().map_or(0, |&bits| bits.min(2) as usize)
            }
            None if function.op(inst) == Op::Jump => 8,
            None => {
                let is_plain = |&(_, read): &(_, phiweb_ir::Operand)| {
                    read.whole_value().is_some_and(|value| function.defining_op(value) == Op::Param)
                };
                let reads = function.reads(inst).map(|read| if is_plain(&read) { 1 } else { 2 });
                8 + reads.sum::<usize>() + function.words(inst).len()
            }
        };
        let merges = function.blocks().filter(|&block| function.merge(block).is_some()).count();
        function.all_insts().map(of_inst).sum::<usize>() + function.registers().count() + merges
    };
    let module = program.module();
    let declared = module.globals().iter().count() + module.globals().directives().len();
    module.functions().iter().map(of_function).sum::<usize>() + declared + program.runs().len()
}
