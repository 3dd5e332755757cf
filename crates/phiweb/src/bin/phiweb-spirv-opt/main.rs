//! The `phiweb-spirv-opt` command, which takes spirv-opt's flags. `docs/switching.md` describes it.

#![forbid(unsafe_code)]

mod arguments;
mod edits;
mod environment;
mod flags;
mod request;
#[allow(dead_code, reason = "`phiweb` uses the rest")]
#[path = "../shared/mod.rs"]
mod shared;

use arguments::Argument;
use flags::{Action, FLAGS};
use phiweb::{Pipeline, Report};
use request::Request;
use shared::encoded::Encoded;
use shared::failure::{self, Failure, Outcome, is_standard_stream, shown, tell, tell_module};
use shared::input::{Format, Input, Source};
use shared::output::{Output, print};
use shared::stats;
use std::io::IsTerminal;
use std::path::Path;
use std::process::ExitCode;

const VERSION: &str = concat!(
    "phiweb-spirv-opt ",
    env!("CARGO_PKG_VERSION"),
    ", for the flags of SPIRV-Tools v2026.4\n"
);

const INTRODUCTION: &str = "\
Optimises a SPIR-V module. It takes the flags of spirv-opt, and runs passes in their order.

Usage: phiweb-spirv-opt [FLAG...] [INPUT] -o OUTPUT

With no INPUT, or with -, it reads standard input. `phiweb passes` describes the passes.
Exit status: 0 done, 1 a file was refused or could not be read or written, 2 a wrong call.

Flags:
";

fn main() -> ExitCode {
    phiweb::ir::room::watch();
    execute().map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn execute() -> Outcome {
    let arguments = arguments::split(std::env::args_os().skip(1))?;
    for argument in &arguments {
        match argument {
            Argument::Flag(flag, _) if matches!(flag.action, Action::Help) => return print(&help()),
            Argument::Flag(flag, _) if matches!(flag.action, Action::Version) => {
                return print(VERSION);
            }
            _ => {}
        }
    }
    let request = Request::new(&arguments)?;
    let Some(output) = &request.output else {
        return Err(Failure::WrongCall("name the output with -o; --help lists the flags".into()));
    };
    if is_standard_stream(output) && std::io::stdout().is_terminal() {
        return Err(Failure::WrongCall(
            "binary SPIR-V is not for a terminal: name a file with -o".into(),
        ));
    }
    let encoded = transform(request.input.as_deref().unwrap_or(Path::new("-")), &request)?;
    Output::open(output)?.write(encoded.bytes())
}

fn help() -> String {
    let rows = FLAGS.iter().map(|flag| format!("  {:<44}  {}\n", flag.usage(), flag.description()));
    INTRODUCTION.to_owned() + &rows.collect::<String>()
}

fn transform(path: &Path, request: &Request) -> Outcome<Encoded> {
    // Whatever its name, the file is SPIR-V.
    let mut input =
        Input::parse(Source { path, bytes: shared::bytes::read(path)?, format: Format::Spv })?;
    if let Some(environment) = request.environment.filter(|_| !request.skips_validation)
        && let Some(version @ (major, minor)) = input.module.globals().spirv_version()
        && version > environment.newest
    {
        return Err(
            input.refusal(format!("SPIR-V {major}.{minor} is too new for {}", environment.name))
        );
    }
    let warn = |report: &Report| {
        for warning in &report.warnings {
            tell(format_args!("warning: {}: {warning}", shown(path)));
        }
    };
    // Other flags may stand before `--legalize-hlsl`, but their passes take only well-typed code.
    if request.may_be_illegal && phiweb::check::verify(&input.module).is_err() {
        let first: Pipeline = "legalize-hlsl".parse().expect("it is a pass of the table");
        let outcome = first.run(&mut input.module);
        warn(&outcome.map_err(|error| input.failure(error, &first))?);
    }
    let outcome = if request.prints_all {
        tell_module(format_args!("{} as it was read", shown(path)), &input.module);
        request.pipeline.run_observed(&mut input.module, |pass, module| {
            tell_module(format_args!("{} after {}", shown(path), pass.name()), module);
        })
    } else {
        request.pipeline.run(&mut input.module)
    };
    let report = outcome.map_err(|error| input.failure(error, &request.pipeline))?;
    warn(&report);
    if request.reports_time {
        tell(stats::summary(&report));
    }
    let words = phiweb::spirv::write(&input.module).map_err(|error| input.refusal(error))?;
    if let (Some(most), &[_magic, _version, _generator, bound, ..]) =
        (request.max_id_bound, &words[..])
        && bound > most
    {
        return Err(input.refusal(format!("the id bound would be {bound}, over --max-id-bound")));
    }
    // The process is about to end, and freeing a large module takes time.
    std::mem::forget(input);
    Ok(Encoded::of_words(words))
}
