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

    /// The whole process as a user runs it, without `--stats`, and what it leaves.
    fn whole_process(
        &self,
        command: impl Fn() -> Command,
        runs: u32,
        modules: &[PathBuf],
    ) -> Result<(Usage, Counts)> {
        let (mut total, mut counts) = (Usage::default(), Vec::new());
        let output = self.work.join("output.spv");
        for module in modules {
            total = total.then(Usage::best_of(runs, command().arg(module).arg("-o").arg(&output))?);
            counts.push(spirv::count(&output)?);
        }
        Ok((total, counts.into_iter().sum()))
    }

    /// `phiweb opt` and spirv-opt on the same modules. The second is `None` if it is missing.
    pub(super) fn beside_spirv_opt(
        &self,
        modules: &[PathBuf],
        ours: &[&str],
        theirs: &str,
    ) -> Result<[Option<(Usage, Counts)>; 2]> {
        let with = |mut command: Command, arguments: &[&str]| {
            command.args(arguments);
            command
        };
        let ours = [&["opt", "--jobs", "1"], ours].concat();
        let ours =
            self.whole_process(|| with(self.command("phiweb"), &ours), self.slow_runs(), modules)?;
        let theirs = tools::SPIRV_OPT.find().and_then(|tool| {
            let command = || with(Command::new(&tool), &["--skip-validation", theirs]);
            self.whole_process(command, self.slow_runs(), modules)
        });
        Ok([Some(ours), self.optional("spirv-opt", theirs)])
    }
}
