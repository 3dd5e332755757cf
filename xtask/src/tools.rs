//! Finds outside tools: among those that `cargo xtask install-tools` installed, else on PATH.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::files;

/// A program that some task needs.
#[derive(Clone, Copy)]
pub struct Tool {
    /// What it may be called, best first.
    names: &'static [&'static str],
    remedy: &'static str,
}

const FROM_CONDA: &str = "run `cargo xtask install-tools`, or put it on PATH";

pub const SPIRV_AS: Tool = Tool { names: &["spirv-as"], remedy: FROM_CONDA };
pub const SPIRV_OPT: Tool = Tool { names: &["spirv-opt"], remedy: FROM_CONDA };
pub const SPIRV_VAL: Tool = Tool { names: &["spirv-val"], remedy: FROM_CONDA };
pub const GLSLANG: Tool = Tool { names: &["glslang", "glslangValidator"], remedy: FROM_CONDA };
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
        let path = env::var_os("PATH").unwrap_or_default();
        let folders: Vec<PathBuf> =
            [installed().join("bin")].into_iter().chain(env::split_paths(&path)).collect();
        let names = self.names.iter().map(|name| format!("{name}{}", env::consts::EXE_SUFFIX));
        names
            .flat_map(|name| folders.iter().map(move |folder| folder.join(&name)))
            .find(|candidate| candidate.is_file())
            .with_context(|| format!("{} is missing: {}", self.names[0], self.remedy))
    }
}

/// The conda environment of `cargo xtask install-tools`.
pub fn installed() -> PathBuf {
    files::cache().join("khronos")
}

/// The installed lavapipe's driver manifest.
pub fn lavapipe() -> Option<PathBuf> {
    files::first_matching(&installed(), "share/vulkan/icd.d/lvp_icd*.json").ok()
}
