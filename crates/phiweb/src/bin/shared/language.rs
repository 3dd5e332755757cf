//! Advice for a file in a language that phiweb does not read.

use super::input::Format;
use super::output::has_extension;
use std::path::Path;

struct Language {
    advice: &'static str,
    extensions: &'static [&'static str],
    marks: &'static [&'static str],
}

const LANGUAGES: &[Language] = &[
    Language {
        advice: "SPIR-V assembly: assemble it first, with `spirv-as FILE -o shader.spv`",
        extensions: &["spvasm", "spvdis", "spt"],
        marks: &["; SPIR-V", "OpCapability", "OpMemoryModel"],
    },
    Language {
        advice: "WGSL: compile it to SPIR-V first, with `naga FILE shader.spv`",
        extensions: &["wgsl"],
        marks: &["@compute", "@vertex", "@fragment", "@group(", "@location(", "var<", "fn main("],
    },
    Language {
        advice: "HLSL: compile it to SPIR-V first, with `dxc -spirv -T PROFILE FILE -Fo shader.spv`",
        extensions: &["hlsl"],
        marks: &["[numthreads", "SV_", "cbuffer "],
    },
    Language {
        advice: "GLSL: compile it to SPIR-V first, with `glslang -V FILE -o shader.spv`, and \
                 `-S STAGE` unless its extension is a stage such as .frag",
        extensions: &[
            "glsl", "vert", "frag", "comp", "geom", "tesc", "tese", "mesh", "task", "rgen",
        ],
        marks: &["#version", "void main", "layout(", "layout ("],
    },
];

/// What to run first on a file that could not be read, if it seems to be shader source.
pub fn advice(path: &Path, bytes: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(1 << 16)]);
    let lines = || text.lines().map(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']));
    let is_ours = lines().any(|line| line.starts_with("fn @") || line.starts_with("spirv "));
    if text.contains('\0') {
        return None;
    }
    if is_ours {
        let is_misnamed = Format::of_path(path) == Some(Format::Spv);
        return is_misnamed.then(|| "this is text, not binary SPIR-V: name it .pw".into());
    }
    let is_named = |language: &&Language| has_extension(path, language.extensions);
    let has_mark = |language: &&Language| {
        let mut code = lines().filter(|line| !line.starts_with("//"));
        code.any(|line| language.marks.iter().any(|mark| line.contains(mark)))
    };
    let language = LANGUAGES.iter().find(is_named).or_else(|| LANGUAGES.iter().find(has_mark))?;
    Some(format!("this looks like {}", language.advice))
}
