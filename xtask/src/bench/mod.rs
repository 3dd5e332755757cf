//! `cargo xtask bench`: measures phiweb beside its peers, all in one run.
//!
//! docs/performance.md describes the method. A peer or an input that cannot be had is named, and
//! the rest still runs.

mod copies;
mod docs;
mod llvm;
mod module_shapes;
mod one_core;
mod optimise;
mod packing;
mod peers;
mod plot;
mod programs;
mod report;
mod scaling;
mod shader_shapes;
mod skeleton;
mod ssa;
mod stats;
mod structure;
mod turns;
pub mod usage;
mod wasm;
mod whole_process;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use serde_json::Value;

use self::one_core::on_one_core;
use self::programs::Workload;
use self::report::Report;
use self::turns::Turns;
use crate::files;
use crate::process::{Run, binary, cargo};

/// With fewer, the slow contestants take too few turns for an unsteady run to show.
const RUNS: u32 = 9;

#[derive(clap::Args)]
pub struct Options {
    /// Run only these sections
    sections: Vec<Section>,
    /// How many turns the contestants take; slow ones take fewer
    #[arg(long, default_value_t = RUNS, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Use only workloads and shapes whose name contains this, such as `sqlite` or `ladder`
    #[arg(long, default_value = "", hide_default_value = true)]
    only: String,
    /// The cargo profile to measure; `quick` builds faster
    #[arg(long, default_value = "release")]
    profile: String,
    /// Measure the binaries as they were last built
    #[arg(long)]
    no_build: bool,
    /// Put the tables and the plot into docs/performance.md, and the headlines into the README
    #[arg(long, conflicts_with_all = ["only", "profile", "no_build"])]
    write_docs: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Section {
    /// Time, phis and copies beside LLVM's mem2reg and NIR
    Ssa,
    /// The whole process of going into SSA, beside spirv-opt
    Process,
    /// Copies on small programs, beside the exact optimum
    Copies,
    /// Registers, copies and time of from-ssa-packed, beside from-ssa and the lower bound
    Packing,
    /// -O beside spirv-opt -O
    Optimise,
    /// The on-the-fly builder and dominators, beside Cranelift and petgraph
    Peers,
    /// Real WebAssembly programs through SSA and packing, beside binaryen
    Wasm,
    /// Structurizing real programs, beside SPIR-T
    Structure,
    /// Structurizing graphs that make that quadratic
    HardGraphs,
    /// Time and memory on shapes that make SSA code quadratic
    Scaling,
    /// A million blocks on a small stack
    Stack,
    /// Our own criterion benchmarks, which run only if named
    Criterion,
}

/// What the sections share.
struct Bench<'a> {
    options: &'a Options,
    work: PathBuf,
    missing: RefCell<BTreeSet<String>>,
}

pub fn run(options: &Options) -> Result<()> {
    ensure!(
        !options.write_docs || options.runs >= RUNS,
        "--write-docs needs --runs of at least {RUNS}"
    );
    let bench = Bench { options, work: files::target().join("bench"), missing: RefCell::default() };
    files::fresh_folder(&bench.work)?;
    let mut sections = options.sections.clone();
    if sections.is_empty() {
        sections.extend(Section::value_variants().iter().filter(|&&it| it != Section::Criterion));
    }
    bench.build(&["--package", "phiweb", "--package", "phiweb-benches"])?;
    if sections.contains(&Section::Peers) || sections.contains(&Section::Structure) {
        // Now, while every core may be used. The section reports a failure.
        _ = bench.build_peers();
    }
    if sections.contains(&Section::Wasm) {
        wasm::build(&bench)?;
    }

    let (machine, mut unwritten) = (report::machine(options), Vec::new());
    println!("\n{machine}");
    for section in sections {
        let name = section.to_possible_value().expect("none is hidden").get_name().to_owned();
        eprintln!("measuring {name} ...");
        let report = on_one_core(|| section.measure(&bench))?;
        if !report.is_empty() {
            println!("\n## {name}\n\n{report}");
        }
        let missing = bench.missing.take();
        missing.iter().for_each(|what| println!("Not measured: {what}"));
        if !missing.is_empty() || !report.is_steady() {
            unwritten.push(name);
        } else if options.write_docs && !report.is_empty() {
            docs::write(&name, &report, &machine, &bench.work)?;
        }
    }
    ensure!(
        !options.write_docs || unwritten.is_empty(),
        "sections with gaps or unsteady turns were not written; try `cargo xtask bench --write-docs {}`",
        unwritten.join(" ")
    );
    Ok(())
}

impl Section {
    fn measure(self, bench: &Bench) -> Result<Report> {
        match self {
            Self::Ssa => ssa::measure(bench),
            Self::Process => whole_process::measure(bench),
            Self::Copies => copies::measure(bench),
            Self::Packing => packing::measure(bench),
            Self::Optimise => optimise::measure(bench),
            Self::Peers => peers::measure(bench),
            Self::Wasm => wasm::measure(bench),
            Self::Structure => structure::measure(bench),
            Self::HardGraphs => structure::hard_graphs(bench),
            Self::Scaling => scaling::measure(bench),
            Self::Stack => scaling::small_stack(bench),
            Self::Criterion => criterion(bench.options),
        }
    }
}

/// Criterion prints its own results.
fn criterion(options: &Options) -> Result<Report> {
    cargo()
        .args(["bench", "--package", "phiweb-benches", "--bench", "passes"])
        .args(["--profile", &options.profile, "--", &options.only])
        .run()?;
    Ok(Report::default())
}

impl Bench<'_> {
    fn build(&self, what: &[&str]) -> Result<()> {
        if self.options.no_build {
            return Ok(());
        }
        cargo().args(["build", "--profile", &self.options.profile]).args(what).run()
    }

    fn build_peers(&self) -> Result<()> {
        self.build(&["--package", "phiweb-benches", "--features", "peers", "--bin", "peers"])
    }

    /// One of the binaries under test.
    fn command(&self, name: &str) -> Command {
        Command::new(binary(&self.options.profile, name))
    }

    /// Asks one of the benches package's binaries, which answer in JSON.
    fn ask(&self, binary: &str, question: &str, modules: &[&Path]) -> Result<Value> {
        self.ask_with_runs(binary, question, self.options.runs, modules)
    }

    /// For a loop of milliseconds. In few rounds, one contestant can catch a quiet spell alone.
    fn ask_often(&self, binary: &str, question: &str, modules: &[&Path]) -> Result<Value> {
        self.ask_with_runs(binary, question, self.options.runs.saturating_mul(10), modules)
    }

    fn ask_with_runs(
        &self,
        binary: &str,
        question: &str,
        runs: u32,
        modules: &[&Path],
    ) -> Result<Value> {
        let answer =
            self.command(binary).args([question, &runs.to_string()]).args(modules).read()?;
        Ok(serde_json::from_str(&answer)?)
    }

    fn turns(&self) -> u32 {
        self.options.runs
    }

    /// For turns that take seconds.
    fn slow_turns(&self) -> u32 {
        self.options.runs.div_ceil(2)
    }

    /// Notes why `what` cannot be had, to say so at the end.
    fn optional<T>(&self, what: &str, outcome: Result<T>) -> Option<T> {
        let note = |error| self.missing.borrow_mut().insert(format!("{what}: {error:#}"));
        outcome.map_err(note).ok()
    }

    fn wants(&self, name: &str) -> bool {
        name.to_lowercase().contains(&self.options.only.to_lowercase())
    }

    /// The C programs that can be had.
    fn programs(&self) -> Vec<Workload> {
        let wanted = programs::ALL.iter().filter(|program| self.wants(program.name));
        wanted.filter_map(|program| self.optional(program.name, program.workload())).collect()
    }
}

/// A figure from an answer of the benches package.
fn figure(answer: &Value, name: &str) -> Option<f64> {
    Some(answer[name].as_f64().unwrap_or_else(|| panic!("no {name} in {answer}")))
}

/// A figure for each turn from such an answer.
fn turns_in(answer: &Value, name: &str) -> Turns {
    let turns = answer[name].as_array().unwrap_or_else(|| panic!("no {name} in {answer}"));
    turns.iter().filter_map(Value::as_f64).collect()
}
