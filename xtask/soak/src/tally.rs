//! How much a soak has shown. A pass that changed nothing was not tested.

use std::collections::BTreeMap;
use std::fmt;

/// What one program that passed has shown.
#[derive(Default)]
pub struct Evidence {
    /// Each pass that ran, and whether it changed anything.
    pub passes: Vec<(&'static str, bool)>,
    pub runs: u64,
    /// The runs that reached their end, with no undefined behaviour.
    pub whole_runs: u64,
}

#[derive(Default)]
pub struct Tally {
    pub programs: u64,
    pub failures: u64,
    runs: u64,
    whole_runs: u64,
    /// For each pass, how often it ran and how often it changed something.
    passes: BTreeMap<&'static str, (u64, u64)>,
}

impl Tally {
    pub fn add(&mut self, evidence: &Evidence) {
        self.programs += 1;
        self.runs += evidence.runs;
        self.whole_runs += evidence.whole_runs;
        for &(name, changed) in &evidence.passes {
            let (ran, changes) = self.passes.entry(name).or_default();
            *ran += 1;
            *changes += u64::from(changed);
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{:22}{:>10}{:>10}", "pass", "ran", "changed")?;
        for (name, (ran, changed)) in &self.passes {
            writeln!(out, "{name:22}{ran:>10}{changed:>10}")?;
        }
        let Self { programs, failures, runs, whole_runs, .. } = self;
        writeln!(out, "{whole_runs} of {runs} runs of the originals had no undefined behaviour")?;
        write!(out, "{programs} programs passed and {failures} failed ")
    }
}
