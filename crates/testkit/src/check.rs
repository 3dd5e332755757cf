//! Property-testing a pass in one call.

use crate::{Failure, Program, Programs};
use phiweb_ir::{Function, Globals, Module};
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};
use std::cell::RefCell;
use std::fmt;

/// A proptest configuration with no files, time enough to shrink a program, and a fixed seed.
/// `PROPTEST_RNG_SEED` sets another.
pub fn config(cases: u32) -> Config {
    let default = Config::default();
    let rng_seed = match default.rng_seed {
        RngSeed::Random => RngSeed::Fixed(0),
        chosen => chosen,
    };
    Config { cases, rng_seed, failure_persistence: None, max_shrink_iters: 100_000, ..default }
}

type Preparation<'a> = Box<dyn FnMut(&mut Module) + 'a>;

/// Tests that a pass [preserves behaviour](crate::preserves_behaviour) on many generated programs.
#[must_use = "nothing is tested until a pass is given"]
pub struct Check<'a> {
    programs: Programs,
    cases: u32,
    least_changed: f64,
    prepare: Option<Preparation<'a>>,
    ensure: Box<dyn FnMut(&Module) -> bool + 'a>,
}

/// How much a [`Check`] that passed has shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The programs tried.
    pub programs: u32,
    /// Those that the pass changed.
    pub changed: u32,
}

impl<'a> Check<'a> {
    /// A check on 256 [`Programs`], or on programs with these [`Features`](crate::Features).
    pub fn new(programs: impl Into<Programs>) -> Self {
        let (programs, ensure) = (programs.into(), Box::new(|_: &Module| true));
        Self { programs, cases: 256, least_changed: f64::MIN_POSITIVE, prepare: None, ensure }
    }

    /// How many programs to try.
    pub fn cases(self, cases: u32) -> Self {
        Self { cases, ..self }
    }

    /// The share of the programs, from 0 to 1, that the pass must change. By default, any above 0.
    pub fn changes_at_least(self, share: f64) -> Self {
        Self { least_changed: share, ..self }
    }

    /// Edits each program before the pass sees it. What `prepare` leaves counts as the original.
    pub fn prepare(self, prepare: impl FnMut(&mut Module) + 'a) -> Self {
        Self { prepare: Some(Box::new(prepare)), ..self }
    }

    /// What must also hold after the pass, such as that no phi is left.
    pub fn ensure(self, ensure: impl FnMut(&Module) -> bool + 'a) -> Self {
        Self { ensure: Box::new(ensure), ..self }
    }

    /// Tests a pass that takes one function at a time.
    ///
    /// # Panics
    /// As [`Check::module_pass`] does.
    #[track_caller]
    pub fn function_pass<E: fmt::Display>(
        self,
        mut pass: impl FnMut(&mut Function, &Globals) -> Result<bool, E>,
    ) -> Report {
        self.module_pass(|module| {
            let (globals, functions) = module.parts_mut();
            let step = |changed, function| Ok::<_, E>(pass(function, globals)? | changed);
            functions.iter_mut().try_fold(false, step)
        })
    }

    /// Tests a pass that takes the whole module.
    ///
    /// # Panics
    /// With the shrunk program, if the pass goes wrong; and if it changes too few programs.
    #[track_caller]
    pub fn module_pass<E: fmt::Display>(
        self,
        pass: impl FnMut(&mut Module) -> Result<bool, E>,
    ) -> Report {
        let (programs, least_changed) = (self.programs.clone(), self.least_changed);
        let mut runner = TestRunner::new(config(self.cases));
        let state = RefCell::new((self, pass, Report::default()));
        let verdict = runner.run(&programs, |program| {
            let (check, pass, report) = &mut *state.borrow_mut();
            report.programs += 1;
            report.changed += u32::from(check.judge(program, pass)?);
            Ok::<(), TestCaseError>(())
        });
        let (.., report) = state.into_inner();
        match verdict {
            // A panic in the pass comes without a listing.
            Err(TestError::Fail(why, program)) if !why.message().contains("\nbefore:\n") => {
                panic!("{why}\n\nas generated:\n{program}")
            }
            Err(TestError::Fail(why, _) | TestError::Abort(why)) => panic!("{why}"),
            Ok(()) => {}
        }
        assert!(
            f64::from(report.changed) >= least_changed * f64::from(report.programs),
            "the pass changed only {} of {} programs",
            report.changed,
            report.programs
        );
        report
    }

    fn judge<E: fmt::Display>(
        &mut self,
        mut program: Program,
        pass: impl FnOnce(&mut Module) -> Result<bool, E>,
    ) -> Result<bool, Failure> {
        if let Some(prepare) = &mut self.prepare {
            let mut module = program.module().clone();
            prepare(&mut module);
            if let Err(error) = program.verifier().module(&module) {
                let cause = format!("the prepared program does not verify: {error}");
                return Err(Failure::new(cause, &program, &module));
            }
            program = program.with_module(module);
        }
        let (after, changed) = program.transformed(pass)?;
        if !(self.ensure)(&after) {
            return Err(Failure::new("what must hold after the pass does not", &program, &after));
        }
        Ok(changed)
    }
}

impl fmt::Debug for Check<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = out.debug_struct("Check");
        out.field("programs", &self.programs).field("cases", &self.cases).finish_non_exhaustive()
    }
}
