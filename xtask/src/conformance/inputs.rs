//! The modules that conformance runs on: the corpus, the shaders in xtask/shaders, and random ones.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::{Options, generate};
use crate::corpus::{self, Module};
use crate::process::Run;
use crate::{files, tools};

pub struct Input {
    pub module: Module,
    /// For a compute shader that the driver can run: its GLSL source.
    pub source: Option<PathBuf>,
    /// Whether this is one of the corpus's 304 modules.
    pub in_corpus: bool,
}

/// One way to compile our shaders.
struct Build {
    group: &'static str,
    env: &'static str,
    glslang: &'static [&'static str],
    spirv_opt: &'static [&'static str],
    /// The driver is slow, so it does not run every build.
    runs: bool,
}

const BUILDS: [Build; 5] = [
    Build { group: "own/plain", env: "vulkan1.1", glslang: &[], spirv_opt: &[], runs: true },
    // Input that already has phis, placed by someone else.
    Build {
        group: "own/phis",
        env: "vulkan1.2",
        glslang: &[],
        spirv_opt: &["--ssa-rewrite", "--merge-blocks"],
        runs: true,
    },
    Build { group: "own/spv1.6", env: "vulkan1.3", glslang: &[], spirv_opt: &[], runs: false },
    Build { group: "debug/own-g", env: "vulkan1.0", glslang: &["-g"], spirv_opt: &[], runs: false },
    Build {
        group: "debug/own-gVS",
        env: "vulkan1.2",
        glslang: &["-gVS"],
        spirv_opt: &[],
        runs: false,
    },
];

/// The inputs that `options` choose. Our own shaders are compiled into `folder`.
pub fn gather(options: &Options, folder: &Path) -> Result<Vec<Input>> {
    let only = options.only.as_str();
    let shaders = files::root().join("xtask/shaders");
    let sources =
        [files::matching(&shaders, "compute/*.comp")?, files::matching(&shaders, "graphics/*")?];
    let mut sources = sources.concat();
    files::write(&folder.join("common.glsl"), files::read(&shaders.join("compute/common.glsl"))?)?;
    for seed in (0..options.shaders).map(|number| options.seed.wrapping_add(number)) {
        let source = folder.join(format!("random-{seed}.comp"));
        files::write(&source, generate::shader(seed))?;
        sources.push(source);
    }
    let mut inputs: Vec<Input> = (BUILDS.par_iter())
        .flat_map(|build| sources.par_iter().map(move |source| (build, source)))
        .map(|(build, source)| (build, source, format!("{}/{}", build.group, files::stem(source))))
        .filter(|(_, _, name)| name.contains(only))
        .map(|(build, source, name)| build.compile(source, name, folder))
        .collect::<Result<_>>()?;

    // Our own shaders alone need no download.
    if !only.starts_with("own/") {
        let debug = corpus::debug_modules()?
            .into_iter()
            .map(|module| (Module { name: format!("debug/{}", module.name), ..module }, false));
        let all = corpus::modules()?.into_iter().map(|module| (module, true)).chain(debug);
        let chosen = all.filter(|(module, _)| module.name.contains(only));
        inputs.extend(chosen.map(|(module, in_corpus)| Input { module, source: None, in_corpus }));
    }
    Ok(inputs)
}

impl Build {
    fn compile(&self, source: &Path, name: String, folder: &Path) -> Result<Input> {
        let path = folder.join(format!("{name}.spv"));
        files::create_parent(&path)?;
        let mut glslang = Command::new(tools::GLSLANG.find()?);
        glslang.args(["-V", "--target-env", self.env]).args(self.glslang);
        glslang.arg(source).arg("-o").arg(&path).read()?;
        if !self.spirv_opt.is_empty() {
            let mut spirv_opt = Command::new(tools::SPIRV_OPT.find()?);
            spirv_opt.args(self.spirv_opt).arg(&path).arg("-o").arg(&path).read()?;
        }
        let mut validator = Command::new(tools::SPIRV_VAL.find()?);
        let verdict = validator.args(["--target-env", self.env]).arg(&path).read();
        verdict.with_context(|| format!("{name} is invalid before phiweb sees it"))?;

        let runs = self.runs && source.extension().is_some_and(|extension| extension == "comp");
        let module = Module { name, path, env: self.env.to_owned() };
        Ok(Input { module, source: runs.then(|| source.to_owned()), in_corpus: false })
    }
}
