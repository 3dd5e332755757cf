//! Where things are kept, and file operations whose errors name the file.

use std::path::{Path, PathBuf};
use std::{env, fs, path};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

/// The top of the workspace.
pub fn root() -> PathBuf {
    // `cargo run` sets the variable, which stays right when a built checkout is moved or copied.
    let xtask = env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    Path::new(&xtask).parent().expect("xtask is inside the workspace").to_owned()
}

/// Cargo's target folder.
pub fn target() -> PathBuf {
    folder_from("CARGO_TARGET_DIR").unwrap_or_else(|| root().join("target"))
}

/// Installed tools and downloaded inputs, which several checkouts may share.
pub fn cache() -> PathBuf {
    folder_from("PHIWEB_CACHE").unwrap_or_else(target)
}

fn folder_from(variable: &str) -> Option<PathBuf> {
    path::absolute(env::var_os(variable)?).ok()
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&read(path)?).into_owned())
}

/// Writes a file, and the folders above it.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    create_parent(path)?;
    fs::write(path, contents).with_context(|| format!("cannot write {}", path.display()))
}

pub fn create_parent(path: &Path) -> Result<()> {
    let parent = path.parent().context("a file has a folder")?;
    fs::create_dir_all(parent).with_context(|| format!("cannot create {}", parent.display()))
}

/// Makes `folder` exist and be empty.
pub fn fresh_folder(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).with_context(|| format!("cannot empty {}", folder.display()))?;
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

/// The paths under `folder` that match a glob pattern, in alphabetical order.
pub fn matching(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let folder = glob::Pattern::escape(&folder.to_string_lossy());
    Ok(glob::glob(&format!("{folder}/{pattern}"))?.collect::<Result<_, _>>()?)
}

pub fn first_matching(folder: &Path, pattern: &str) -> Result<PathBuf> {
    let first = matching(folder, pattern)?.into_iter().next();
    first.with_context(|| format!("no {pattern} in {}", folder.display()))
}

/// A file's name without its last extension.
pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
