//! What one thread keeps while it runs passes.

use super::memory::Memory;
use super::step::{Action, OnModule};
use super::{Measure, Pipeline};
use crate::{Counts, Error, PassReport, Report, Warning};
use phiweb_check::Verifier;
use phiweb_ir::{Function, Globals, Module};
use phiweb_passes::{Context, PassError};
use std::time::Instant;

pub(super) struct Worker<'a> {
    pipeline: &'a Pipeline,
    context: Box<Context>,
    input_verifier: Box<Verifier>,
    verifier: Box<Verifier>,
    report: Report,
    /// Each with its place in the pipeline.
    warnings: Vec<(usize, Warning)>,
}

impl<'a> Worker<'a> {
    pub(super) fn new(pipeline: &'a Pipeline) -> Self {
        let blank = pipeline
            .steps
            .iter()
            .map(|step| PassReport { name: step.name, ..PassReport::default() });
        let first = pipeline.steps.first().map(|step| step.name);
        let Memory { mut context, mut input_verifier, verifier } = pipeline.spares.take();
        *context = context.check_plans(pipeline.verifies).settings(pipeline.settings.clone());
        *input_verifier = input_verifier
            .allow_broken_dominance(first == Some("repair-ssa"))
            .allow_any_storage_class(first == Some("legalize-hlsl"));
        Self {
            pipeline,
            context,
            input_verifier,
            verifier,
            report: Report { passes: blank.collect(), ..Report::default() },
            warnings: Vec::new(),
        }
    }

    /// Notes that the rounds ran out while the pass at `place` made changes.
    pub(super) fn out_of_rounds(&mut self, place: usize) {
        self.warnings.push((place, Warning::OutOfRounds(self.pipeline.steps[place].name)));
    }

    /// Verifies and counts a function of the input.
    pub(super) fn admit(&mut self, function: &Function, globals: &Globals) -> Result<(), Error> {
        if self.pipeline.measure == Measure::Nothing {
            let analyses = self.context.analyses();
            return self
                .input_verifier
                .function_with(function, globals, || analyses.dominators(function))
                .map_err(Error::Invalid);
        }
        // The passes do not get the verifier's dominators here, as their times must include them.
        self.input_verifier.function(function, globals).map_err(Error::Invalid)?;
        self.report.before += Counts::of(std::slice::from_ref(function));
        Ok(())
    }

    /// Runs the function pass at `place` of the pipeline.
    pub(super) fn on_function(
        &mut self,
        place: usize,
        function: &mut Function,
        globals: &Globals,
    ) -> Result<bool, Error> {
        let pass = &self.pipeline.steps[place];
        let Action::Function(run) = pass.action() else {
            unreachable!("{} takes a module", pass.name)
        };
        let progress =
            self.measured(place, function, std::slice::from_ref, |function, context| {
                context.check_room_for_pass(function, globals)?;
                let progress = run(function, globals, context)?;
                // Many small functions that each grow in the last pass must be noticed too.
                if progress {
                    context.check_room(function, globals)?;
                }
                Ok(progress)
            })?;
        if self.pipeline.verifies {
            self.verifier
                .function(function, globals)
                .map_err(|error| Error::BrokenBy(pass.name, error))?;
        }
        Ok(progress)
    }

    pub(super) fn on_module(
        &mut self,
        place: usize,
        run: &OnModule,
        module: &mut Module,
    ) -> Result<bool, Error> {
        let progress = self.measured(place, module, Module::functions, |module, context| {
            context.check_room_for_module(module)?;
            run(module, context)
        })?;
        if self.pipeline.verifies {
            let name = self.pipeline.steps[place].name;
            self.verifier.module(module).map_err(|error| Error::BrokenBy(name, error))?;
        }
        Ok(progress)
    }

    fn measured<Code>(
        &mut self,
        place: usize,
        code: &mut Code,
        functions_of: fn(&Code) -> &[Function],
        run: impl FnOnce(&mut Code, &mut Context) -> Result<bool, PassError>,
    ) -> Result<bool, Error> {
        let (report, measure) = (&mut self.report.passes[place], self.pipeline.measure);
        if measure == Measure::TimeAndCounts {
            report.before += Counts::of(functions_of(code));
        }
        let start = (measure != Measure::Nothing).then(Instant::now);
        let progress =
            run(code, &mut self.context).map_err(|error| Error::Pass(report.name, error))?;
        self.context.release_room();
        report.time += start.map(|start| start.elapsed()).unwrap_or_default();
        report.progress |= progress;
        for warning in self.context.take_warnings() {
            self.warnings.push((place, Warning::Pass(report.name, warning)));
        }
        if measure == Measure::TimeAndCounts {
            report.after += Counts::of(functions_of(code));
        }
        Ok(progress)
    }
}

/// Adds what `workers` noted to `report`. Warnings are sorted, so that it does not matter which
/// thread met them, and are given once, however many rounds met them.
pub(super) fn gather(workers: Vec<Worker<'_>>, report: &mut Report) {
    let mut warnings = Vec::new();
    for worker in workers {
        report.merge(&worker.report);
        warnings.extend(worker.warnings);
        let Worker { pipeline, context, input_verifier, verifier, .. } = worker;
        pipeline.spares.keep(Memory { context, input_verifier, verifier });
    }
    warnings.sort_by_cached_key(|(place, warning)| (*place, warning.to_string()));
    warnings.dedup();
    report.warnings.extend(warnings.into_iter().map(|(_, warning)| warning));
}
