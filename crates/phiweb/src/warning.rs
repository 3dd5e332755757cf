//! What a run has to say although it succeeded.

use phiweb_passes::PassError;
use std::fmt;

/// A remark on a usable result, which displays as its place and its cause.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warning {
    /// The reader did not understand something, which is written back as it came.
    Read(crate::spirv::Warning),
    /// The pass with this name left something undone.
    Pass(&'static str, PassError),
    /// Repeated passes ran out of rounds while the one with this name still made changes. The
    /// result is right, but another run may improve it.
    OutOfRounds(&'static str),
}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(warning) => warning.fmt(out),
            Self::Pass(pass, warning) => write!(out, "{pass}: {warning}"),
            Self::OutOfRounds(pass) => write!(
                out,
                "{pass} still made changes after {} rounds: another run may improve the result",
                crate::pipeline::MAX_ROUNDS
            ),
        }
    }
}
