//! `phiweb run`

use crate::entry;
use crate::failure::{Failure, Outcome, shown};
use crate::input::Input;
use crate::output::print;
use phiweb::check::{FaultKind, Interpreter};
use std::ffi::OsString;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  phiweb run sum.pw 10
  phiweb run maths.pw --entry scale -1.5 '(1 2 3)'
  phiweb opt sum.pw -O | phiweb run - 10";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// A file (.pw or .spv), or - for standard input
    input: PathBuf,
    /// The function to call [default: the entry point, else main, else the first]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Stop after about this many instructions
    #[arg(long, value_name = "N", default_value_t = Interpreter::DEFAULT_FUEL)]
    fuel: u64,
    /// A literal for each parameter; a vector is '(1 2)' or 1,2
    #[arg(value_name = "ARG")]
    arguments: Vec<String>,
}

/// Puts literals such as `-0x10`, `-1,2` and `-inf` in parentheses, lest they be taken for options.
pub fn shield_negative_literals(call: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut call: Vec<_> = call.collect();
    if let [_, command, arguments @ ..] = &mut call[..]
        && command == "run"
    {
        for argument in arguments {
            if let [b'-', b'0'..=b'9' | b'.', ..] | [b'-', b'i', b'n', b'f', ..] =
                argument.as_encoded_bytes()
            {
                *argument = format!("({})", argument.display()).into();
            }
        }
    }
    call
}

pub fn execute(options: &Options) -> Outcome {
    let (path, input) = (&options.input, Input::read_verified(&options.input)?);
    let function = match &options.entry {
        Some(name) => entry::named(path, &input.module, name)?,
        None => entry::default(path, &input.module)?,
    };
    let arguments = phiweb::parse_arguments(function, &options.arguments.join(" "))
        .map_err(|error| Failure::WrongCall(format!("{}: {error}", shown(path))))?;
    let outcome = Interpreter::new(&input.module).fuel(options.fuel).run(function, &arguments);
    let results = outcome.to_string();
    let printed = if results.is_empty() { Ok(()) } else { print(&(results + "\n")) };
    let Some(fault) = outcome.fault() else { return printed };
    let hint = if fault.kind() == FaultKind::OutOfFuel { "; --fuel gives more" } else { "" };
    Err(input.failure_at(
        Some(fault.function()),
        fault.inst().map(Into::into),
        format_args!("{fault}{hint}"),
    ))
}
