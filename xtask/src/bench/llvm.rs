//! Times LLVM's dominators and mem2reg, through a small C++ program that calls its library.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::Run;
use crate::{files, tools};

const SOURCE: &str = include_str!("time-mem2reg.cpp");

pub struct Llvm {
    timer: PathBuf,
}

#[derive(Clone, Copy)]
pub struct Promotion {
    pub seconds: f64,
    pub phis_added: f64,
}

impl Llvm {
    /// Links the library that clang uses, so that it can read what clang wrote.
    pub fn build() -> Result<Self> {
        let clang = tools::CLANG.find()?;
        let version = Command::new(&clang).arg("-dumpversion").read()?;
        let key = files::sha256(version + SOURCE);
        let timer = files::cache().join("programs").join(format!("time-mem2reg-{}", &key[..12]));
        if timer.exists() {
            return Ok(Self { timer });
        }
        let resources = Command::new(&clang).arg("-print-resource-dir").read()?;
        let libraries = format!("{}/../..", resources.trim());
        let source = timer.with_extension("cpp");
        files::write(&source, SOURCE)?;
        Command::new(clang)
            .args(["--driver-mode=g++", "-O2", "-DNDEBUG", &format!("-I{libraries}/../include")])
            .arg(source)
            .args([&format!("-L{libraries}"), &format!("-Wl,-rpath,{libraries}"), "-lLLVM", "-o"])
            .arg(&timer)
            .read()
            .context("LLVM's headers or library are missing: install llvm-22-dev")?;
        Ok(Self { timer })
    }

    pub fn promote(&self, llvm_ir: &Path) -> Result<Promotion> {
        let printed = Command::new(&self.timer).arg(llvm_ir).read()?;
        let (seconds, phis_added) = serde_json::from_str(&printed)?;
        Ok(Promotion { seconds, phis_added })
    }
}
