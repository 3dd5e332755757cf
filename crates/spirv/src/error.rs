//! What reading and writing report.

use std::fmt;

/// Why a module was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError {
    pub(crate) offset: usize,
    pub(crate) cause: String,
}

impl ReadError {
    /// Where the header field or instruction at fault starts, in words.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// What is wrong there.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "word {}: {}", self.offset, self.cause)
    }
}

impl std::error::Error for ReadError {}

/// Something that the reader did not understand, and that will be written back as it came.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning(pub(crate) ReadError);

impl Warning {
    /// Where the instruction starts, in words.
    pub fn offset(&self) -> usize {
        self.0.offset
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// Why a module has no SPIR-V form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WriteError {
    pub(crate) place: String,
    pub(crate) cause: String,
}

impl fmt::Display for WriteError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "cannot write {} as SPIR-V: {}", self.place, self.cause)
    }
}

impl std::error::Error for WriteError {}
