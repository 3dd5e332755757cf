//! Running passes in order.
//!
//! Consecutive function passes all run on one function before the next is touched, so that its
//! analyses and its memory stay warm. Functions never see each other, so any schedule gives the
//! same result.

mod stream;
mod worker;

use crate::pass::Scope;
use crate::{Counts, Error, Pass, Report, UnknownPass};
use phiweb_check::Verifier;
use phiweb_ir::{Function, Globals, Module};
use rayon::prelude::*;
use std::ops::Range;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};
use worker::Worker;

/// Bounds the time on code built to give way one step a round. Real shaders settle in a few.
const MAX_ROUNDS: usize = 64;

/// Below this many instructions, waking threads costs more than it saves.
const WORTH_THREADS: usize = 2_000;

/// What goes into a [`Report`] besides each pass's progress.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Measure {
    /// Nothing, at no cost.
    #[default]
    Nothing,
    /// Each pass's time, and the counts before and after the whole pipeline.
    Time,
    /// Also the counts before and after each pass.
    TimeAndCounts,
}

/// Places in the pipeline that run in turn until none makes progress, or for `rounds` rounds.
#[derive(Clone, Debug)]
struct Stage {
    places: Range<usize>,
    rounds: usize,
}

impl Stage {
    fn run(&self, mut pass_at: impl FnMut(usize) -> Result<bool, Error>) -> Result<(), Error> {
        let mut idle = 0;
        for place in self.places.clone().cycle().take(self.rounds * self.places.len()) {
            idle = if pass_at(place)? { 0 } else { idle + 1 };
            if idle == self.places.len() {
                break;
            }
        }
        Ok(())
    }
}

/// Passes in order, and how to run them. It parses from names joined by commas.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Pipeline {
    passes: Vec<&'static Pass>,
    stages: Vec<Stage>,
    verifies: bool,
    is_parallel: bool,
    measure: Measure,
}

impl Pipeline {
    /// No passes: it only verifies its input.
    pub fn new() -> Self {
        Self::default()
    }

    /// Then each of `passes`, once.
    pub fn then(self, passes: impl IntoIterator<Item = &'static Pass>) -> Self {
        passes.into_iter().fold(self, |pipeline, pass| pipeline.stage([pass], 1))
    }

    /// Then `passes` round after round, until none changes anything or 64 rounds have run.
    pub fn then_repeat(self, passes: impl IntoIterator<Item = &'static Pass>) -> Self {
        self.stage(passes, MAX_ROUNDS)
    }

    fn stage(mut self, passes: impl IntoIterator<Item = &'static Pass>, rounds: usize) -> Self {
        let start = self.passes.len();
        self.passes.extend(passes);
        self.stages.push(Stage { places: start..self.passes.len(), rounds });
        self
    }

    /// Whether to verify after every pass, and have each SSA plan judged by its checker.
    pub fn verify(self, verifies: bool) -> Self {
        Self { verifies, ..self }
    }

    /// Whether to share functions among the threads of the current rayon pool. The result is the same.
    pub fn parallel(self, is_parallel: bool) -> Self {
        Self { is_parallel, ..self }
    }

    /// What to report.
    pub fn measure(self, measure: Measure) -> Self {
        Self { measure, ..self }
    }

    /// The passes, in order.
    pub fn passes(&self) -> impl Iterator<Item = &'static Pass> + '_ {
        self.passes.iter().copied()
    }

    /// Verifies `module` and transforms it. Broken dominance is accepted only if `repair-ssa`
    /// comes first. After an error, the module may be partly transformed.
    pub fn run(&self, module: &mut Module) -> Result<Report, Error> {
        self.run_stages(module, None)
    }

    /// As [`run`](Self::run), but each pass goes over the whole module before the next starts, and
    /// `observer` sees the module after it. After its first round, a repeated pass is shown only when
    /// it changed something.
    pub fn run_observed(
        &self,
        module: &mut Module,
        mut observer: impl FnMut(&'static Pass, &Module),
    ) -> Result<Report, Error> {
        self.run_stages(module, Some(&mut observer))
    }

    fn run_stages(
        &self,
        module: &mut Module,
        mut observer: Option<Observer<'_>>,
    ) -> Result<Report, Error> {
        Verifier::new().declarations(module).map_err(Error::Invalid)?;
        let mut workers: Vec<_> =
            (0..self.threads_for(module)).map(|_| Worker::new(self)).collect();
        let is_observed = observer.is_some();
        let fuses = |stage: &Stage| {
            let mut passes = self.passes[stage.places.clone()].iter();
            !is_observed && passes.all(|pass| matches!(pass.scope, Scope::Function(_)))
        };
        // A function is verified just before its first passes, so that it is fetched from memory once.
        let (first, rest) =
            self.stages.split_at(self.stages.iter().take_while(|stage| fuses(stage)).count());
        each_function(bodies(module), &mut workers, |worker, function, globals| {
            worker.admit(function, globals)?;
            run_fused(first, worker, function, globals)
        })?;
        for stages in rest.chunk_by(|first, second| fuses(first) && fuses(second)) {
            if fuses(&stages[0]) {
                each_function(bodies(module), &mut workers, |worker, function, globals| {
                    run_fused(stages, worker, function, globals)
                })?;
                continue;
            }
            let mut first_round = stages[0].places.clone();
            stages[0].run(|place| {
                let progress = match self.passes[place].scope {
                    Scope::Module(run) => workers[0].on_module(place, run, module)?,
                    Scope::Function(_) => {
                        each_function(bodies(module), &mut workers, |worker, function, globals| {
                            worker.on_function(place, function, globals)
                        })?
                    }
                };
                let is_shown = first_round.next().is_some() || progress;
                if let Some(observer) = observer.as_mut().filter(|_| is_shown) {
                    observer(self.passes[place], module);
                }
                Ok(progress)
            })?;
        }
        let mut report = Report::default();
        if self.measure != Measure::Nothing {
            report.after = Counts::of(module.functions());
        }
        workers.iter().for_each(|worker| report.merge(worker.report()));
        Ok(report)
    }

    fn threads_for(&self, module: &Module) -> usize {
        let functions = module.functions();
        let is_worthwhile = functions.len() > 1
            && !self.passes.is_empty()
            && functions.iter().map(Function::inst_bound).sum::<usize>() >= WORTH_THREADS;
        if self.is_parallel && is_worthwhile {
            rayon::current_num_threads().min(functions.len())
        } else {
            1
        }
    }
}

fn bodies(module: &mut Module) -> (&Globals, &mut [Function]) {
    let (globals, functions) = module.parts_mut();
    (globals, functions)
}

type Observer<'a> = &'a mut dyn FnMut(&'static Pass, &Module);

/// Runs stages of function passes on one function.
fn run_fused(
    stages: &[Stage],
    worker: &mut Worker<'_>,
    function: &mut Function,
    globals: &Globals,
) -> Result<bool, Error> {
    let mut pass_at = |place| worker.on_function(place, function, globals);
    stages.iter().try_for_each(|stage| stage.run(&mut pass_at)).map(|()| false)
}

/// Returns whether `task` answered true for any function, or its error for the first that has one.
fn each_function(
    (globals, functions): (&Globals, &mut [Function]),
    workers: &mut [Worker<'_>],
    task: impl Fn(&mut Worker<'_>, &mut Function, &Globals) -> Result<bool, Error> + Sync,
) -> Result<bool, Error> {
    let queue = Mutex::new(functions.iter_mut().enumerate());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = |worker: &mut Worker<'_>| {
        std::iter::from_fn(next).try_fold(false, |progress, (position, function)| {
            task(worker, function, globals)
                .map(|made| progress | made)
                .map_err(|error| (position, error))
        })
    };
    let mut outcomes: Vec<_> = match workers {
        [only] => vec![drain(only)],
        // The calling thread takes part: its cache holds the functions that it has just read.
        [first, others @ ..] => {
            let mut outcomes = Vec::new();
            let own = rayon::in_place_scope(|scope| {
                scope.spawn(|_| outcomes = others.par_iter_mut().map(drain).collect());
                drain(first)
            });
            outcomes.push(own);
            outcomes
        }
        [] => Vec::new(),
    };
    outcomes.sort_by_key(|outcome| outcome.as_ref().err().map(|&(position, _)| position));
    outcomes
        .into_iter()
        .try_fold(false, |progress, made| Ok(progress | made.map_err(|(_, error)| error)?))
}

impl FromStr for Pipeline {
    type Err = UnknownPass;

    fn from_str(names: &str) -> Result<Self, UnknownPass> {
        let names = names.split(',').map(str::trim).filter(|name| !name.is_empty());
        Ok(Self::new().then(names.map(Pass::named).collect::<Result<Vec<_>, _>>()?))
    }
}
