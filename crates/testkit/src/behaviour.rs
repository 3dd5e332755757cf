//! Judging what a pass did to one program.

use crate::Program;
use phiweb_check::{FaultKind, Interpreter, Outcome, verify};
use phiweb_ir::{Function, Module, Printer};
use std::fmt;

/// How many times the original's fuel a program may take after a pass. Lowering multiplies the work.
const SLOWDOWN: u64 = 200;

/// A pass went wrong. It displays the cause, then the program before and after, as text.
#[derive(Clone)]
pub struct Failure {
    cause: String,
    listing: String,
}

impl Failure {
    pub(crate) fn new(cause: impl fmt::Display, before: &Program, after: &Module) -> Self {
        // Only verified modules are sure to print.
        let after = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| after.to_string()))
            .unwrap_or_else(|_| "(too damaged to print)\n".into());
        Self { cause: cause.to_string(), listing: format!("before:\n{before}\nafter:\n{after}") }
    }

    /// What went wrong, without the programs.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

/// Runs `pass` on a copy of `program`, and returns whether it changed anything.
///
/// It fails unless the pass succeeds, says truly whether it made a change, and leaves a module that
/// verifies and, on each of the program's inputs, [refines](Outcome::refines) the original.
pub fn preserves_behaviour<E: fmt::Display>(
    program: &Program,
    pass: impl FnOnce(&mut Module) -> Result<bool, E>,
) -> Result<bool, Failure> {
    program.transformed(pass).map(|(_, changed)| changed)
}

impl Program {
    /// As [`preserves_behaviour`], but also gives the module that the pass left.
    pub fn transformed<E: fmt::Display>(
        &self,
        pass: impl FnOnce(&mut Module) -> Result<bool, E>,
    ) -> Result<(Module, bool), Failure> {
        let mut after = self.module().clone();
        let revisions = |module: &Module| -> Vec<_> {
            module.functions().iter().map(Function::revision).collect()
        };
        let untouched = revisions(&after);
        let verdict = pass(&mut after).map_err(|error| format!("the pass failed: {error}"));
        let verdict = verdict.and_then(|changed| {
            verify(&after).map_err(|error| format!("the result does not verify: {error}"))?;
            // Printing is slow, so it only settles a disagreement.
            let edited = revisions(&after) != untouched;
            if changed != edited && changed == (after.to_string() == self.module().to_string()) {
                return Err(format!("the pass returned {changed} for whether it changed anything"));
            }
            if changed || edited {
                self.compare_runs(&after)?;
            }
            Ok(changed)
        });
        match verdict {
            Ok(changed) => Ok((after, changed)),
            Err(cause) => Err(Failure::new(cause, self, &after)),
        }
    }

    fn compare_runs(&self, after: &Module) -> Result<(), String> {
        for (run, expected) in self.runs().iter().zip(self.outcomes()) {
            if expected.fault().is_some_and(|fault| fault.kind() == FaultKind::OutOfFuel) {
                continue;
            }
            let interpreter = Interpreter::new(after).fuel(SLOWDOWN * (expected.fuel_used() + 10));
            let found = self.run(run, after, interpreter).ok_or("the entry function is gone")?;
            if !found.refines(expected) {
                return Err(format!(
                    "the behaviour changed\n   input: {}\nexpected: {}\n   found: {}",
                    run.describe(self.module()),
                    describe(expected, self.module()),
                    describe(&found, after)
                ));
            }
        }
        Ok(())
    }
}

fn describe(outcome: &Outcome, module: &Module) -> String {
    let printer = Printer::new(module.globals());
    let outputs =
        outcome.outputs().map(|(global, data)| format!("{}={data}", printer.global(global)));
    let exit = outcome.exited().then(|| "then exit".into());
    let fault = outcome.fault().map(|fault| format!("then {fault}"));
    let parts = [outcome.to_string()].into_iter().chain(outputs).chain(exit).chain(fault);
    parts.collect::<Vec<_>>().join(" ")
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}\n\n{}", self.cause, self.listing)
    }
}

/// The same as `Display`, so that `unwrap` shows the programs.
impl fmt::Debug for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Failure {}
