//! The `phiweb` command. `docs/command-line.md` describes it.

#![forbid(unsafe_code)]

mod batch;
mod check;
mod dot;
mod entry;
mod gotos;
mod opt;
mod passes;
mod run;
#[path = "../shared/mod.rs"]
mod shared;
mod steps;

use clap::Parser;
use failure::Failure;
use shared::{encoded, failure, input, memory, output, stats};
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  phiweb opt shader.spv -O -o small.spv          Optimise a shader
  phiweb opt shader.spv --passes vars-to-ssa     Show it in SSA form
  phiweb run sum.pw 10                           Interpret a function
  phiweb dot shader.spv | dot -Tsvg > graph.svg  Draw its control flow

Exit status: 0 done, 1 a file was refused or could not be read or written, 2 a wrong call.";

/// Takes programs into SSA form and out again, and optimises SPIR-V.
///
/// Files are binary SPIR-V (.spv) or phiweb's text format (.pw).
#[derive(Parser)]
#[command(name = "phiweb", version, after_help = EXAMPLES)]
enum Command {
    /// Run passes on modules, or convert between SPIR-V and text
    Opt(opt::Options),
    /// Interpret a function, and print what it emits and then what it returns
    Run(run::Options),
    /// Read and verify modules
    Check(check::Options),
    /// Draw control-flow graphs in Graphviz's language
    Dot(dot::Options),
    /// List the passes
    Passes,
}

fn main() -> ExitCode {
    phiweb::ir::room::watch();
    let mut call = run::shield_negative_literals(std::env::args_os());
    opt::close_bare_print_after(&mut call);
    let outcome = match Command::parse_from(call) {
        Command::Opt(options) => opt::execute(&options),
        Command::Run(options) => run::execute(&options),
        Command::Check(options) => check::execute(&options),
        Command::Dot(options) => dot::execute(&options),
        Command::Passes => passes::execute(),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}
