//! Runs compute shaders on a Vulkan driver, and compares the buffers they write.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;

use super::inputs::Input;
use crate::process::Run;
use crate::{files, tools};

/// A wrong shader may loop for ever. A right batch takes under a second.
const TIME_LIMIT: Duration = Duration::from_secs(20);

/// The words that a shader wrote, in hexadecimal.
type Buffer = Vec<String>;

pub struct Driver {
    runner: PathBuf,
    /// What each source's shader writes before phiweb has touched it.
    expected: BTreeMap<PathBuf, Buffer>,
    /// The digests of modules that wrote the right buffer.
    right: HashSet<String>,
}

impl Driver {
    pub fn new(work: &Path, inputs: &[Input]) -> Result<Self> {
        let runner = tools::build_run_compute(work).context("--no-driver skips the driver")?;
        if tools::lavapipe().is_none() {
            eprintln!("note: using your Vulkan driver; `cargo xtask install-tools` gets lavapipe");
        }
        let mut driver = Self { runner, expected: BTreeMap::new(), right: HashSet::new() };

        let runnable: Vec<(&PathBuf, &Input)> =
            inputs.iter().filter_map(|input| Some((input.source.as_ref()?, input))).collect();
        let paths: Vec<&Path> =
            runnable.iter().map(|(_, input)| input.module.path.as_path()).collect();
        for ((source, input), buffer) in runnable.into_iter().zip(driver.run(&paths)) {
            let name = &input.module.name;
            let buffer = buffer.with_context(|| format!("the Vulkan driver cannot run {name}"))?;
            // Two builds that disagree show a wrong driver, or a shader whose result is undefined.
            let expected = driver.expected.entry(source.clone()).or_insert_with(|| buffer.clone());
            ensure!(*expected == buffer, "{name} disagrees with another build of its source");
        }
        let distinct: HashSet<&Buffer> = driver.expected.values().collect();
        ensure!(distinct.len() == driver.expected.len(), "different shaders write the same buffer");
        Ok(driver)
    }

    /// States what the shaders made from `source`, which the driver cannot run itself, must write.
    pub fn expect(&mut self, source: &Path, words: &[u32]) {
        self.expected
            .insert(source.into(), words.iter().map(|word| format!("{word:08x}")).collect());
    }

    /// Turns each output that writes a wrong buffer into an error. Returns how many were compared.
    pub fn compare(&mut self, inputs: &[Input], outputs: &mut [Result<PathBuf>]) -> Result<usize> {
        let (mut compared, mut unknown) = (0, Vec::new());
        for (index, (input, output)) in inputs.iter().zip(outputs.iter()).enumerate() {
            if let (Some(source), Ok(path)) = (&input.source, output) {
                compared += 1;
                let digest = files::sha256(files::read(path)?);
                if !self.right.contains(&digest) {
                    unknown.push((index, source, path.clone(), digest));
                }
            }
        }
        let paths: Vec<&Path> = unknown.iter().map(|(_, _, path, _)| path.as_path()).collect();
        let buffers = self.run(&paths);
        for ((index, source, path, digest), buffer) in unknown.into_iter().zip(buffers) {
            match buffer.and_then(|found| same_buffer(&self.expected[source], &found)) {
                Ok(()) => drop(self.right.insert(digest)),
                Err(error) => outputs[index] = Err(error.context(path.display().to_string())),
            }
        }
        Ok(compared)
    }

    /// Fails unless the module at `path`, which was made from `input`, writes what that does.
    pub fn check(&self, input: &Input, path: &Path) -> Result<()> {
        let Some(source) = &input.source else { return Ok(()) };
        same_buffer(&self.expected[source], &self.run_batch(&[path])?[0])
    }

    /// Starting the driver costs more than a shader does, so modules go in batches.
    fn run(&self, modules: &[&Path]) -> Vec<Result<Buffer>> {
        let batches = modules.par_chunks(10).flat_map_iter(|batch| match self.run_batch(batch) {
            Ok(buffers) => buffers.into_iter().map(Ok).collect::<Vec<_>>(),
            // Find out which module it was.
            Err(_) => batch.iter().map(|&one| Ok(self.run_batch(&[one])?.remove(0))).collect(),
        });
        batches.collect()
    }

    fn run_batch(&self, modules: &[&Path]) -> Result<Vec<Buffer>> {
        let mut command = Command::new(&self.runner);
        command.args(modules).envs(tools::driver_environment());
        let printed = command.read_within(TIME_LIMIT)?;
        let buffers: Vec<Buffer> =
            printed.lines().map(|line| line.split(' ').map(Into::into).collect()).collect();
        ensure!(buffers.len() == modules.len(), "the runner printed {} lines", buffers.len());
        Ok(buffers)
    }
}

fn same_buffer(expected: &Buffer, found: &Buffer) -> Result<()> {
    ensure!(expected.len() == found.len(), "the buffer has {} words", found.len());
    let Some(word) = expected.iter().zip(found).position(|(a, b)| a != b) else { return Ok(()) };
    let (invocation, lane) = (word / 4, ["x", "y", "z", "w"][word % 4]);
    Err(anyhow!(
        "WRONG RESULT: invocation {invocation} gives {lane} = {}, not {}",
        found[word],
        expected[word]
    ))
}
