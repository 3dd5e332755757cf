//! SQLite and Lua, compiled by clang at -O0: as LLVM IR, and as a SPIR-V skeleton.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::skeleton::{self, OwnPhis};
use super::ssa::Nir;
use crate::corpus::fetch;
use crate::process::Run;
use crate::{files, spirv, tools};

pub struct Program {
    pub name: &'static str,
    /// Fetches the source into a folder, and returns one C file that holds all of it.
    source: fn(&Path) -> Result<PathBuf>,
    nir: Nir,
}

/// A program in the forms that the contestants read.
pub struct Workload {
    pub name: &'static str,
    pub llvm_ir: PathBuf,
    pub skeleton: PathBuf,
    pub without_phis: PathBuf,
    pub nir: Nir,
}

pub const ALL: [Program; 2] = [
    Program { name: "SQLite", source: sqlite, nir: Nir { time_over_mem2reg: 1.48, copies: 494.0 } },
    Program { name: "Lua", source: lua, nir: Nir { time_over_mem2reg: 2.3, copies: 137.0 } },
];

fn sqlite(work: &Path) -> Result<PathBuf> {
    Ok(fetch::crate_source(work, "libsqlite3-sys", "0.41.0")?.join("sqlite3/sqlite3.c"))
}

fn lua(work: &Path) -> Result<PathBuf> {
    let package = fetch::crate_source(work, "lua-src", "551.1.1")?;
    let mut text = String::from("#define LUA_CORE\n#define LUA_LIB\n");
    for file in files::matching(&package, "lua-5.4.9/*.c")? {
        text += &format!("#include \"{}\"\n", file.display());
    }
    let whole = work.join("lua.c");
    files::write(&whole, text)?;
    Ok(whole)
}

impl Program {
    /// Builds the program's forms, unless they are there.
    pub(super) fn workload(&self) -> Result<Workload> {
        let stem = files::cache().join("programs").join(self.name.to_lowercase());
        let llvm_ir = stem.with_extension("ll");
        if !llvm_ir.exists() {
            let (clang, work) = (tools::CLANG.find()?, tempfile::tempdir()?);
            eprintln!("compiling {}", self.name);
            files::create_parent(&llvm_ir)?;
            Command::new(clang)
                .args([
                    "-O0",
                    "-Xclang",
                    "-disable-O0-optnone",
                    "-fdiscard-value-names",
                    "-S",
                    "-emit-llvm",
                ])
                .arg((self.source)(work.path())?)
                .arg("-o")
                .arg(&llvm_ir)
                .read()?;
        }
        let skeleton = |extension: &str, own_phis| {
            let path = stem.with_extension(extension);
            if !path.exists() {
                spirv::write(&path, &skeleton::translate(&files::read_text(&llvm_ir)?, own_phis)?)?;
            }
            anyhow::Ok(path)
        };
        Ok(Workload {
            name: self.name,
            skeleton: skeleton("spv", OwnPhis::Kept)?,
            without_phis: skeleton("no-phis.spv", OwnPhis::Dropped)?,
            llvm_ir,
            nir: self.nir,
        })
    }
}
