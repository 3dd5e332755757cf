//! One run of a pipeline, on a whole module or batch by batch: which pass meets which function when.

use super::step::{Action, Step};
use super::worker::{Worker, gather};
use super::{Measure, Pipeline, Stage};
use crate::{Counts, Error, Pass, Report};
use phiweb_check::Verifier;
use phiweb_ir::{Function, Globals, Module};
use rayon::prelude::*;
use std::sync::{Mutex, PoisonError};

/// Below this many instructions, waking threads costs more than it saves.
const WORTH_THREADS: usize = 2_000;

pub(super) struct Run<'a> {
    pub(super) pipeline: &'a Pipeline,
    workers: Vec<Worker<'a>>,
    report: Report,
}

impl<'a> Run<'a> {
    pub(super) fn new(pipeline: &'a Pipeline) -> Self {
        Self { pipeline, workers: Vec::new(), report: Report::default() }
    }

    pub(super) fn on_module(
        &mut self,
        module: &mut Module,
        mut observer: Option<Observer<'_>>,
    ) -> Result<(), Error> {
        Verifier::new().declarations(module).map_err(Error::Invalid)?;
        let pipeline = self.pipeline;
        let workers = self.workers_for(module.functions());
        let is_observed = observer.is_some();
        let fuses = |stage: &Stage| {
            !is_observed && !pipeline.steps[stage.places.clone()].iter().any(Step::takes_module)
        };
        let (first, rest) = pipeline
            .stages
            .split_at(pipeline.stages.iter().take_while(|stage| fuses(stage)).count());
        admit_and_run(first, bodies(module), workers)?;
        for stages in rest.chunk_by(|first, second| fuses(first) && fuses(second)) {
            if fuses(&stages[0]) {
                each_function(bodies(module), workers, |worker, function, globals| {
                    run_fused(stages, worker, function, globals)
                })?;
                continue;
            }
            let mut first_round = stages[0].places.clone();
            let unsettled = stages[0].run(|place| {
                let progress = match pipeline.steps[place].action() {
                    Action::Module(run) => workers[0].on_module(place, &**run, module)?,
                    Action::Function(_) => {
                        each_function(bodies(module), workers, |worker, function, globals| {
                            worker.on_function(place, function, globals)
                        })?
                    }
                };
                let is_shown = first_round.next().is_some() || progress;
                if let Some(observer) = observer.as_mut().filter(|_| is_shown)
                    && let Some(pass) = pipeline.steps[place].row
                {
                    observer(pass, module);
                }
                Ok(progress)
            })?;
            if let Some(place) = unsettled {
                workers[0].out_of_rounds(place);
            }
        }
        self.count(module.functions());
        Ok(())
    }

    /// Goes on with more bodies of the same module. No pass may take the whole module.
    pub(super) fn on_more(
        &mut self,
        functions: &mut [Function],
        globals: &Globals,
    ) -> Result<(), Error> {
        let stages = &self.pipeline.stages;
        let workers = self.workers_for(functions);
        admit_and_run(stages, (globals, functions), workers)?;
        self.count(functions);
        Ok(())
    }

    pub(super) fn finish(mut self) -> Report {
        gather(self.workers, &mut self.report);
        self.report
    }

    fn count(&mut self, results: &[Function]) {
        if self.pipeline.measure != Measure::Nothing {
            self.report.after += Counts::of(results);
        }
    }

    fn workers_for(&mut self, functions: &[Function]) -> &mut [Worker<'a>] {
        let is_shared = self.pipeline.shares_work()
            && functions.len() > 1
            && functions.iter().map(Function::inst_bound).sum::<usize>() >= WORTH_THREADS;
        let threads = if is_shared { rayon::current_num_threads().min(functions.len()) } else { 1 };
        self.workers.resize_with(threads.max(self.workers.len()), || Worker::new(self.pipeline));
        &mut self.workers[..threads]
    }
}

/// A function is verified just before its first passes, so that it is fetched from memory once.
fn admit_and_run(
    stages: &[Stage],
    bodies: (&Globals, &mut [Function]),
    workers: &mut [Worker<'_>],
) -> Result<bool, Error> {
    each_function(bodies, workers, |worker, function, globals| {
        worker.admit(function, globals)?;
        run_fused(stages, worker, function, globals)
    })
}

fn bodies(module: &mut Module) -> (&Globals, &mut [Function]) {
    let (globals, functions) = module.parts_mut();
    (globals, functions)
}

pub(super) type Observer<'a> = &'a mut dyn FnMut(&'static Pass, &Module);

/// Runs stages of function passes on one function.
fn run_fused(
    stages: &[Stage],
    worker: &mut Worker<'_>,
    function: &mut Function,
    globals: &Globals,
) -> Result<bool, Error> {
    for stage in stages {
        if let Some(place) = stage.run(|place| worker.on_function(place, function, globals))? {
            worker.out_of_rounds(place);
        }
    }
    Ok(false)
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
