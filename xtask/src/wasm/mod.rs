//! `cargo xtask wasm`: real programs go through `phiweb-example-wasm` with every plan checked, and
//! must then do their work as before.

pub mod programs;

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use self::programs::Program;
use crate::process::{self, Run, cargo};

#[derive(clap::Args)]
pub struct Options {
    /// The programs to try [default: all]
    programs: Vec<Program>,
    /// The cargo profile to build the example with
    #[arg(long, default_value = "quick")]
    profile: String,
}

pub fn run(options: &Options) -> Result<()> {
    let (example, work) = (build_example(&options.profile)?, tempfile::tempdir()?);
    let rewritten = work.path().join("rewritten.wasm");
    let all = options.programs.is_empty();
    for &program in if all { &programs::ALL[..] } else { &options.programs } {
        let module = program.module()?;
        let expected = program.output_of(&module)?;
        ensure!(!expected.is_empty(), "{} prints nothing", program.name());
        for flags in [&["--check"][..], &[]] {
            let trial = format!("{} with {}", program.name(), flags.join(" "));
            Command::new(&example).args([&module, &rewritten]).args(flags).read()?;
            let found = program.output_of(&rewritten).context(trial.clone())?;
            ensure!(found == expected, "{trial} prints something else");
            println!("{trial}: the same {} bytes of output", expected.len());
        }
    }
    Ok(())
}

/// Builds `phiweb-example-wasm` and its `examples/wasm-size`, and returns the path of the first.
pub fn build_example(profile: &str) -> Result<PathBuf> {
    let package = "phiweb-example-wasm";
    cargo()
        .args(["build", "--bins", "--examples", "--package", package, "--profile", profile])
        .run()?;
    Ok(process::binary(profile, package))
}
