//! `cargo xtask bench`: measures phiweb beside its peers, all in one run.
//!
//! docs/performance.md describes the method. A peer or an input that cannot be had is named, and
//! the rest still runs.

mod copies;
mod llvm;
mod one_core;
mod optimise;
mod peers;
mod plot;
mod programs;
mod report;
mod scaling;
mod skeleton;
mod ssa;
mod stats;
pub mod usage;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use serde_json::Value;

use self::report::Report;
use crate::process::{Run, binary, cargo};
use crate::{corpus, files};

#[derive(clap::Args)]
pub struct Options {
    /// Run only these sections
    sections: Vec<Section>,
    /// How often to repeat each measurement; the best counts
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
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
    /// Put the tables and the plot into docs/performance.md
    #[arg(long, conflicts_with_all = ["only", "profile", "no_build"])]
    write_docs: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Section {
    /// Time, phis and copies beside LLVM's mem2reg and spirv-opt
    Ssa,
    /// Copies on small programs, beside the exact optimum
    Copies,
    /// -O beside spirv-opt -O
    Optimise,
    /// The on-the-fly builder and dominators, beside Cranelift and petgraph
    Peers,
    /// Time and memory on shapes that make SSA code quadratic
    Scaling,
    /// A million blocks on a small stack
    Stack,
    /// Our own criterion benchmarks
    Criterion,
}

/// Real code: SPIR-V modules that are measured together.
struct Workload {
    name: &'static str,
    modules: Vec<PathBuf>,
    /// The LLVM IR that poses the same problem.
    llvm_ir: Option<PathBuf>,
}

/// What the sections share.
struct Bench<'a> {
    options: &'a Options,
    work: PathBuf,
    missing: RefCell<BTreeSet<String>>,
}

pub fn run(options: &Options) -> Result<()> {
    let bench = Bench { options, work: files::target().join("bench"), missing: RefCell::default() };
    files::fresh_folder(&bench.work)?;
    let sections = match &options.sections[..] {
        [] => Section::value_variants(),
        chosen => chosen,
    };
    bench.build(&["--package", "phiweb", "--package", "phiweb-benches"])?;

    let mut reports = vec![("machine".to_owned(), report::machine(options))];
    println!("\n{}", reports[0].1);
    for &section in sections {
        let name = section.to_possible_value().expect("none is hidden").get_name().to_owned();
        eprintln!("measuring {name} ...");
        let report = match section {
            Section::Ssa => ssa::measure(&bench)?,
            Section::Copies => copies::measure(&bench)?,
            Section::Optimise => optimise::measure(&bench)?,
            Section::Peers => peers::measure(&bench)?,
            Section::Scaling => scaling::measure(&bench)?,
            Section::Stack => scaling::small_stack(&bench)?,
            Section::Criterion => criterion(options)?,
        };
        if !report.is_empty() {
            println!("\n## {name}\n\n{report}");
            reports.push((name, report.to_string()));
        }
    }

    let missing = bench.missing.take();
    for what in &missing {
        println!("Not measured: {what}");
    }
    if options.write_docs {
        ensure!(missing.is_empty(), "docs/performance.md stays as it is: the tables have gaps");
        report::write_docs(&reports, &bench.work)?;
    }
    Ok(())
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

    /// One of the binaries under test.
    fn command(&self, name: &str) -> Command {
        Command::new(binary(&self.options.profile, name))
    }

    /// Asks one of the benches package's binaries, which answer in JSON.
    fn ask(&self, binary: &str, question: &str, modules: &[PathBuf]) -> Result<Value> {
        self.ask_with_runs(binary, question, self.options.runs, modules)
    }

    /// For a loop of milliseconds. In few rounds, one contestant can catch a quiet spell alone.
    fn ask_often(&self, binary: &str, question: &str, modules: &[PathBuf]) -> Result<Value> {
        self.ask_with_runs(binary, question, self.options.runs.saturating_mul(10), modules)
    }

    fn ask_with_runs(
        &self,
        binary: &str,
        question: &str,
        runs: u32,
        modules: &[PathBuf],
    ) -> Result<Value> {
        let answer =
            self.command(binary).args([question, &runs.to_string()]).args(modules).read()?;
        Ok(serde_json::from_str(&answer)?)
    }

    /// Measurements that take seconds are repeated less.
    fn slow_runs(&self) -> u32 {
        self.options.runs.div_ceil(4)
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

    fn corpus(&self) -> Option<Workload> {
        let modules = self.wants("corpus").then(corpus::modules)?;
        let modules = self.optional("the corpus", modules)?.into_iter().map(|module| module.path);
        Some(Workload { name: "Corpus", modules: modules.collect(), llvm_ir: None })
    }
}

/// A figure from an answer of the benches package.
fn figure(answer: &Value, name: &str) -> Option<f64> {
    Some(answer[name].as_f64().unwrap_or_else(|| panic!("no {name} in {answer}")))
}
