//! Runs `phiweb opt` and spirv-opt on one thread, and gathers what they took and left.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use super::usage::Usage;
use super::{Bench, figure};
use crate::files;
use crate::process::Run;

/// What `--stats` wrote.
pub struct Stats(Value);

impl Stats {
    /// The time in the passes whose name is `wanted`.
    pub fn seconds_in(&self, wanted: impl Fn(&str) -> bool) -> Option<f64> {
        let passes = self.0["passes"].as_array()?.iter();
        let passes = passes.filter(|pass| pass["name"].as_str().is_some_and(&wanted));
        passes.map(|pass| Some(figure(pass, "nanos")? * 1e-9)).sum()
    }

    pub fn phis_added(&self) -> Option<f64> {
        Some(figure(&self.0["after"], "phis")? - figure(&self.0["before"], "phis")?)
    }

    pub fn copies(&self) -> Option<f64> {
        figure(&self.0["after"], "copies")
    }
}

impl Bench<'_> {
    /// Where the result for a file or a folder goes.
    pub(super) fn output_for(&self, input: &Path) -> PathBuf {
        self.work.join("output/result").with_extension(input.extension().unwrap_or_default())
    }

    /// The last result goes first, lest the next tool be charged for freeing it.
    fn with_files(&self, mut command: Command, input: &Path) -> Result<Command> {
        files::fresh_folder(&self.work.join("output"))?;
        command.arg(input).arg("-o").arg(self.output_for(input));
        Ok(command)
    }

    fn opt(&self, input: &Path, arguments: &[&str]) -> Result<Command> {
        let mut command = self.command("phiweb");
        command.args(["opt", "--jobs", "1"]).args(arguments);
        self.with_files(command, input)
    }

    /// Each pass's time in `phiweb opt`, on a file or a folder.
    pub(super) fn phiweb_stats(&self, input: &Path, arguments: &[&str]) -> Result<Stats> {
        let printed = self.opt(input, arguments)?.args(["--stats", "-"]).read()?;
        Ok(Stats(serde_json::from_str(&printed)?))
    }

    /// The whole process of `phiweb opt`, on a file or a folder.
    pub(super) fn phiweb_usage(&self, input: &Path, arguments: &[&str]) -> Result<Usage> {
        Usage::of(&self.opt(input, arguments)?)
    }

    /// The whole process of spirv-opt, which is spared the validation of its input.
    pub(super) fn spirv_opt_usage(&self, tool: &Path, input: &Path, flag: &str) -> Result<Usage> {
        let mut command = Command::new(tool);
        command.args(["--skip-validation", flag]);
        Usage::of(&self.with_files(command, input)?)
    }
}
