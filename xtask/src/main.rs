//! Development tasks, run as `cargo xtask COMMAND`. One module holds each command.

mod bench;
mod cases;
mod check_install;
mod compat;
mod conformance;
mod corpus;
mod files;
mod grammar;
mod install_tools;
mod process;
mod soak;
mod spirv;
mod tidy;
mod tools;
mod unstructure;
mod wasm;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

/// Development tasks of the phiweb workspace.
///
/// Tools and downloaded inputs are kept in target/, or in $PHIWEB_CACHE if that is set.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Measure phiweb beside its peers
    Bench(bench::Options),
    /// Run the commands that the files in xtask/cases state
    Cases(cases::Options),
    /// Package the crates, and use them from outside the checkout
    CheckInstall,
    /// Compare the public API with the release, and open files saved by it
    Compat(compat::Options),
    /// Judge phiweb's output with the SPIR-V validator and a Vulkan driver
    Conformance(conformance::Options),
    /// Build the corpus of real shaders from pinned packages
    Corpus(corpus::Options),
    /// Generate the SPIR-V tables from the JSON grammar of Khronos
    Grammar(grammar::Options),
    /// Install spirv-tools, glslang, lavapipe, Node.js and binaryen from conda-forge, with micromamba
    InstallTools,
    /// Run a million generated programs through every pass
    Soak(soak::Options),
    /// Check which crate depends on which
    Tidy,
    /// Run real WebAssembly programs before and after phiweb-example-wasm
    Wasm(wasm::Options),
    /// Print the CPU time and peak memory of a program, for `bench`
    #[command(hide = true)]
    Usage { program: OsString, arguments: Vec<OsString> },
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Bench(options) => bench::run(&options),
        Task::Cases(options) => cases::run(&options),
        Task::CheckInstall => check_install::run(),
        Task::Compat(options) => compat::run(&options),
        Task::Conformance(options) => conformance::run(&options),
        Task::Corpus(options) => corpus::run(&options),
        Task::Grammar(options) => grammar::run(&options),
        Task::InstallTools => install_tools::run(),
        Task::Soak(options) => soak::run(&options),
        Task::Tidy => tidy::run(),
        Task::Wasm(options) => wasm::run(&options),
        Task::Usage { program, arguments } => bench::usage::run(&program, &arguments),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
