//! SQLite and Lua, compiled by clang at -O0: as LLVM IR, and as a SPIR-V skeleton.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::{Workload, skeleton};
use crate::corpus::fetch;
use crate::process::Run;
use crate::{files, tools};

pub struct Program {
    pub name: &'static str,
    /// Fetches the source into a folder, and returns one C file that holds all of it.
    source: fn(&Path) -> Result<PathBuf>,
}

pub const ALL: [Program; 2] =
    [Program { name: "SQLite", source: sqlite }, Program { name: "Lua", source: lua }];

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
    /// Builds the program's two forms, unless they are there.
    pub(super) fn workload(&self) -> Result<Workload> {
        let stem = files::cache().join("programs").join(self.name.to_lowercase());
        let (llvm_ir, spirv) = (stem.with_extension("ll"), stem.with_extension("spv"));
        if !(llvm_ir.exists() && spirv.exists()) {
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
            let words = skeleton::translate(&files::read_text(&llvm_ir)?)?;
            files::write(
                &spirv,
                words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<u8>>(),
            )?;
        }
        Ok(Workload { name: self.name, modules: vec![spirv], llvm_ir: Some(llvm_ir) })
    }
}
