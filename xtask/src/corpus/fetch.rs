//! Unpacks pinned packages, each through its registry's own client.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::{Run, cargo};
use crate::{files, tools};

/// Unpacks a crate into `folder`, without its dependencies.
pub fn crate_source(folder: &Path, name: &str, version: &str) -> Result<PathBuf> {
    // This leaves the archive in cargo's cache.
    cargo().args(["info", &format!("{name}@{version}")]).current_dir(folder).read()?;
    let default_home = || Some(env::home_dir()?.join(".cargo"));
    let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(default_home);
    let home = home.context("cannot find cargo's home")?;
    untar(
        &files::first_matching(&home, &format!("registry/cache/*/{name}-{version}.crate"))?,
        folder,
    )?;
    Ok(folder.join(format!("{name}-{version}")))
}

pub fn untar(archive: &Path, folder: &Path) -> Result<()> {
    Command::new("tar").arg("-xmf").arg(archive).arg("-C").arg(folder).run()
}

/// Unpacks a Debian package into `folder`, without installing it.
pub fn debian(folder: &Path, name: &str, version: &str) -> Result<PathBuf> {
    let package = format!("{name}={version}");
    Command::new("apt-get").args(["download", &package]).current_dir(folder).read()?;
    let (archive, unpacked) =
        (files::first_matching(folder, &format!("{name}_*.deb"))?, folder.join(name));
    Command::new("dpkg").arg("-x").arg(archive).arg(&unpacked).read()?;
    Ok(unpacked)
}

/// Unpacks a Python wheel into `folder`.
pub fn wheel(folder: &Path, name: &str, version: &str) -> Result<PathBuf> {
    let python = tools::PYTHON.find()?;
    Command::new(&python)
        .args([
            "-m",
            "pip",
            "download",
            "--no-deps",
            "--only-binary=:all:",
            "--python-version=3.11",
        ])
        .arg(format!("{name}=={version}"))
        .current_dir(folder)
        .read()?;
    let (archive, unpacked) =
        (files::first_matching(folder, &format!("{name}-*.whl"))?, folder.join(name));
    Command::new(python).args(["-m", "zipfile", "-e"]).arg(archive).arg(&unpacked).read()?;
    Ok(unpacked)
}
