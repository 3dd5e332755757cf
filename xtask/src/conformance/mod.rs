//! `cargo xtask conformance`: lets the SPIR-V validator and a Vulkan driver judge phiweb's output.
//!
//! Every pipeline runs on every input, and spirv-val must accept the result. Our own compute shaders
//! must also write the same buffer before and after.

mod driver;
mod drop_in;
mod generate;
mod gotos;
mod hlsl;
mod inputs;
mod next_tools;
mod pipelines;
mod random;
mod size;
mod structure;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use rayon::prelude::*;

use self::driver::Driver;
use self::inputs::Input;
use self::next_tools::NextTools;
use self::pipelines::{Pipeline, Route};
use crate::process::{Run, build_phiweb};
use crate::{files, spirv, tools};

/// Longer than this on one shader is a hang.
const TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Options {
    /// Run only these suites
    #[arg(long, value_delimiter = ',', conflicts_with = "passes")]
    suite: Vec<Suite>,
    /// Run only this pipeline: passes joined by commas, `-O`, `none`, or `spirv-opt` and its flags; may be repeated
    #[arg(long, allow_hyphen_values = true)]
    passes: Vec<String>,
    /// Send the results of --passes on to naga and SPIRV-Cross
    #[arg(long, requires = "passes")]
    next_tools: bool,
    /// Use only inputs whose GROUP/NAME contains this, such as `own/`, `ggml/` or `debug/`
    #[arg(long, default_value = "", hide_default_value = true)]
    only: String,
    /// Test this binary, and build none
    #[arg(long)]
    binary: Option<PathBuf>,
    /// How many random pass orders to try
    #[arg(long, default_value_t = 20)]
    orders: usize,
    /// How many random shaders to generate, named `own/BUILD/random-SEED`
    #[arg(long, default_value_t = 4)]
    shaders: u64,
    /// The seed of the random orders, and of the first random shader
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Do not run shaders on a Vulkan driver
    #[arg(long)]
    no_driver: bool,
    /// How many failures of a pipeline to show in full
    #[arg(long, default_value_t = 3)]
    show: usize,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Suite {
    /// Into SSA, out of it, -O, and a back end's pipeline
    Main,
    /// From SPIR-V to text and back
    Text,
    /// -O, then naga and SPIRV-Cross
    NextTools,
    /// phiweb-spirv-opt: -O and the next tools, a stripped run and a frozen run
    SpirvOpt,
    /// Each pass alone
    Alone,
    /// Each pass on inlined code in SSA form, where it has more to do
    AfterSsa,
    /// Seeded random pass orders
    Random,
    /// Loads, stores and instructions left, beside spirv-opt
    Size,
    /// Unoptimised HLSL, through `phiweb-spirv-opt --legalize-hlsl`
    Hlsl,
    /// Shaders without their merge instructions, and generated gotos, through `structurize`
    Structure,
}

/// The binary under test, and the validator.
struct Judge {
    phiweb: PathBuf,
    validator: PathBuf,
    /// Modules that were accepted already: many passes leave many inputs as they are.
    accepted: Mutex<HashSet<(String, String)>>,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
}

pub fn run(options: &Options) -> Result<()> {
    let suites = match (&options.suite[..], &options.passes[..]) {
        ([], []) => Suite::value_variants(),
        (suites, _) => suites,
    };
    let validator = tools::SPIRV_VAL.find()?;
    let work = files::target().join("conformance");
    files::fresh_folder(&work)?;
    let inputs = inputs::gather(options, &work.join("inputs"))?;
    ensure!(!inputs.is_empty(), "no input's name contains {:?}", options.only);
    let runs_shaders = !options.no_driver && inputs.iter().any(|input| input.source.is_some());
    let mut driver = runs_shaders.then(|| Driver::new(&work, &inputs)).transpose()?;
    let phiweb = options.binary.clone().map_or_else(|| build_phiweb("quick"), Ok)?;
    let judge = Judge { phiweb, validator, accepted: Mutex::default() };

    let mut pipelines: Vec<Pipeline> = options
        .passes
        .iter()
        .map(|passes| match options.next_tools {
            true => Pipeline::direct(passes).and_next_tools(),
            false => Pipeline::direct(passes),
        })
        .collect();
    for &suite in suites {
        pipelines.extend(pipelines::of_suite(suite, &judge.phiweb, options)?);
    }
    let mut tally = Tally::default();
    for (number, pipeline) in pipelines.iter().enumerate() {
        let (start, folder) = (Instant::now(), work.join(number.to_string()));
        let mut outcomes: Vec<Result<PathBuf>> =
            inputs.par_iter().map(|input| judge.transform(pipeline, input, &folder)).collect();
        let ran = driver.as_mut().map_or(Ok(0), |driver| driver.compare(&inputs, &mut outcomes))?;
        if pipeline.goes_on {
            NextTools::find()?.judge(&inputs, &mut outcomes, driver.as_mut())?;
        }
        if tally.report(&pipeline.to_string(), &inputs, outcomes, (ran, start), options.show) {
            std::fs::remove_dir_all(folder)?;
        }
    }
    if suites.contains(&Suite::Structure) {
        let (folder, driver) = (work.join("structure"), driver.as_mut());
        structure::Suite { judge: &judge, options, folder, driver, tally: &mut tally }
            .run(&inputs)?;
    }
    if suites.contains(&Suite::Hlsl) {
        hlsl::legalize(&judge, &work, options.show, &mut tally)?;
    }
    if suites.contains(&Suite::Size) {
        size::compare(&judge, &inputs, &work, &mut tally)?;
    }

    println!("conformance: {} passed, {} failed", tally.passed, tally.failed);
    ensure!(tally.failed == 0, "the failing outputs are under {}", work.display());
    Ok(())
}

impl Tally {
    /// Counts and prints one pipeline's outcomes. Returns whether all are right.
    fn report(
        &mut self,
        title: &str,
        inputs: &[Input],
        outcomes: Vec<Result<PathBuf>>,
        (ran, start): (usize, Instant),
        in_full: usize,
    ) -> bool {
        let failures: Vec<(&str, anyhow::Error)> = (inputs.iter().zip(outcomes))
            .filter_map(|(input, outcome)| Some((input.module.name.as_str(), outcome.err()?)))
            .collect();
        let right = inputs.len() - failures.len();
        println!(
            "{} {title}: {right} of {} right, {ran} compared on the driver, {:.1} s",
            if failures.is_empty() { "ok  " } else { "FAIL" },
            inputs.len(),
            start.elapsed().as_secs_f64(),
        );
        show_failures(&failures, in_full);
        self.passed += right;
        self.failed += failures.len();
        failures.is_empty()
    }
}

fn show_failures(failures: &[(&str, anyhow::Error)], in_full: usize) {
    for (name, error) in failures.iter().take(in_full) {
        let message = format!("{error:#}");
        let lines: Vec<&str> = message.lines().filter(|line| !line.is_empty()).collect();
        // The last line holds the command that failed.
        let (last, rest) = lines.split_last().unwrap_or((&"", &[]));
        println!("     {name}");
        rest.iter().take(6).chain([last]).for_each(|line| println!("       {line}"));
    }
    let others: Vec<&str> = failures.iter().skip(in_full).map(|failure| failure.0).collect();
    if !others.is_empty() {
        let more = if others.len() > 10 { ", ..." } else { "" };
        println!("     and {}{more}", others[..others.len().min(10)].join(", "));
    }
}

impl Judge {
    /// Runs a pipeline on an input, checks the result, and returns where in `folder` it is.
    fn transform(&self, pipeline: &Pipeline, input: &Input, folder: &Path) -> Result<PathBuf> {
        let module = &input.module;
        let file = |suffix: &str| folder.join(format!("{}{suffix}", module.name));
        let (output, arguments) = (file(".spv"), pipeline.arguments());
        files::create_parent(&output)?;
        match pipeline.route {
            Route::DropIn => {
                drop_in::run(&self.phiweb, &self.validator, arguments[0], &module.path, &output)?;
            }
            Route::Direct => self.opt(&module.path, &output, &arguments)?,
            Route::ThroughText => {
                let (text, again) = (file(".pw"), file(".again.pw"));
                self.opt(&module.path, &text, &arguments)?;
                self.opt(&text, &again, &[])?;
                same_bytes(&text, &again).context("parsing and printing changes the text")?;
                self.opt(&text, &output, &[])?;
            }
            Route::SerialAndParallel => {
                let serial = file(".serial.spv");
                for (path, jobs) in [(&serial, "1"), (&output, "3")] {
                    self.opt(&module.path, path, &[&arguments[..], &["--jobs", jobs]].concat())?;
                }
                same_bytes(&serial, &output).context("--jobs changes the output")?;
            }
        }
        self.validate(&output, &module.env)?;
        if pipeline.leaves_no_phi() {
            let phis = spirv::count(&output)?.phis;
            ensure!(phis == 0, "{phis} OpPhi are left in {}", output.display());
        }
        Ok(output)
    }

    fn opt(&self, input: &Path, output: &Path, arguments: &[&str]) -> Result<()> {
        let mut command = Command::new(&self.phiweb);
        command.arg("opt").arg(input).arg("-o").arg(output).args(arguments).arg("--verify");
        command.read_within(TIME_LIMIT).map(drop)
    }

    fn validate(&self, path: &Path, env: &str) -> Result<()> {
        let key = (files::sha256(files::read(path)?), env.to_owned());
        let accepted = || self.accepted.lock().expect("no thread panics");
        if !accepted().contains(&key) {
            Command::new(&self.validator).args(["--target-env", env]).arg(path).read()?;
            accepted().insert(key);
        }
        Ok(())
    }
}

fn same_bytes(a: &Path, b: &Path) -> Result<()> {
    ensure!(files::read(a)? == files::read(b)?, "{} differs from {}", a.display(), b.display());
    Ok(())
}
