//! Splitting a command line into flags with their values, and the input.

use crate::failure::{Failure, Outcome, shown, suggestion};
use crate::flags::{Action, FLAGS, Flag, Value};
use crate::shared::bytes;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

pub enum Argument {
    /// The value is empty if there is none.
    Flag(&'static Flag, OsString),
    Input(PathBuf),
}

/// The arguments in order, with each `-Oconfig` replaced by those in its file. As in spirv-opt,
/// nothing after `--help` or `--version` is read.
pub fn split(words: impl Iterator<Item = OsString>) -> Outcome<Vec<Argument>> {
    let mut arguments = Vec::new();
    for argument in split_words(words)? {
        match argument {
            Argument::Flag(Flag { action: Action::Config, .. }, path) => {
                arguments.extend(read_config(Path::new(&path))?);
            }
            other => arguments.push(other),
        }
    }
    Ok(arguments)
}

fn split_words(mut words: impl Iterator<Item = OsString>) -> Outcome<Vec<Argument>> {
    let mut arguments = Vec::new();
    while let Some(word) = words.next() {
        if word == "-" || !word.as_encoded_bytes().starts_with(b"-") {
            arguments.push(Argument::Input(word.into()));
            continue;
        }
        let text = word.to_string_lossy();
        let (name, joined) =
            text.split_once('=').map_or((&*text, None), |(name, value)| (name, Some(value)));
        let flag = Flag::named(name).ok_or_else(|| unknown(name))?;
        if let Action::Refused = flag.action {
            return Err(Failure::WrongCall(format!(
                "{name} is not supported: run spirv-opt with that flag alone, before or after this"
            )));
        }
        let value = match (flag.value, joined) {
            (Value::Absent, Some(_)) => {
                return Err(Failure::WrongCall(format!("{name} takes no value")));
            }
            (Value::Absent | Value::OptionalNumber, None) => OsString::new(),
            (_, Some(value)) => value.into(),
            (_, None) => words.next().ok_or_else(|| wrong_value(flag, OsStr::new("")))?,
        };
        let is_number =
            value.to_str().and_then(|it| it.parse::<f64>().ok()).is_some_and(|it| it >= 0.0);
        if !is_number
            && (flag.value == Value::Number
                || flag.value == Value::OptionalNumber && joined.is_some())
        {
            return Err(wrong_value(flag, &value));
        }
        arguments.push(Argument::Flag(flag, value));
        if matches!(flag.action, Action::Help | Action::Version) {
            break;
        }
    }
    Ok(arguments)
}

fn read_config(path: &Path) -> Outcome<Vec<Argument>> {
    let bytes = bytes::read(path)?;
    let text =
        str::from_utf8(&bytes).map_err(|_| Failure::in_file(path, "the file is not UTF-8 text"))?;
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    let in_config = |cause: &str| Failure::WrongCall(format!("{}: {cause}", shown(path)));
    let arguments = match split_words(lines.flat_map(str::split_whitespace).map(OsString::from)) {
        Err(Failure::WrongCall(cause)) => return Err(in_config(&cause)),
        outcome => outcome?,
    };
    if arguments
        .iter()
        .any(|it| matches!(it, Argument::Flag(Flag { action: Action::Config, .. }, _)))
    {
        return Err(in_config("-Oconfig cannot stand in such a file"));
    }
    Ok(arguments)
}

fn unknown(name: &str) -> Failure {
    let hint = suggestion(name, FLAGS.iter().map(|flag| flag.name));
    Failure::WrongCall(format!("there is no flag `{}`{hint}", name.escape_debug()))
}

pub fn wrong_value(flag: &Flag, value: &OsStr) -> Failure {
    let found = match value.to_string_lossy() {
        text if text.is_empty() => "has no value".into(),
        text => format!("cannot take `{}`", text.escape_debug()),
    };
    Failure::WrongCall(format!("{} {found}: write {}", flag.name, flag.usage()))
}
