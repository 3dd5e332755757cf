//! Real WebAssembly programs, and real work for each.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::corpus::fetch;
use crate::process::Run;
use crate::{files, tools};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Program {
    SqliteO0,
    SqliteO2,
    Esbuild,
}

pub const ALL: [Program; 3] = [Program::SqliteO0, Program::SqliteO2, Program::Esbuild];

const ESBUILD: &str = "esbuild-wasm@0.28.2";

fn folder() -> PathBuf {
    files::cache().join("wasm")
}

impl Program {
    pub fn name(self) -> &'static str {
        match self {
            Self::SqliteO0 => "SQLite -O0",
            Self::SqliteO2 => "SQLite -O2",
            Self::Esbuild => "esbuild",
        }
    }

    /// The module, which is built or fetched first if it is not in the cache.
    pub fn module(self) -> Result<PathBuf> {
        let module = folder().join(match self {
            Self::SqliteO0 => "sqlite-O0.wasm",
            Self::SqliteO2 => "sqlite-O2.wasm",
            Self::Esbuild => "esbuild/esbuild.wasm",
        });
        if !module.exists() {
            eprintln!("getting {}", self.name());
            fs::create_dir_all(folder())?;
            // The result is moved into place last, so an interrupted run leaves nothing.
            let work = tempfile::tempdir_in(folder())?;
            match self {
                Self::SqliteO0 => fs::rename(build_sqlite(work.path(), "-O0")?, &module)?,
                Self::SqliteO2 => fs::rename(build_sqlite(work.path(), "-O2")?, &module)?,
                Self::Esbuild => fs::rename(fetch_esbuild(work.path())?, folder().join("esbuild"))?,
            }
        }
        Ok(module)
    }

    /// What `module`, which is this program or was made from it, prints for its work.
    pub fn output_of(self, module: &Path) -> Result<String> {
        let mut node = Command::new(tools::NODE.find()?);
        match self {
            Self::SqliteO0 | Self::SqliteO2 => {
                node.arg(source("run-wasi.mjs")).arg(module).arg(include_str!("work.sql"))
            }
            // It compiles its own JavaScript. Go has little room for environment variables.
            Self::Esbuild => node
                .current_dir(folder().join("esbuild"))
                .env_clear()
                .arg("wasm_exec_node.js")
                .arg(module)
                .args(["lib/main.js", "--bundle", "--platform=node", "--packages=external"])
                .args(["--minify", "--target=es2016", "--sourcemap=inline"]),
        };
        node.read_within(Duration::from_secs(600))
    }
}

fn source(name: &str) -> PathBuf {
    files::root().join("xtask/src/wasm").join(name)
}

fn build_sqlite(work: &Path, level: &str) -> Result<PathBuf> {
    let clang = tools::CLANG.find()?;
    let sqlite = fetch::crate_source(work, "libsqlite3-sys", "0.41.0")?.join("sqlite3");
    let module = work.join("sqlite.wasm");
    Command::new(clang)
        .args(["--target=wasm32-wasi", "--no-wasm-opt", "-Wl,-z,stack-size=1048576", level])
        .args(["-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION", "-DSQLITE_TEMP_STORE=3"])
        .arg("-I")
        .args([&sqlite, &sqlite.join("sqlite3.c"), &source("sqlite-main.c")])
        .arg("-o")
        .arg(&module)
        .read()
        .context(
            "on Debian, SQLite needs clang-22, lld-22, wasi-libc and libclang-rt-22-dev-wasm32",
        )?;
    Ok(module)
}

fn fetch_esbuild(work: &Path) -> Result<PathBuf> {
    let npm = tools::NPM.find()?;
    Command::new(npm)
        .args(["pack", ESBUILD])
        .env("PATH", tools::path()?)
        .current_dir(work)
        .read()?;
    fetch::untar(&files::first_matching(work, "*.tgz")?, work)?;
    Ok(work.join("package"))
}
