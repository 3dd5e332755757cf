//! Errors that point into a text.

use std::fmt;

/// How much of a long line is shown on each side of the place.
const CONTEXT: usize = 60;
const LINE_BREAKS: [char; 2] = ['\n', '\r'];

/// A fault at a place in a text. It displays as `line:column: message`, then the source line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    line: usize,
    column: usize,
    message: String,
    before: String,
    after: String,
}

impl ParseError {
    /// A fault at the byte `offset` of `text`, such as one from a [`SourceMap`](crate::SourceMap).
    #[cold]
    pub fn new(text: &str, offset: usize, message: impl fmt::Display) -> Self {
        let (head, tail) = text.split_at(text.floor_char_boundary(offset));
        let before = head.rsplit(LINE_BREAKS).next().unwrap_or("").trim_start_matches('\u{feff}');
        let after = tail.split(LINE_BREAKS).next().unwrap_or("").trim_end();
        let skipped = before.chars().count().saturating_sub(CONTEXT);
        let ellipsis = |cut: bool| if cut { "..." } else { "" };
        Self(Box::new(Details {
            line: 1 + head.matches(LINE_BREAKS).count() - head.matches("\r\n").count(),
            column: before.chars().count() + 1,
            message: message.to_string(),
            before: ellipsis(skipped > 0).to_owned() + &harmless(before.chars().skip(skipped)),
            after: harmless(after.chars().take(CONTEXT))
                + ellipsis(after.chars().nth(CONTEXT).is_some()),
        }))
    }

    /// The line, counted from 1.
    pub fn line(&self) -> usize {
        self.0.line
    }

    /// The column, in characters counted from 1.
    pub fn column(&self) -> usize {
        self.0.column
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

/// Keeps a damaged file from sending commands to the terminal.
fn harmless(chars: impl Iterator<Item = char>) -> String {
    let shown = chars.map(|c| match c {
        '\t' => ' ',
        c if c.is_control() => char::REPLACEMENT_CHARACTER,
        c => c,
    });
    shown.collect()
}

impl fmt::Display for ParseError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { line, column, message, before, after } = &*self.0;
        let (margin, indent) = (line.to_string().len(), before.chars().count());
        writeln!(out, "{line}:{column}: {message}")?;
        write!(out, " {line} | {before}{after}\n {:margin$} | {:indent$}^", "", "")
    }
}

impl std::error::Error for ParseError {}
