//! `cargo xtask install-tools`: the judges, from conda-forge.

use std::process::Command;

use anyhow::Result;

use crate::process::Run;
use crate::{files, tools};

/// Debian 12's are too old: its spirv-val accepts invalid modules, and its lavapipe gives wrong
/// results for some loops with divergent exits.
const PACKAGES: [(&str, &str); 3] =
    [("spirv-tools", "2026.4"), ("glslang", "16.6.0"), ("mesa-lavapipe", "26.2.3")];

pub fn run() -> Result<()> {
    let prefix = tools::installed();
    let is_installed = |(name, version): &(&str, &str)| {
        files::first_matching(&prefix, &format!("conda-meta/{name}-{version}-*.json")).is_ok()
    };
    if !PACKAGES.iter().all(is_installed) {
        Command::new(tools::MICROMAMBA.find()?)
            .args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"])
            .arg(&prefix)
            .args(PACKAGES.map(|(name, version)| format!("{name}={version}")))
            .run()?;
    }
    println!("spirv-tools, glslang and lavapipe are in {}", prefix.display());
    Ok(())
}
