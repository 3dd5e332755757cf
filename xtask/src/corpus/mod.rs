//! `cargo xtask corpus`: 304 real, mostly unoptimised shaders, built from pinned packages.
//!
//! The result is `corpus/GROUP/NAME.spv` with `corpus/manifest.tsv`, whose lines hold a path, the
//! environment that the module is valid for, and its SHA-256. `corpus-debug/` has the same layout,
//! and holds some of the GLSL shaders built again with debug information. `corpus-hlsl/` holds
//! glslang's HLSL tests.

pub mod fetch;
mod hlsl;
mod sources;

pub use hlsl::LEGALIZE;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::process::Run;
use crate::{files, tools};

/// The SHA-256 of the manifest that the documented figures were measured on.
const REFERENCE: &str = "4fcf948a7f45be8c54acb0ea9b0a3a64ed283fce6f9337a40fbb0bd75e76376f";

/// A module's environment is the first of these that accepts it.
const TARGET_ENVS: [&str; 2] = ["vulkan1.3", "spv1.6"];

#[derive(clap::Args)]
pub struct Options {
    /// Build it again even if it is there
    #[arg(long)]
    rebuild: bool,
}

/// A valid SPIR-V file.
#[derive(Clone)]
pub struct Module {
    /// `GROUP/NAME`.
    pub name: String,
    pub path: PathBuf,
    /// What to give spirv-val as `--target-env`.
    pub env: String,
}

/// How to get one module.
#[derive(Clone)]
enum Recipe {
    Prebuilt(PathBuf),
    /// Arguments for glslang.
    Glsl(Vec<OsString>),
    /// A program and its arguments, to which `-o FILE` is added.
    Compile(PathBuf, Vec<OsString>),
}

struct Group {
    name: &'static str,
    candidates: BTreeMap<String, Recipe>,
    size: usize,
    /// How many of the group's GLSL shaders are also built with debug information.
    debug_builds: usize,
}

/// The tools that decide the corpus's bytes, and a folder to work in.
struct Workshop {
    folder: PathBuf,
    glslang: PathBuf,
    assembler: PathBuf,
    /// Old and new validators disagree on some modules, so a module must satisfy all.
    validators: Vec<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    if options.rebuild {
        build()?;
    }
    let (plain, debug) = (modules()?.len(), debug_modules()?.len());
    println!("{plain} modules are in {}", folder().display());
    println!("{debug} with debug information are in {}", debug_folder().display());
    Ok(())
}

pub fn folder() -> PathBuf {
    files::cache().join("corpus")
}

fn debug_folder() -> PathBuf {
    files::cache().join("corpus-debug")
}

/// The corpus, which is built first if it is not there.
pub fn modules() -> Result<Vec<Module>> {
    let modules = load(&folder())?;
    if files::sha256(files::read(&manifest(&folder()))?) != REFERENCE {
        eprintln!("note: this corpus differs from the one that docs/performance.md measures");
    }
    Ok(modules)
}

/// Shaders of the corpus built with `glslang -g` and `-gVS`.
pub fn debug_modules() -> Result<Vec<Module>> {
    load(&debug_folder())
}

/// HLSL that is legal for its environment only after legalisation. It is built first if it is not there.
pub fn hlsl_modules() -> Result<Vec<Module>> {
    let folder = files::cache().join("corpus-hlsl");
    if !manifest(&folder).exists() {
        save(&folder, &hlsl::build()?)?;
    }
    load(&folder)
}

fn manifest(folder: &Path) -> PathBuf {
    folder.join("manifest.tsv")
}

fn load(folder: &Path) -> Result<Vec<Module>> {
    if !manifest(folder).exists() {
        build().context("cannot build the corpus")?;
    }
    let module = |line: &str| {
        let mut fields = line.split('\t');
        let (file, env) = (fields.next()?, fields.next()?);
        let name = file.strip_suffix(".spv")?.to_owned();
        Some(Module { name, path: folder.join(file), env: env.to_owned() })
    };
    let text = files::read_text(&manifest(folder))?;
    let modules = text.lines().map(module).collect::<Option<_>>();
    modules.context("the corpus's manifest is damaged: run `cargo xtask corpus --rebuild`")
}

fn build() -> Result<()> {
    // Name a missing tool before anything is downloaded.
    for tool in [tools::SPIRV_VAL, tools::GLSLANG, tools::CXX, tools::CPP, tools::PYTHON] {
        tool.find()?;
    }
    eprintln!("building the corpus, which takes a few minutes");
    let work = tempfile::tempdir()?;
    let workshop = Workshop::new(work.path())?;
    let current = Workshop {
        folder: workshop.folder.clone(),
        glslang: tools::GLSLANG.find()?,
        assembler: tools::SPIRV_AS.find()?,
        validators: vec![tools::SPIRV_VAL.find()?],
    };
    let (mut plain, mut debug) = (Vec::new(), Vec::new());
    for source in sources::ALL {
        for group in source(&workshop)? {
            let kept = workshop.collect(&group);
            let (name, count) = (group.name, kept.len());
            ensure!(count == group.size, "{name}: only {count} of {} modules build", group.size);
            eprintln!("{name}: {count} modules");
            for flag in ["-g", "-gVS"] {
                debug.extend(current.collect(&with_debug_flag(&group, &kept, flag)));
            }
            plain.extend(kept);
        }
    }
    save(&debug_folder(), &debug)?;
    save(&folder(), &plain)
}

fn with_debug_flag(group: &Group, kept: &[Built], flag: &str) -> Group {
    let candidates = kept.iter().filter_map(|built| match &group.candidates[&built.name] {
        Recipe::Glsl(arguments) => {
            let arguments = [&[flag.into()], arguments.as_slice()].concat();
            Some((format!("{}{flag}", built.name), Recipe::Glsl(arguments)))
        }
        _ => None,
    });
    let (name, size) = (group.name, group.debug_builds);
    Group { name, candidates: candidates.collect(), size, debug_builds: 0 }
}

struct Built {
    group: &'static str,
    name: String,
    env: &'static str,
    bytes: Vec<u8>,
}

/// The manifest comes last, so that an interrupted run leaves no corpus.
fn save(folder: &Path, modules: &[Built]) -> Result<()> {
    files::fresh_folder(folder)?;
    let mut lines = Vec::new();
    for Built { group, name, env, bytes } in modules {
        let file = format!("{group}/{name}.spv");
        files::write(&folder.join(&file), bytes)?;
        lines.push(format!("{file}\t{env}\t{}\n", files::sha256(bytes)));
    }
    lines.sort();
    files::write(&manifest(folder), lines.concat())
}

impl Workshop {
    /// Prefers Debian 12's compilers, which make the reference corpus.
    fn new(folder: &Path) -> Result<Self> {
        let mut validators = vec![tools::SPIRV_VAL.find()?];
        let pinned = fetch::debian(folder, "glslang-tools", "12.0.0-2")
            .and_then(|glslang| Ok((glslang, fetch::debian(folder, "spirv-tools", "2023.1-2")?)));
        let (glslang, assembler) = match pinned {
            Ok((glslang, spirv_tools)) => {
                validators.push(spirv_tools.join("usr/bin/spirv-val"));
                (glslang.join("usr/bin/glslangValidator"), spirv_tools.join("usr/bin/spirv-as"))
            }
            Err(error) => {
                eprintln!(
                    "note: using your glslang and spirv-as, for want of Debian 12's: {error}"
                );
                (tools::GLSLANG.find()?, tools::SPIRV_AS.find()?)
            }
        };
        Ok(Self { folder: folder.to_owned(), glslang, assembler, validators })
    }

    /// Up to `group.size` distinct valid modules, tried in a fixed pseudo-random order.
    fn collect(&self, group: &Group) -> Vec<Built> {
        let mut names: Vec<&String> = group.candidates.keys().collect();
        names.sort_by_cached_key(|name| files::sha256(name));
        let (mut kept, mut seen, mut untried) = (Vec::new(), BTreeSet::new(), names.as_slice());
        while kept.len() < group.size && !untried.is_empty() {
            let batch;
            (batch, untried) = untried.split_at(untried.len().min(group.size - kept.len()));
            let built: Vec<Built> = batch.par_iter().filter_map(|n| self.build(group, n)).collect();
            kept.extend(built.into_iter().filter(|built| seen.insert(files::sha256(&built.bytes))));
        }
        kept
    }

    /// Some candidates do not compile on their own, or are invalid on purpose.
    fn build(&self, group: &Group, name: &str) -> Option<Built> {
        let output = self.folder.join(format!("{}-{name}.spv", group.name));
        let compile = |command: &mut Command| {
            command.arg("-o").arg(&output).read().ok().map(|_| output.clone())
        };
        let path = match &group.candidates[name] {
            Recipe::Prebuilt(path) => path.clone(),
            Recipe::Glsl(arguments) => {
                compile(Command::new(&self.glslang).arg("-V").args(arguments))?
            }
            // Debian 12's validator does not know Slang as a source language.
            Recipe::Compile(program, arguments) => compile(
                Command::new(program)
                    .args(arguments)
                    .env("SLANG_USE_SPV_SOURCE_LANGUAGE_UNKNOWN", "1"),
            )?,
        };
        let accepts = |validator: &PathBuf, env: &str| {
            Command::new(validator).args(["--target-env", env]).arg(&path).read().is_ok()
        };
        let env =
            TARGET_ENVS.into_iter().find(|env| self.validators.iter().all(|v| accepts(v, env)))?;
        Some(Built { group: group.name, name: name.into(), env, bytes: files::read(&path).ok()? })
    }
}
