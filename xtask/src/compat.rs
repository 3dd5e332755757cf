//! `cargo xtask compat`: what worked with the release still works.
//!
//! cargo-semver-checks compares the public API. The release's own binary saves the corpus as text,
//! and today's must open each file and print it back unchanged.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use rayon::prelude::*;

use crate::corpus::{self, Module, fetch};
use crate::process::{Run, build_phiweb, cargo};
use crate::{files, tidy};

/// The commit of release 0.1.0.
const RELEASE: &str = "2e09376";

const SEMVER_CHECKS: &str = "cargo-semver-checks@0.51.0";

/// Each module is saved after each of these, so that all forms of code are among the files.
const PIPELINES: [&[&str]; 3] =
    [&[], &["-O"], &["--passes", "vars-to-ssa,locals-to-regs,lower-io,lower-atomics,from-ssa"]];

#[derive(clap::Args)]
pub struct Options {
    /// Check only this
    part: Option<Part>,
    /// Open the files with this binary, and build none
    #[arg(long)]
    binary: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// The public API of the released crates
    Api,
    /// Text files saved by the release, and its pass names
    Files,
}

pub fn run(options: &Options) -> Result<()> {
    let release = unpack_release()?;
    if options.part != Some(Part::Api) {
        let current = options.binary.clone().map_or_else(|| build_phiweb("quick"), Ok)?;
        let released = build_release(&release)?;
        compare_pass_names(&released, &current)?;
        open_saved_files(&released, &current)?;
    }
    if options.part != Some(Part::Files) {
        compare_api(&release)?;
    }
    Ok(())
}

fn unpack_release() -> Result<PathBuf> {
    let folder = files::cache().join(format!("release-{RELEASE}"));
    if !folder.exists() {
        files::create_parent(&folder)?;
        let work = tempfile::tempdir_in(files::cache())?;
        let (archive, source) = (work.path().join("release.tar"), work.path().join("source"));
        let mut git = Command::new("git");
        git.current_dir(files::root()).args(["archive", RELEASE, "--output"]).arg(&archive);
        git.read().context("the release must be in the clone's history")?;
        files::fresh_folder(&source)?;
        fetch::untar(&archive, &source)?;
        std::fs::rename(source, &folder)?;
    }
    Ok(folder)
}

fn build_release(release: &Path) -> Result<PathBuf> {
    let mut build = cargo();
    build.args(["build", "--quiet", "--locked", "--package", "phiweb", "--target-dir", "target"]);
    build.current_dir(release).run()?;
    Ok(release.join(format!("target/debug/phiweb{EXE_SUFFIX}")))
}

fn compare_pass_names(released: &Path, current: &Path) -> Result<()> {
    let names = |binary: &Path| -> Result<Vec<String>> {
        let listed = Command::new(binary).arg("passes").read()?;
        Ok(listed
            .lines()
            .filter_map(|line| line.split_whitespace().next())
            .map(From::from)
            .collect())
    };
    let (mut lost, current) = (names(released)?, names(current)?);
    lost.retain(|name| !current.contains(name));
    ensure!(lost.is_empty(), "`phiweb passes` no longer lists {}", lost.join(", "));
    Ok(())
}

fn open_saved_files(released: &Path, current: &Path) -> Result<()> {
    let work = files::target().join("compat");
    files::fresh_folder(&work)?;
    let modules = [corpus::modules()?, corpus::debug_modules()?].concat();
    let open = |(module, form): (&Module, usize)| -> Result<()> {
        let saved = work.join(format!("{}-{form}.pw", module.name));
        let mut save = Command::new(released);
        let text = save.arg("opt").arg(&module.path).args(PIPELINES[form]).read()?;
        files::write(&saved, &text)?;
        let printed = Command::new(current).arg("opt").arg(&saved).read()?;
        ensure!(printed == text, "{} is printed back as something else", saved.display());
        Ok(std::fs::remove_file(saved)?)
    };
    let trials =
        modules.iter().flat_map(|module| (0..PIPELINES.len()).map(move |form| (module, form)));
    let outcomes: Vec<Result<()>> = Vec::from_iter(trials).into_par_iter().map(open).collect();
    let failures = outcomes.iter().filter_map(|outcome| outcome.as_ref().err());
    let failed = failures.inspect(|error| eprintln!("{error:#}")).count();
    println!("compat: {} saved files open whole, {failed} do not", outcomes.len() - failed);
    ensure!(failed == 0, "the files that fail are in {}", work.display());
    Ok(())
}

fn compare_api(release: &Path) -> Result<()> {
    let tool = files::cache().join(SEMVER_CHECKS.replace('@', "-"));
    let binary = tool.join(format!("bin/cargo-semver-checks{EXE_SUFFIX}"));
    if !binary.exists() {
        eprintln!("building {SEMVER_CHECKS}, which takes several minutes");
        let mut install = cargo();
        install.args(["install", "--quiet", "--locked", "--debug", SEMVER_CHECKS, "--root"]);
        install.arg(&tool).env("CARGO_PROFILE_DEV_DEBUG", "false").run()?;
    }
    let mut packages = tidy::workspace()?;
    packages.retain(|it| it.published && release.join("crates").join(it.short_name()).exists());
    // A minor release may add but not break, whatever the version numbers say.
    Command::new(binary)
        .args(["semver-checks", "--release-type", "minor", "--baseline-root"])
        .arg(release)
        .args(packages.iter().flat_map(|package| ["--package", &package.name]))
        .current_dir(files::root())
        .run()
}
