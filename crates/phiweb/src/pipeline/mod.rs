//! Running passes in order.
//!
//! Consecutive function passes all run on one function before the next is touched, so that its
//! analyses and its memory stay warm. Functions never see each other, so any schedule gives the
//! same result.

mod memory;
mod run;
mod spirv;
mod step;
mod worker;

use crate::{Error, Pass, Report, UnknownPass};
use memory::Spares;
use phiweb_ir::{Function, Globals, Module};
use phiweb_passes::{Context, PassError, Settings};
use run::{Observer, Run};
use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;
use step::{Action, Step};

/// Bounds the time on code built to give way one step a round. Real shaders settle in a few.
pub(crate) const MAX_ROUNDS: usize = 64;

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
///
/// It keeps its working memory until it is dropped, so use one for many modules.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Pipeline {
    steps: Vec<Step>,
    stages: Vec<Stage>,
    settings: Settings,
    verifies: bool,
    is_parallel: bool,
    measure: Measure,
    spares: Spares,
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
        self.run_whole(module, None)
    }

    /// As [`run`](Self::run), but each pass goes over the whole module before the next starts, and
    /// `observer` sees the module after it. After its first round, a repeated pass is shown only when
    /// it changed something. Your own passes are not shown.
    pub fn run_observed(
        &self,
        module: &mut Module,
        mut observer: impl FnMut(&'static Pass, &Module),
    ) -> Result<Report, Error> {
        self.run_whole(module, Some(&mut observer))
    }

    fn shares_work(&self) -> bool {
        self.is_parallel && !self.steps.is_empty()
    }

    fn run_whole(
        &self,
        module: &mut Module,
        observer: Option<Observer<'_>>,
    ) -> Result<Report, Error> {
        let mut run = Run::new(self);
        run.on_module(module, observer)?;
        Ok(run.finish())
    }
}

impl FromStr for Pipeline {
    type Err = UnknownPass;

    fn from_str(names: &str) -> Result<Self, UnknownPass> {
        let names = names.split(',').map(str::trim).filter(|name| !name.is_empty());
        Ok(Self::new().then(names.map(Pass::named).collect::<Result<Vec<_>, _>>()?))
    }
}
