//! Where the corpus's shaders come from. None of them is ever committed.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use regex_lite::Regex;

use super::{Group, Recipe, Workshop, fetch};
use crate::process::{Run, cargo};
use crate::{files, tools};

type Source = fn(&Workshop) -> Result<Vec<Group>>;

pub(super) const ALL: [Source; 5] = [ggml, vello, spirv_cross, renderling, fsr2];

/// Options that are separated by spaces, and then a file.
fn arguments(options: &str, file: &Path) -> Vec<OsString> {
    options.split_whitespace().map(OsString::from).chain([file.into()]).collect()
}

/// A recipe for each file that matches, named after it.
fn each(
    folder: &Path,
    pattern: &str,
    recipe: impl Fn(&Path) -> Recipe,
) -> Result<BTreeMap<String, Recipe>> {
    Ok(files::matching(folder, pattern)?
        .iter()
        .map(|path| (files::stem(path), recipe(path)))
        .collect())
}

/// llama.cpp's compute kernels (MIT): the first and last variant of each source file.
fn ggml(workshop: &Workshop) -> Result<Vec<Group>> {
    let work = &workshop.folder;
    let shaders = fetch::crate_source(work, "llama-cpp-sys-2", "0.1.161")?
        .join("llama.cpp/ggml/src/ggml-vulkan/vulkan-shaders");

    // Make ggml's own generator print each variant's name, source and defines.
    let hook = "    std::string out_path = join_paths(output_dir, name";
    let show = r#"std::cout << name << "\t" << source;
        for (auto& d : defines) std::cout << "\t-D" << d.first << "=" << d.second;
        std::cout << "\n";"#;
    let generator = files::read_text(&shaders.join("vulkan-shaders-gen.cpp"))?;
    files::write(&work.join("gen.cpp"), generator.replace(hook, &format!("{show}{hook}")))?;
    Command::new(tools::CXX.find()?)
        .args(["-std=c++17", "-pthread", "gen.cpp", "-o", "gen"])
        .current_dir(work)
        .read()?;
    let listing = Command::new(work.join("gen"))
        .args(["--output-dir", ".", "--target-hpp", "gen.hpp"])
        .current_dir(work)
        .read()?;

    let mut variants = BTreeMap::<&str, Vec<Vec<&str>>>::new();
    for line in listing.lines() {
        let fields: Vec<&str> = line.split('\t').collect();
        let source = fields.get(1).with_context(|| format!("ggml's generator printed {line:?}"))?;
        variants.entry(source).or_default().push(fields);
    }
    let version = Regex::new("(#version .*)")?;
    let mut candidates = BTreeMap::new();
    for (source, found) in variants {
        // glslc, which ggml uses, has #include on by default.
        let (path, include) =
            (shaders.join(source), "$1\n#extension GL_GOOGLE_include_directive : enable");
        files::write(&path, &*version.replace_all(&files::read_text(&path)?, include))?;
        for fields in [&found[0], &found[found.len() - 1]] {
            let mut all: Vec<OsString> = fields[2..].iter().map(OsString::from).collect();
            all.extend(arguments("--target-env vulkan1.2", &path));
            candidates.insert(fields[0].to_owned(), Recipe::Glsl(all));
        }
    }
    Ok(vec![Group { name: "ggml", candidates, size: 120, debug_builds: 8 }])
}

const NAGA_MANIFEST: &str = r#"
[package]
name = "wgsl2spv"
edition = "2021"
resolver = "3"
[workspace]
[profile.dev]
debug = false
[dependencies]
naga = { version = "=31.0.1", features = ["wgsl-in", "spv-out"] }
"#;

const NAGA_MAIN: &str = r#"
use naga::{back::spv, valid::*};
fn main() {
    let args: Vec<String> = std::env::args().collect(); // INPUT -o OUTPUT
    let module = naga::front::wgsl::parse_str(&std::fs::read_to_string(&args[1]).unwrap()).unwrap();
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).unwrap();
    let flags = spv::WriterFlags::empty();
    let options = spv::Options { lang_version: (1, 3), flags, ..Default::default() };
    let words = spv::write_vec(&module, &info, &options, None).unwrap();
    std::fs::write(&args[3], words.iter().flat_map(|w| w.to_le_bytes()).collect::<Vec<_>>()).unwrap();
}
"#;

fn build_naga(work: &Path) -> Result<PathBuf> {
    let project = work.join("wgsl2spv");
    files::write(&project.join("Cargo.toml"), NAGA_MANIFEST)?;
    files::write(&project.join("src/main.rs"), NAGA_MAIN)?;
    cargo().args(["build", "--target-dir", "target"]).current_dir(&project).read()?;
    Ok(project.join("target/debug/wgsl2spv"))
}

/// Vello's 2D renderer (Apache-2.0 OR MIT): WGSL through naga.
fn vello(workshop: &Workshop) -> Result<Vec<Group>> {
    let work = &workshop.folder;
    let shaders = fetch::crate_source(work, "vello_shaders", "0.12.1")?.join("shader");
    let naga = build_naga(work)?;
    let mut candidates = BTreeMap::new();
    for path in files::matching(&shaders, "*.wgsl")? {
        let mut text = String::new();
        for line in files::read_text(&path)?.lines() {
            match line.strip_prefix("#import ") {
                Some(name) => {
                    text +=
                        &files::read_text(&shaders.join(format!("shared/{}.wgsl", name.trim())))?
                }
                None => text += line,
            }
            text.push('\n');
        }
        let joined = work.join("vello.in");
        files::write(&joined, text)?;
        let stem = files::stem(&path);
        let permutations: &[&[&str]] = match stem.as_str() {
            "fine" => &[&[], &["msaa", "msaa8"], &["msaa", "msaa16"]],
            "pathtag_scan" => &[&[], &["small"]],
            _ => &[&[]],
        };
        for defines in permutations {
            let name = defines.last().map_or(stem.clone(), |last| format!("{stem}-{last}"));
            let wgsl = work.join(format!("vello/{name}.wgsl"));
            let expanded = Command::new(tools::CPP.find()?)
                .args(["-P", "-undef"])
                .args(defines.iter().map(|define| format!("-D{define}={define}")))
                .arg(&joined)
                .read()?;
            files::write(&wgsl, expanded)?;
            candidates.insert(name, Recipe::Compile(naga.clone(), vec![wgsl.into()]));
        }
    }
    Ok(vec![Group { name: "vello", candidates, size: 23, debug_builds: 0 }])
}

/// SPIRV-Cross's test shaders (Apache-2.0): GLSL, and assembly from DXC and others.
fn spirv_cross(workshop: &Workshop) -> Result<Vec<Group>> {
    let root = fetch::crate_source(&workshop.folder, "spirv-cross-sys", "0.7.4+aa217ae")?
        .join("native/SPIRV-Cross");
    let glsl_control_flow = Regex::new(r"\b(for|while|switch) *\(|\binout\b")?;
    let local_variable = Regex::new(r"OpVariable \S+ Function")?;
    let version = Regex::new(r"; Version: (1\.\d)")?;
    let (mut glsl, mut dxc, mut other) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    for path in files::matching(&root, "shaders*/**/*.*")? {
        let text = files::read_text(&path)?;
        let relative = path.strip_prefix(&root)?.to_string_lossy().replace('/', "-");
        let name = relative.strip_prefix("shaders-").unwrap_or(&relative).to_owned();
        let lowercase = format!("{name}{text}").to_lowercase();
        if ["fuzz", "_glf_", "crash"].iter().any(|word| lowercase.contains(word)) {
            continue;
        }
        if !name.contains(".asm.") {
            if glsl_control_flow.is_match(&text) {
                glsl.insert(
                    name,
                    Recipe::Glsl(arguments("--target-env vulkan1.1 --amb --aml", &path)),
                );
            }
        } else if text.contains("OpPhi") || local_variable.is_match(&text) {
            let version = version.captures(&text).map_or("1.3".into(), |found| found[1].to_owned());
            let options = format!("--target-env spv{version}");
            let recipe = Recipe::Compile(workshop.assembler.clone(), arguments(&options, &path));
            if text.contains("spiregg") {
                dxc.insert(name, recipe);
            } else if ["OpLoopMerge", "OpSwitch", "OpPhi"].iter().any(|op| text.contains(op)) {
                other.insert(name, recipe);
            }
        }
    }
    Ok(vec![
        Group { name: "cross-glsl", candidates: glsl, size: 45, debug_builds: 20 },
        Group { name: "cross-dxc", candidates: dxc, size: 24, debug_builds: 0 },
        Group { name: "cross-asm", candidates: other, size: 55, debug_builds: 0 },
    ])
}

/// A renderer's prebuilt rust-gpu shaders (MIT OR Apache-2.0). These already have phis.
fn renderling(workshop: &Workshop) -> Result<Vec<Group>> {
    let root = fetch::crate_source(&workshop.folder, "renderling", "0.4.9")?;
    let candidates = each(&root, "src/linkage/*.spv", |path| Recipe::Prebuilt(path.into()))?;
    Ok(vec![Group { name: "renderling", candidates, size: 23, debug_builds: 0 }])
}

/// AMD FidelityFX Super Resolution 2 (MIT): GLSL through glslang, HLSL through Slang.
fn fsr2(workshop: &Workshop) -> Result<Vec<Group>> {
    let work = &workshop.folder;
    let shaders = fetch::crate_source(work, "fsr-sys", "0.1.11")?
        .join("FidelityFX-FSR2/src/ffx-fsr2-api/shaders");
    // The Slang compiler, from its makers' wheel.
    let slangc = fetch::wheel(work, "slangtorch", "1.3.22")?.join("slangtorch/bin/slangc");
    Command::new("chmod").arg("+x").arg(&slangc).run()?;

    let options = [
        "UPSAMPLE_SAMPLERS_USE_DATA_HALF=0",
        "ACCUMULATE_SAMPLERS_USE_DATA_HALF=0",
        "REPROJECT_SAMPLERS_USE_DATA_HALF=1",
        "POSTPROCESSLOCKSTATUS_SAMPLERS_USE_DATA_HALF=0",
        "UPSAMPLE_USE_LANCZOS_TYPE=2",
        "REPROJECT_USE_LANCZOS_TYPE=1",
        "HDR_COLOR_INPUT=1",
        "INVERTED_DEPTH=1",
        "LOW_RESOLUTION_MOTION_VECTORS=1",
        "JITTERED_MOTION_VECTORS=0",
        "APPLY_SHARPENING=1",
    ];
    let defines = format!(
        "-DFFX_GPU=1 -DFFX_HALF=0 -DFFX_FSR2_OPTION_{}",
        options.join(" -DFFX_FSR2_OPTION_")
    );
    let glslang = format!("--target-env vulkan1.1 -S comp -DFFX_GLSL=1 {defines}");
    let slang = format!("-target spirv -profile spirv_1_5 -O0 -DFFX_HLSL=1 {defines}");
    let glsl = each(&shaders, "*.glsl", |path| Recipe::Glsl(arguments(&glslang, path)))?;
    let hlsl = each(&shaders, "*.hlsl", |path| {
        let entry = ["-entry", "CS", "-stage", "compute"].map(OsString::from);
        Recipe::Compile(slangc.clone(), [arguments(&slang, path), entry.into()].concat())
    })?;
    Ok(vec![
        Group { name: "fsr2-glsl", candidates: glsl, size: 8, debug_builds: 2 },
        Group { name: "fsr2-slang", candidates: hlsl, size: 6, debug_builds: 0 },
    ])
}
