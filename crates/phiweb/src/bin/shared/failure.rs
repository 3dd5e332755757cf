//! How a command ends badly.

use super::memory::text_of;
use phiweb::ir::Module;
use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// A file was refused, or could not be read or written.
    Refused(String),
    WrongCall(String),
    /// Whoever read the output has seen enough.
    ClosedPipe,
}

impl Failure {
    pub fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::Refused(format!("{}: {cause}", shown(path)))
    }

    pub fn report(self) -> ExitCode {
        let (message, status) = match self {
            Self::Refused(message) => (message, 1),
            Self::WrongCall(message) => (message, 2),
            Self::ClosedPipe => return ExitCode::SUCCESS,
        };
        tell(format_args!("error: {message}"));
        ExitCode::from(status)
    }
}

/// A line on standard error. If that is closed, there is nobody left to tell.
pub fn tell(message: impl Display) {
    _ = std::io::stderr().write_all(format!("{message}\n").as_bytes());
}

/// A module on standard error, below a comment.
pub fn tell_module(comment: impl Display, module: &Module) {
    let text = text_of(module).unwrap_or_else(|lack| format!("// not shown: {lack}"));
    _ = writeln!(std::io::stderr().lock(), "// {comment}\n{text}");
}

pub fn warn(path: &Path, warning: impl Display) {
    tell(format_args!("warning: {}: {warning}", shown(path)));
}

/// A path for a message: on one line, with nothing that a terminal would obey.
pub fn shown(path: &Path) -> String {
    if is_standard_stream(path) {
        return "<stdin>".into();
    }
    path.to_string_lossy().replace(char::is_control, "\u{fffd}")
}

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// `; did you mean ...?` if one of `names` is close to `mistyped`.
pub fn suggestion<'a>(mistyped: &str, names: impl Iterator<Item = &'a str>) -> String {
    let mistyped = mistyped.to_lowercase().replace('_', "-");
    let scored = names.map(|name| {
        let spelling = strsim::normalized_damerau_levenshtein(&mistyped, name);
        (spelling.max(strsim::sorensen_dice(&mistyped, name)), name)
    });
    match scored.max_by(|first, second| first.0.total_cmp(&second.0)) {
        Some((0.5.., name)) => format!("; did you mean `{name}`?"),
        _ => String::new(),
    }
}
