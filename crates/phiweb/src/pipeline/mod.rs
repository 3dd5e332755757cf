//! Running passes in order.
//!
//! Consecutive function passes all run on one function before the next is touched, so that its
//! analyses and its memory stay warm. Functions never see each other, so any schedule gives the
//! same result.

mod step;
mod stream;
mod worker;

use crate::{Counts, Error, Pass, Report, UnknownPass};
use phiweb_check::Verifier;
use phiweb_ir::{Function, Globals, Module};
use phiweb_passes::{Context, PassError, Settings};
use rayon::prelude::*;
use std::ops::Range;
use std::str::FromStr;
use std::sync::{Arc, Mutex, PoisonError};
use step::{Action, Step};
use worker::{Worker, gather};

/// Bounds the time on code built to give way one step a round. Real shaders settle in a few.
pub(crate) const MAX_ROUNDS: usize = 64;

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
    /// If repetition is cut short, returns the last place that made progress.
    fn run(
        &self,
        mut pass_at: impl FnMut(usize) -> Result<bool, Error>,
    ) -> Result<Option<usize>, Error> {
        let (mut idle, mut last_busy) = (0, None);
        for place in self.places.clone().cycle().take(self.rounds * self.places.len()) {
            (idle, last_busy) =
                if pass_at(place)? { (0, Some(place)) } else { (idle + 1, last_busy) };
            if idle == self.places.len() {
                return Ok(None);
            }
        }
        Ok(last_busy.filter(|_| self.rounds > 1))
    }
}

/// Passes in order, and how to run them. It parses from names joined by commas.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Pipeline {
    steps: Vec<Step>,
    stages: Vec<Stage>,
    settings: Settings,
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
        passes.into_iter().fold(self, |pipeline, pass| pipeline.stage([pass.into()], 1))
    }

    /// Then `passes` round after round, until none changes anything or 64 rounds have run. The
    /// latter gives a [`Warning`](crate::Warning).
    pub fn then_repeat(self, passes: impl IntoIterator<Item = &'static Pass>) -> Self {
        self.then_repeat_all(Self::new().then(passes))
    }

    /// Then a pass of your own on each function. Like any [pass](crate::passes), it returns whether
    /// it changed anything. Reports and errors call it `name`.
    ///
    /// ```
    /// use phiweb::{Pipeline, ir::Op, passes::PassError};
    ///
    /// let banned = Op::IMul;
    /// let pipeline = Pipeline::optimize().then_function("lint", move |function, globals, context| {
    ///     if function.all_insts().any(|inst| function.op(inst) == banned) {
    ///         context.warn(PassError::new(function, globals, "a product is left"));
    ///     }
    ///     Ok(false)
    /// });
    /// let text = "fn @f(%n: i32) -> i32 {\nentry:\n%x: i32 = imul %n, %n\nret %x\n}";
    /// let report = pipeline.run(&mut phiweb::ir::parse(text)?)?;
    /// assert_eq!(report.warnings[0].to_string(), "lint: in @f: a product is left");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn then_function(
        self,
        name: &'static str,
        pass: impl Fn(&mut Function, &Globals, &mut Context) -> Result<bool, PassError>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        self.stage([Step::own(name, Action::Function(Arc::new(pass)))], 1)
    }

    /// Then a pass of your own on the whole module. See [`then_function`](Self::then_function).
    pub fn then_module(
        self,
        name: &'static str,
        pass: impl Fn(&mut Module, &mut Context) -> Result<bool, PassError> + Send + Sync + 'static,
    ) -> Self {
        self.stage([Step::own(name, Action::Module(Arc::new(pass)))], 1)
    }

    /// Then the passes of `other`, repeated where it repeats them. Nothing else is taken from it.
    pub fn then_all(self, other: Self) -> Self {
        other.stages.into_iter().fold(self, |pipeline, stage| {
            pipeline.stage(other.steps[stage.places].iter().cloned(), stage.rounds)
        })
    }

    /// As [`then_repeat`](Self::then_repeat), with the passes of `other`, your own among them. Each
    /// runs once a round.
    pub fn then_repeat_all(self, other: Self) -> Self {
        self.stage(other.steps, MAX_ROUNDS)
    }

    fn stage(mut self, steps: impl IntoIterator<Item = Step>, rounds: usize) -> Self {
        let start = self.steps.len();
        self.steps.extend(steps);
        self.stages.push(Stage { places: start..self.steps.len(), rounds });
        self
    }

    /// What the passes are told: values for specialization constants, and what to preserve.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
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

    /// The passes of the table, in order. Your own are left out.
    pub fn passes(&self) -> impl Iterator<Item = &'static Pass> + '_ {
        self.steps.iter().filter_map(|step| step.row)
    }

    /// Verifies `module` and transforms it. Broken dominance is accepted only if `repair-ssa`
    /// comes first. After an error, the module may be partly transformed.
    pub fn run(&self, module: &mut Module) -> Result<Report, Error> {
        self.run_stages(module, None)
    }

    /// As [`run`](Self::run), but each pass goes over the whole module before the next starts, and
    /// `observer` sees the module after it. After its first round, a repeated pass is shown only when
    /// it changed something. Your own passes are not shown.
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
            !is_observed && !self.steps[stage.places.clone()].iter().any(Step::takes_module)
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
            let unsettled = stages[0].run(|place| {
                let progress = match self.steps[place].action() {
                    Action::Module(run) => workers[0].on_module(place, &**run, module)?,
                    Action::Function(_) => {
                        each_function(bodies(module), &mut workers, |worker, function, globals| {
                            worker.on_function(place, function, globals)
                        })?
                    }
                };
                let is_shown = first_round.next().is_some() || progress;
                if let Some(observer) = observer.as_mut().filter(|_| is_shown)
                    && let Some(pass) = self.steps[place].row
                {
                    observer(pass, module);
                }
                Ok(progress)
            })?;
            if let Some(place) = unsettled {
                workers[0].out_of_rounds(place);
            }
        }
        let mut report = Report::default();
        if self.measure != Measure::Nothing {
            report.after = Counts::of(module.functions());
        }
        gather(workers, &mut report);
        Ok(report)
    }

    fn threads_for(&self, module: &Module) -> usize {
        let functions = module.functions();
        let is_worthwhile = functions.len() > 1
            && !self.steps.is_empty()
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

impl FromStr for Pipeline {
    type Err = UnknownPass;

    fn from_str(names: &str) -> Result<Self, UnknownPass> {
        let names = names.split(',').map(str::trim).filter(|name| !name.is_empty());
        Ok(Self::new().then(names.map(Pass::named).collect::<Result<Vec<_>, _>>()?))
    }
}
