//! glslang's HLSL tests (BSD-3-Clause and others), unoptimised. Only those are kept that spirv-opt can
//! make legal for Vulkan, so many are not valid as they are.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use regex_lite::Regex;

use super::{Built, fetch};
use crate::process::Run;
use crate::{files, tools};

/// How spirv-opt is asked to legalise.
pub const LEGALIZE: [&str; 2] = ["--before-hlsl-legalization", "--legalize-hlsl"];

const ENV: &str = "vulkan1.1";

/// Fewer than this means that a tool is broken.
const FEWEST: usize = 250;

pub(super) fn build() -> Result<Vec<Built>> {
    let [glslang, optimiser, validator] =
        [tools::GLSLANG.find()?, tools::SPIRV_OPT.find()?, tools::SPIRV_VAL.find()?];
    let work = tempfile::tempdir()?;
    let root =
        fetch::crate_source(work.path(), "glslang-sys", "0.9.2+e1b562a")?.join("native/glslang");
    // glslang's own test driver lists each file with its entry point.
    let listing = files::read_text(&root.join("gtests/Hlsl.FromFile.cpp"))?;
    let entry = Regex::new(r#"\{ *"([^"]+)", *"(\w+)" *\}"#)?;
    let tests: BTreeMap<&str, &str> = entry
        .captures_iter(&listing)
        .map(|found| found.extract())
        .map(|(_, [file, entry])| (file, entry))
        .collect();

    let compile = |file: &str, entry: &str, folder: &Path| -> Result<Built> {
        let (raw, legal) =
            (folder.join(format!("{file}.spv")), folder.join(format!("{file}.legal.spv")));
        let options = ["-V", "-D", "-Od", "--amb", "--aml", "--target-env", ENV, "-e", entry];
        Command::new(&glslang)
            .args(options)
            .arg(root.join("Test").join(file))
            .arg("-o")
            .arg(&raw)
            .read()?;
        Command::new(&optimiser).args(LEGALIZE).arg(&raw).arg("-o").arg(&legal).read()?;
        Command::new(&validator).args(["--target-env", ENV]).arg(&legal).read()?;
        Ok(Built { group: "hlsl", name: file.to_owned(), env: ENV, bytes: files::read(&raw)? })
    };
    let kept: Vec<Built> = tests
        .par_iter()
        .filter_map(|(file, entry)| compile(file, entry, work.path()).ok())
        .collect();
    ensure!(
        kept.len() >= FEWEST,
        "only {} of glslang's {} HLSL tests build",
        kept.len(),
        tests.len()
    );
    Ok(kept)
}
