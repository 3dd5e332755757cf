//! `cargo xtask install-tools`: the judges, from conda-forge.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::process::Run;
use crate::{files, tools};

/// Debian 12's are too old: its spirv-val accepts invalid modules, and its lavapipe gives wrong
/// results for some loops with divergent exits.
const FOR_SPIRV: [(&str, &str); 3] =
    [("spirv-tools", "2026.4"), ("glslang", "16.6.0"), ("mesa-lavapipe", "26.2.3")];

/// Node.js before 22 does not run typed references.
const FOR_WASM: [(&str, &str); 2] = [("nodejs", "24"), ("binaryen", "121")];

pub fn run() -> Result<()> {
    install(&tools::installed(), &FOR_SPIRV)?;
    install(&tools::installed_for_wasm(), &FOR_WASM)
}

fn install(prefix: &Path, packages: &[(&str, &str)]) -> Result<()> {
    let is_installed = |(name, version): &(&str, &str)| {
        files::first_matching(prefix, &format!("conda-meta/{name}-{version}[-.]*.json")).is_ok()
    };
    if !packages.iter().all(is_installed) {
        Command::new(tools::MICROMAMBA.find()?)
            .args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"])
            .arg(prefix)
            .args(packages.iter().map(|(name, version)| format!("{name}={version}")))
            .run()?;
    }
    let names: Vec<&str> = packages.iter().map(|package| package.0).collect();
    println!("{} are in {}", names.join(", "), prefix.display());
    Ok(())
}
