//! Why a module could not be read, transformed or written.

use crate::spirv::{ReadError, WriteError};
use phiweb_check::VerifyError;
use phiweb_passes::PassError;
use std::fmt;

/// A failure, which displays as its place and its cause.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The SPIR-V is malformed.
    Read(ReadError),
    /// The input breaks a rule of the IR.
    Invalid(VerifyError),
    /// The pass with this name refused its input, or a checker rejected its plan.
    Pass(&'static str, PassError),
    /// The pass with this name left invalid code, which is a bug in it.
    BrokenBy(&'static str, VerifyError),
    /// The result has no form in SPIR-V.
    Write(WriteError),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(error) => error.fmt(out),
            Self::Invalid(error) => error.fmt(out),
            Self::Pass(pass, error) => write!(out, "{pass}: {error}"),
            Self::BrokenBy(pass, error) => write!(out, "{pass} left invalid code: {error}"),
            Self::Write(error) => error.fmt(out),
        }
    }
}

impl std::error::Error for Error {}
