//! `cargo xtask wasm`: real programs go through `phiweb-example-wasm` with every plan checked, and
//! must then do their work as before.

pub mod programs;

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use self::programs::Program;
use crate::process::{self, Run, cargo};

pub const EXAMPLE: &str = "phiweb-example-wasm";

#[derive(clap::Args)]
pub struct Options {
    /// The programs to try [default: all]
    programs: Vec<Program>,
    /// Use this build of the example, rather than make an optimised one
    #[arg(long)]
    binary: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let example = match &options.binary {
        Some(binary) => binary.clone(),
        None => {
            cargo().args(["build", "--package", EXAMPLE, "--profile", "quick"]).run()?;
            process::binary("quick", EXAMPLE)
        }
    };
    let work = tempfile::tempdir()?;
    let rewritten = work.path().join("rewritten.wasm");
    let all = options.programs.is_empty();
    for &program in if all { &programs::ALL[..] } else { &options.programs } {
        let module = program.module()?;
        let expected = program.output_of(&module)?;
        ensure!(!expected.is_empty(), "{} prints nothing", program.name());
        for flags in [&["--check"][..], &["--check", "--restructure"]] {
            let trial = format!("{} with {}", program.name(), flags.join(" "));
            Command::new(&example).args([&module, &rewritten]).args(flags).read()?;
            let found = program.output_of(&rewritten).context(trial.clone())?;
            ensure!(found == expected, "{trial} prints something else");
            println!("{trial}: the same {} bytes of output", expected.len());
        }
    }
    Ok(())
}
