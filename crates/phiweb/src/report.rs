//! What a pipeline did, and what it cost.

use crate::Warning;
use phiweb_ir::{Function, Op};
use std::ops::AddAssign;
use std::time::Duration;

/// How much code there is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Instructions in function bodies, phis and terminators included.
    pub instructions: u64,
    /// Phis.
    pub phis: u64,
    /// Moves whose source is not a constant, undefined or a parameter.
    pub copies: u64,
}

impl Counts {
    /// Counts the code of verified functions.
    pub fn of(functions: &[Function]) -> Self {
        let mut counts = Self::default();
        for function in functions {
            for inst in function.all_insts() {
                counts.instructions += 1;
                match function.op(inst) {
                    Op::Phi => counts.phis += 1,
                    Op::Mov => {
                        let source = function.operands(inst)[0].value();
                        let is_free =
                            source.is_some_and(|value| function.defining_op(value).is_leaf());
                        counts.copies += u64::from(!is_free);
                    }
                    _ => {}
                }
            }
        }
        counts
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.instructions += other.instructions;
        self.phis += other.phis;
        self.copies += other.copies;
    }
}

/// One place in a pipeline, summed over all functions, threads and rounds. What
/// [`Pipeline::measure`](crate::Pipeline::measure) did not ask for is zero.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PassReport {
    /// The pass's name.
    pub name: &'static str,
    /// Whether it changed anything.
    pub progress: bool,
    /// Its time, with every analysis that it had to compute.
    pub time: Duration,
    /// The code that it was given.
    pub before: Counts,
    /// The code that it left.
    pub after: Counts,
}

/// The outcome of [`Pipeline::run`](crate::Pipeline::run). What
/// [`Pipeline::measure`](crate::Pipeline::measure) did not ask for is zero.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// One for each place in the pipeline, in order.
    pub passes: Vec<PassReport>,
    /// The input.
    pub before: Counts,
    /// The result.
    pub after: Counts,
    /// What the passes left undone, in the order of the passes.
    pub warnings: Vec<Warning>,
}

impl Report {
    /// Adds another run of the same pipeline.
    pub fn merge(&mut self, other: &Self) {
        self.passes.resize(other.passes.len().max(self.passes.len()), PassReport::default());
        for (sum, pass) in self.passes.iter_mut().zip(&other.passes) {
            sum.name = pass.name;
            sum.progress |= pass.progress;
            sum.time += pass.time;
            sum.before += pass.before;
            sum.after += pass.after;
        }
        self.before += other.before;
        self.after += other.after;
        self.warnings.extend_from_slice(&other.warnings);
    }
}
