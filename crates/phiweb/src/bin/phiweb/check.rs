//! `phiweb check`

use crate::batch::{Batch, start_threads};
use crate::failure::Outcome;
use crate::input::Input;
use std::num::NonZeroUsize;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  phiweb check sum.pw    Print nothing if the file is valid
  phiweb check shaders/  Check every .spv and .pw file under a folder";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// Files (.spv or .pw), folders, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Threads to use [default: one a core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub fn execute(options: &Options) -> Outcome {
    Batch::find(&options.inputs, None).for_each(
        start_threads(options.jobs)?,
        |member| Input::read_verified(&member.path).map(drop),
        |_, ()| Ok(()),
    )
}
