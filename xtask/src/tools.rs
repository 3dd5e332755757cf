//! Finds outside tools: among those that `cargo xtask install-tools` installed, else on PATH.
//! Builds the two that are ours.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::files;
use crate::process::{Run, cargo};

/// A program that some task needs.
#[derive(Clone, Copy)]
pub struct Tool {
    /// What it may be called, best first.
    names: &'static [&'static str],
    remedy: &'static str,
}

const FROM_CONDA: &str = "run `cargo xtask install-tools`, or put it on PATH";

pub const SPIRV_AS: Tool = Tool { names: &["spirv-as"], remedy: FROM_CONDA };
pub const SPIRV_CROSS: Tool = Tool { names: &["spirv-cross"], remedy: "install spirv-cross" };
pub const SPIRV_DIS: Tool = Tool { names: &["spirv-dis"], remedy: FROM_CONDA };
pub const SPIRV_OPT: Tool = Tool { names: &["spirv-opt"], remedy: FROM_CONDA };
pub const SPIRV_VAL: Tool = Tool { names: &["spirv-val"], remedy: FROM_CONDA };
pub const GLSLANG: Tool = Tool { names: &["glslang", "glslangValidator"], remedy: FROM_CONDA };
pub const NODE: Tool = Tool { names: &["node"], remedy: FROM_CONDA };
pub const NPM: Tool = Tool { names: &["npm"], remedy: FROM_CONDA };
pub const WASM_OPT: Tool = Tool { names: &["wasm-opt"], remedy: FROM_CONDA };
pub const CC: Tool = Tool { names: &["cc"], remedy: "install a C compiler" };
pub const CLANG: Tool = Tool { names: &["clang-22", "clang"], remedy: "install clang-22" };
pub const CPP: Tool = Tool { names: &["cpp"], remedy: "install a C preprocessor" };
pub const CXX: Tool = Tool { names: &["g++", "c++"], remedy: "install a C++ compiler" };
pub const PYTHON: Tool = Tool { names: &["python3"], remedy: "install Python with pip" };
pub const MICROMAMBA: Tool =
    Tool { names: &["micromamba", "mamba", "conda"], remedy: "put it on PATH" };

impl Tool {
    /// The tool's path, or an error that names it and says how to get it.
    pub fn find(self) -> Result<PathBuf> {
        let folders: Vec<PathBuf> = env::split_paths(&path()?).collect();
        let names = self.names.iter().map(|name| format!("{name}{}", env::consts::EXE_SUFFIX));
        names
            .flat_map(|name| folders.iter().map(move |folder| folder.join(&name)))
            .find(|candidate| candidate.is_file())
            .with_context(|| format!("{} is missing: {}", self.names[0], self.remedy))
    }
}

/// PATH, with the installed tools first.
pub fn path() -> Result<OsString> {
    let installed = [installed(), installed_for_wasm()].map(|prefix| prefix.join("bin"));
    let path = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths(installed.into_iter().chain(env::split_paths(&path)))?)
}

/// The conda environment with the tools for WebAssembly.
pub fn installed_for_wasm() -> PathBuf {
    files::cache().join("wasm/tools")
}

/// The conda environment with the tools for SPIR-V.
pub fn installed() -> PathBuf {
    files::cache().join("khronos")
}

/// The installed lavapipe's driver manifest.
pub fn lavapipe() -> Option<PathBuf> {
    files::first_matching(&installed(), "share/vulkan/icd.d/lvp_icd*.json").ok()
}

/// The variables with which a program runs on lavapipe, if that is installed.
pub fn driver_environment() -> impl Iterator<Item = (&'static str, OsString)> {
    let driver = lavapipe().map(|manifest| ("VK_ICD_FILENAMES", manifest.into()));
    driver.into_iter().chain([("MESA_SHADER_CACHE_DISABLE", "true".into())])
}

/// Compiles the program that runs compute shaders into `folder`, and returns its path.
pub fn build_run_compute(folder: &Path) -> Result<PathBuf> {
    let (source, program) = (folder.join("run-compute.c"), folder.join("run-compute"));
    files::write(&source, include_str!("conformance/run-compute.c"))?;
    let mut compiler = Command::new(CC.find()?);
    compiler.arg(&source).arg("-lvulkan").arg("-o").arg(&program);
    compiler.read().context("libvulkan-dev is missing: install it")?;
    Ok(program)
}

/// Builds xtask/naga in the cache, and returns its path.
pub fn build_naga() -> Result<PathBuf> {
    let target = files::cache().join("naga");
    let mut build = cargo();
    build.args(["build", "--quiet", "--locked", "--manifest-path", "xtask/naga/Cargo.toml"]);
    build.arg("--target-dir").arg(&target).run()?;
    Ok(target.join(format!("debug/naga{}", env::consts::EXE_SUFFIX)))
}
