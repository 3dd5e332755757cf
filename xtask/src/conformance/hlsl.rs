//! Unoptimised HLSL: what spirv-opt makes legal for Vulkan, phiweb-spirv-opt must too.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::{Judge, TIME_LIMIT, Tally, show_failures};
use crate::corpus::{self, Module};
use crate::files;
use crate::process::Run;

pub(super) fn legalize(judge: &Judge, work: &Path, show: usize, tally: &mut Tally) -> Result<()> {
    let modules = corpus::hlsl_modules()?;
    let stand_in =
        judge.phiweb.with_file_name(format!("phiweb-spirv-opt{}", std::env::consts::EXE_SUFFIX));
    let legalize = |module: &Module| -> Result<()> {
        let output = work.join(format!("{}.spv", module.name));
        files::create_parent(&output)?;
        let mut command = Command::new(&stand_in);
        command.args(corpus::LEGALIZE).arg(&module.path).arg("-o").arg(&output);
        command.read_within(TIME_LIMIT)?;
        judge.validate(&output, &module.env).context("the result is not legal")
    };
    let failures: Vec<(&str, anyhow::Error)> = modules
        .par_iter()
        .filter_map(|module| Some((module.name.as_str(), legalize(module).err()?)))
        .collect();
    let right = modules.len() - failures.len();
    let verdict = if failures.is_empty() { "ok  " } else { "FAIL" };
    println!("{verdict} --legalize-hlsl: {right} of {} right", modules.len());
    show_failures(&failures, show);
    tally.passed += right;
    tally.failed += failures.len();
    Ok(())
}
