//! `cargo xtask soak`: builds xtask/soak, optimised but with its assertions, and runs it.

use std::ffi::OsString;
use std::process::Command;

use anyhow::Result;

use crate::process::{Run, binary, cargo};

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Options {
    /// Passed on: see `cargo xtask soak --help`
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    arguments: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<()> {
    cargo().args(["build", "--package", "phiweb-soak", "--profile", "soak"]).run()?;
    Command::new(binary("soak", "phiweb-soak")).args(&options.arguments).run()
}
