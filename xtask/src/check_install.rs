//! `cargo xtask check-install`: gets phiweb as its users do, outside the checkout.
//!
//! New projects build against `phiweb-destruct` alone and `phiweb-structure` alone through a git
//! URL, and the binary runs the main job after it is installed from that URL and from the
//! packaged crates.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::corpus::fetch;
use crate::process::{Run, cargo};
use crate::tidy::{self, Package};
use crate::{files, spirv};

pub fn run() -> Result<()> {
    let outside = tempfile::tempdir()?;
    let outside = outside.path();
    eprintln!("using the crates from a git URL ...");
    let url = snapshot(&outside.join("repository"))?;
    depend_on_one_crate(outside, &url, "destruct")?;
    depend_on_one_crate(outside, &url, "structure")?;

    let from_git = outside.join("from-git");
    install(outside, &from_git).args(["--git", &url, "phiweb"]).run()?;
    run_main_job(&from_git).context("installed from a git URL")?;

    eprintln!("packaging the crates, and installing from the packages ...");
    let from_packages = outside.join("from-packages");
    install_from_packages(outside, &from_packages)?;
    run_main_job(&from_packages).context("installed from the packaged crates")?;
    println!("check-install: 4 passed, 0 failed");
    Ok(())
}

/// Cargo in `folder`. All builds share a target folder, so that dependencies compile once. It is a
/// new one in each run, as cargo would take the last run's packages for this one's.
fn cargo_in(outside: &Path, folder: &Path) -> Command {
    let mut command = cargo();
    command.current_dir(folder).env("CARGO_TARGET_DIR", outside.join("target"));
    command.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
    command
}

fn install(outside: &Path, root: &Path) -> Command {
    let mut command = cargo_in(outside, outside);
    command.args(["install", "--quiet", "--debug", "--root"]).arg(root);
    command
}

/// Commits the work tree as it is now to a new repository, and returns its URL.
fn snapshot(repository: &Path) -> Result<String> {
    Command::new("git").args(["init", "--quiet"]).arg(repository).read()?;
    let git = || {
        let mut git = Command::new("git");
        git.arg("--git-dir").arg(repository.join(".git")).arg("--work-tree").arg(files::root());
        git.args([
            "-c",
            "user.name=xtask",
            "-c",
            "user.email=xtask@localhost",
            "-c",
            "commit.gpgsign=false",
        ]);
        git.current_dir(files::root());
        git
    };
    git().args(["add", "--all"]).read()?;
    git().args(["commit", "--quiet", "--message", "Snapshot"]).read()?;
    Ok(format!("file://{}", repository.display()))
}

/// Builds and runs the example on the front page of `crates/{folder}` as a project of its own.
fn depend_on_one_crate(outside: &Path, url: &str, folder: &str) -> Result<()> {
    let project = &outside.join(format!("uses-{folder}"));
    let manifest = format!(
        "[package]\nname = \"uses-{folder}\"\nedition = \"2024\"\n[workspace]\n\
         [dependencies]\nphiweb-{folder} = {{ git = {url:?} }}\n"
    );
    files::write(&project.join("Cargo.toml"), manifest)?;
    let front_page = files::read_text(&files::root().join(format!("crates/{folder}/src/lib.rs")))?;
    let example = front_page.split("//! ```").nth(1).context("the front page has no example")?;
    let code = |line| str::trim_start_matches(line, "//!").trim_start().trim_start_matches("# ");
    let example: Vec<&str> = example.lines().map(code).collect();
    let main =
        format!("fn main() -> Result<(), impl std::fmt::Debug> {{\n{}\n}}\n", example.join("\n"));
    files::write(&project.join("src/main.rs"), main)?;
    cargo_in(outside, project).args(["run", "--quiet"]).run()?;

    let tree = cargo_in(outside, project).args(["tree", "--edges", "normal"]).read()?;
    ensure!(!tree.contains("phiweb-ir"), "phiweb-{folder} brings in the bundled IR:\n{tree}");
    Ok(())
}

fn install_from_packages(outside: &Path, root: &Path) -> Result<()> {
    let mut published = tidy::workspace()?;
    published.retain(|package| package.published);
    cargo_in(outside, &files::root())
        .args(["package", "--quiet", "--allow-dirty"])
        .args(published.iter().flat_map(|package| ["--package", &package.name]))
        .run()?;
    let mut command = install(outside, root);
    for Package { name, version, .. } in &published {
        fetch::untar(&outside.join(format!("target/package/{name}-{version}.crate")), outside)?;
        let unpacked: PathBuf = outside.join(format!("{name}-{version}"));
        for file in tidy::LICENCES.into_iter().chain(["README.md"]) {
            ensure!(unpacked.join(file).is_file(), "the package of {name} lacks {file}");
        }
        if name == "phiweb" {
            command.arg("--path").arg(unpacked);
        } else {
            // Stands in for the registry, which does not have this version yet.
            command.arg("--config").arg(format!("patch.crates-io.{name}.path={unpacked:?}"));
        }
    }
    command.run()
}

/// Takes the example shader into SSA, and out again.
fn run_main_job(root: &Path) -> Result<()> {
    let shader = files::root().join("crates/phiweb/examples/shaders/gcd.spv");
    let phis_after = |passes: &str| {
        let mut phiweb = Command::new(root.join("bin/phiweb"));
        phiweb.arg("opt").arg(&shader).args(["--verify", "--passes", passes, "-o", "out.spv"]);
        phiweb.current_dir(root).read()?;
        anyhow::Ok(spirv::count(&root.join("out.spv"))?.phis)
    };
    let phis = (phis_after("vars-to-ssa")?, phis_after("vars-to-ssa,copy-prop,from-ssa")?);
    ensure!(phis == (2, 0), "the loop's two variables give {phis:?} phis, in SSA and out of it");
    Ok(())
}
