//! What one thread keeps while it runs passes.

use super::{Measure, Pipeline};
use crate::pass::{ModulePass, Scope};
use crate::{Counts, Error, PassReport, Report};
use phiweb_check::Verifier;
use phiweb_ir::{Function, Globals, Module};
use phiweb_passes::{Context, PassError};
use std::time::Instant;

pub(super) struct Worker<'a> {
    pipeline: &'a Pipeline,
    context: Context,
    input_verifier: Verifier,
    verifier: Verifier,
    report: Report,
}

impl<'a> Worker<'a> {
    pub(super) fn new(pipeline: &'a Pipeline) -> Self {
        let blank =
            pipeline.passes().map(|pass| PassReport { name: pass.name, ..PassReport::default() });
        let repairs = pipeline.passes().next().is_some_and(|pass| pass.name == "repair-ssa");
        Self {
            pipeline,
            context: Context::new().check_plans(pipeline.verifies),
            input_verifier: Verifier::new().allow_broken_dominance(repairs),
            verifier: Verifier::new(),
            report: Report { passes: blank.collect(), ..Report::default() },
        }
    }

    pub(super) fn report(&self) -> &Report {
        &self.report
    }

    /// Verifies and counts a function of the input.
    pub(super) fn admit(&mut self, function: &Function, globals: &Globals) -> Result<(), Error> {
        self.input_verifier.function(function, globals).map_err(Error::Invalid)?;
        if self.pipeline.measure != Measure::Nothing {
            self.report.before += Counts::of(std::slice::from_ref(function));
        }
        Ok(())
    }

    /// Runs the function pass at `place` of the pipeline.
    pub(super) fn on_function(
        &mut self,
        place: usize,
        function: &mut Function,
        globals: &Globals,
    ) -> Result<bool, Error> {
        let pass = self.pipeline.passes[place];
        let Scope::Function(run) = pass.scope else { unreachable!("{} takes a module", pass.name) };
        let progress =
            self.measured(place, function, std::slice::from_ref, |function, context| {
                run(function, globals, context)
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
        run: ModulePass,
        module: &mut Module,
    ) -> Result<bool, Error> {
        let progress = self.measured(place, module, Module::functions, run)?;
        if self.pipeline.verifies {
            let name = self.pipeline.passes[place].name;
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
        report.time += start.map(|start| start.elapsed()).unwrap_or_default();
        report.progress |= progress;
        if measure == Measure::TimeAndCounts {
            report.after += Counts::of(functions_of(code));
        }
        Ok(progress)
    }
}
