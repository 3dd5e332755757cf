//! Runs `phiweb opt` and spirv-opt on one thread, and gathers what they took and left.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::Bench;
use super::usage::Usage;
use crate::spirv::{self, Counts};
use crate::{files, tools};

/// Totals over some files, each run in a process of its own.
#[derive(Clone, Default)]
pub struct Stats {
    /// The seconds in each pass that ran, in order, from `--stats`.
    passes: Vec<(String, f64)>,
    pub usage: Usage,
    pub phis_added: f64,
    pub copies: f64,
}

impl Stats {
    pub fn seconds(&self) -> f64 {
        self.passes.iter().map(|pass| pass.1).sum()
    }

    pub fn seconds_in(&self, name: &str) -> f64 {
        self.passes.iter().filter(|pass| pass.0 == name).map(|pass| pass.1).sum()
    }

    /// The better of two runs of the same job.
    pub fn min(mut self, other: Self) -> Self {
        for (pass, again) in self.passes.iter_mut().zip(&other.passes) {
            pass.1 = pass.1.min(again.1);
        }
        Self { usage: self.usage.min(other.usage), ..self }
    }

    fn add(&mut self, json: &Value, usage: Usage) -> Option<()> {
        for pass in json["passes"].as_array()? {
            self.passes.push((pass["name"].as_str()?.to_owned(), pass["nanos"].as_f64()? * 1e-9));
        }
        self.usage = self.usage.then(usage);
        self.phis_added += json["after"]["phis"].as_f64()? - json["before"]["phis"].as_f64()?;
        self.copies += json["after"]["copies"].as_f64()?;
        Some(())
    }
}

impl Bench<'_> {
    pub(super) fn phiweb(&self, inputs: &[PathBuf], arguments: &[&str]) -> Result<Stats> {
        let (mut stats, file) = (Stats::default(), self.work.join("stats.json"));
        for input in inputs {
            let output =
                self.work.join("output").with_extension(input.extension().unwrap_or_default());
            let mut command = self.command("phiweb");
            command.arg("opt").arg(input).arg("-o").arg(output).args(arguments);
            let usage = Usage::of(command.args(["--jobs", "1", "--stats"]).arg(&file))?;
            let json = serde_json::from_slice(&files::read(&file)?)?;
            stats.add(&json, usage).with_context(|| format!("--stats wrote {json}"))?;
        }
        Ok(stats)
    }

    pub(super) fn best_phiweb(
        &self,
        runs: u32,
        inputs: &[PathBuf],
        arguments: &[&str],
    ) -> Result<Stats> {
        let once = || self.phiweb(inputs, arguments);
        (1..runs).try_fold(once()?, |best, _| Ok(best.min(once()?)))
    }

    /// `phiweb opt` and spirv-opt as users run them, in turns, on the same modules.
    pub(super) fn beside_spirv_opt(
        &self,
        modules: &[PathBuf],
        ours: &[&str],
        theirs: &str,
    ) -> Result<Duel> {
        let output = self.work.join("output.spv");
        let run = |command: &mut Command, module: &PathBuf| {
            let usage = Usage::of(command.arg(module).arg("-o").arg(&output))?;
            anyhow::Ok(Side { usage, after: spirv::count(&output)? })
        };
        let spirv_opt = self.optional("spirv-opt", tools::SPIRV_OPT.find());
        let (mut before, mut our_runs, mut their_runs) = (Vec::new(), Vec::new(), Vec::new());
        'modules: for module in modules {
            let (mut our_turns, mut their_turns) = (Vec::new(), Vec::new());
            for _ in 0..self.slow_runs() {
                if let Some(tool) = &spirv_opt {
                    let Ok(side) =
                        run(Command::new(tool).args(["--skip-validation", theirs]), module)
                    else {
                        eprintln!("spirv-opt {theirs} fails on {}", module.display());
                        continue 'modules;
                    };
                    their_turns.push(side);
                }
                let mut phiweb = self.command("phiweb");
                our_turns.push(run(phiweb.args(["opt", "--jobs", "1"]).args(ours), module)?);
            }
            our_runs.extend(our_turns.into_iter().reduce(Side::min));
            their_runs.extend(their_turns.into_iter().reduce(Side::min));
            before.push(spirv::count(module)?);
        }
        Ok(Duel {
            left_out: modules.len() - before.len(),
            before: before.into_iter().sum(),
            ours: our_runs.into_iter().reduce(Side::then),
            theirs: their_runs.into_iter().reduce(Side::then),
        })
    }
}

/// Totals over the modules that spirv-opt can handle; over all, if it is missing.
pub struct Duel {
    pub left_out: usize,
    pub before: Counts,
    pub ours: Option<Side>,
    pub theirs: Option<Side>,
}

#[derive(Clone, Copy)]
pub struct Side {
    pub usage: Usage,
    pub after: Counts,
}

impl Side {
    fn min(self, again: Self) -> Self {
        Self { usage: self.usage.min(again.usage), ..self }
    }

    fn then(self, next: Self) -> Self {
        Self {
            usage: self.usage.then(next.usage),
            after: [self.after, next.after].into_iter().sum(),
        }
    }
}
