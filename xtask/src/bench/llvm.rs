//! Times LLVM's dominators and mem2reg, through a small C program that links its library.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::Run;
use crate::{files, tools};

pub struct Llvm {
    timer: PathBuf,
}

#[derive(Clone, Copy)]
pub struct Promotion {
    gross: f64,
    /// What the pass manager takes to run an empty pass on every function.
    overhead: f64,
    pub phis_added: f64,
}

impl Promotion {
    pub fn seconds(self) -> f64 {
        self.gross - self.overhead
    }

    pub fn min(self, other: Self) -> Self {
        Self {
            gross: self.gross.min(other.gross),
            overhead: self.overhead.min(other.overhead),
            ..self
        }
    }
}

impl Llvm {
    /// Links the library that clang uses, so that it can read what clang wrote.
    pub fn build(work: &Path) -> Result<Self> {
        let clang = tools::CLANG.find()?;
        let version = Command::new(&clang).arg("-dumpversion").read()?;
        let version: Vec<&str> = version.split('.').take(2).collect();
        let resources = Command::new(&clang).arg("-print-resource-dir").read()?;
        let libraries = format!("{}/../..", resources.trim());

        let (source, timer) = (work.join("time-mem2reg.c"), work.join("time-mem2reg"));
        files::write(&source, include_str!("time-mem2reg.c"))?;
        let library = format!("libLLVM.so.{}", version.join("."));
        Command::new(clang)
            .arg(source)
            .args([
                format!("-L{libraries}"),
                format!("-Wl,-rpath,{libraries}"),
                format!("-l:{library}"),
            ])
            .arg("-o")
            .arg(&timer)
            .read()
            .with_context(|| format!("{library} is missing: install llvm-22"))?;
        Ok(Self { timer })
    }

    pub fn promote(&self, llvm_ir: &Path) -> Result<Promotion> {
        let printed = Command::new(&self.timer).arg(llvm_ir).read()?;
        let (gross, overhead, phis_added) = serde_json::from_str(&printed)?;
        Ok(Promotion { gross, overhead, phis_added })
    }
}
