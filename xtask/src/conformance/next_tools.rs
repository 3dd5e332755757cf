//! Sends a pipeline's output on to naga and SPIRV-Cross.
//!
//! What a tool takes as phiweb's input it must take as its output. Where the driver can run the
//! shader, and the input's translation writes the right words, so must the output's.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::TIME_LIMIT;
use super::driver::Driver;
use super::inputs::Input;
use crate::process::Run;
use crate::tools;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Tool {
    Naga,
    SpirvCross,
}

/// The other tool's faults: the tool, the start of the inputs' names, and a part of its message.
/// Each holds only while the tool fails on spirv-opt's output too.
const EXCEPTIONS: &[(Tool, &str, &str)] = &[
    // Its reader panics in `get_expr_handle`.
    (Tool::Naga, "ggml/rms_norm_mul_add_partials", "emitter.rs"),
    // It finds no type for a selector that is a specialization operation.
    (Tool::SpirvCross, "ggml/multi_add_rms_f32", "undeclared variable on a switch"),
    (Tool::SpirvCross, "debug/ggml/multi_add_rms_f32", "undeclared variable on a switch"),
];

pub struct NextTools {
    naga: PathBuf,
    spirv_cross: PathBuf,
    glslang: PathBuf,
    spirv_opt: PathBuf,
}

impl NextTools {
    pub fn find() -> Result<Self> {
        Ok(Self {
            naga: tools::build_naga()?,
            spirv_cross: tools::SPIRV_CROSS.find()?,
            glslang: tools::GLSLANG.find()?,
            spirv_opt: tools::SPIRV_OPT.find()?,
        })
    }

    /// Turns each output that a tool takes worse than its input into an error.
    pub fn judge(
        &self,
        inputs: &[Input],
        outputs: &mut [Result<PathBuf>],
        mut driver: Option<&mut Driver>,
    ) -> Result<()> {
        for tool in [Tool::Naga, Tool::SpirvCross] {
            let translations = self.translate_all(tool, inputs, outputs, driver.as_deref_mut())?;
            let driver = driver.as_deref();
            inputs.par_iter().zip(&mut *outputs).zip(translations).for_each(
                |((input, output), translation)| {
                    if let (Ok(path), Err(error)) = (&*output, translation)
                        && let Err(error) = self.blame(tool, input, path, driver, error)
                    {
                        *output = Err(error.context(format!("{tool:?} takes only the input")));
                    }
                },
            );
        }
        Ok(())
    }

    /// Turns each output that a tool does not take, or takes wrongly, into an error.
    pub fn require(
        &self,
        inputs: &[Input],
        outputs: &mut [Result<PathBuf>],
        mut driver: Option<&mut Driver>,
    ) -> Result<()> {
        for tool in [Tool::Naga, Tool::SpirvCross] {
            let translations = self.translate_all(tool, inputs, outputs, driver.as_deref_mut())?;
            for (output, translation) in outputs.iter_mut().zip(translations) {
                if let (Ok(_), Err(error)) = (&*output, translation) {
                    *output = Err(error.context(format!("{tool:?} does not take it")));
                }
            }
        }
        Ok(())
    }

    /// A translation that writes the wrong words is an error too.
    fn translate_all(
        &self,
        tool: Tool,
        inputs: &[Input],
        outputs: &[Result<PathBuf>],
        mut driver: Option<&mut Driver>,
    ) -> Result<Vec<Result<PathBuf>>> {
        let translate = |(input, output): (&Input, &Result<PathBuf>)| {
            let output = output.as_ref().ok().context("it has failed already")?;
            self.translate(tool, input, output, output)
        };
        let mut translations: Vec<Result<PathBuf>> =
            inputs.par_iter().zip(outputs).map(translate).collect();
        if let Some(driver) = &mut driver {
            driver.compare(inputs, &mut translations)?;
        }
        let right = translations.iter().filter(|it| it.is_ok()).count();
        let ran = inputs.iter().zip(&translations);
        let ran = ran.filter(|(input, it)| input.source.is_some() && it.is_ok()).count();
        let ran = if driver.is_some() { ran } else { 0 };
        println!("     {tool:?} translates {right} of {}; {ran} ran right", inputs.len());
        Ok(translations)
    }

    /// Gives `error` back, unless the input fails too or it is a named exception.
    fn blame(
        &self,
        tool: Tool,
        input: &Input,
        output: &Path,
        driver: Option<&Driver>,
        error: anyhow::Error,
    ) -> Result<()> {
        let takes = |module: &Path, beside: &Path| {
            let translation = self.translate(tool, input, module, beside);
            translation.is_ok_and(|path| driver.is_none_or(|it| it.check(input, &path).is_ok()))
        };
        if !takes(&input.module.path, &output.with_extension("input.spv")) {
            return Ok(());
        }
        let peer = output.with_extension("spirv-opt.spv");
        Command::new(&self.spirv_opt)
            .arg("-O")
            .arg(&input.module.path)
            .arg("-o")
            .arg(&peer)
            .read()?;
        ensure!(!takes(&peer, &peer), error);
        let (name, message) = (&input.module.name, format!("{error:#}"));
        let is_named = EXCEPTIONS.iter().any(|&(faulty, start, part)| {
            faulty == tool && name.starts_with(start) && message.contains(part)
        });
        ensure!(is_named, error.context("it fails on spirv-opt's output too"));
        println!("     exception: {tool:?} on {name}");
        Ok(())
    }

    /// Translates `module`, a form of `input`, into files named after `beside`. If the driver can
    /// run the input, the file returned is SPIR-V again.
    fn translate(
        &self,
        tool: Tool,
        input: &Input,
        module: &Path,
        beside: &Path,
    ) -> Result<PathBuf> {
        let again = beside.with_extension(format!("{tool:?}.spv"));
        let runs = input.source.is_some();
        match tool {
            Tool::Naga => {
                let wgsl = beside.with_extension("wgsl");
                let mut naga = Command::new(&self.naga);
                // A backtrace for each module that it refuses would take most of the time.
                naga.env("RUST_BACKTRACE", "0");
                naga.arg(module).arg(&wgsl).args(runs.then_some(&again)).read_within(TIME_LIMIT)?;
                Ok(if runs { again } else { wgsl })
            }
            Tool::SpirvCross => {
                let glsl = beside.with_extension("glsl");
                let mut cross = Command::new(&self.spirv_cross);
                cross.arg("-V").arg(module).arg("--output").arg(&glsl).read_within(TIME_LIMIT)?;
                if !runs {
                    return Ok(glsl);
                }
                let mut glslang = Command::new(&self.glslang);
                glslang.args(["-V", "-S", "comp", "--target-env", &input.module.env]);
                glslang.arg(&glsl).arg("-o").arg(&again).read_within(TIME_LIMIT)?;
                Ok(again)
            }
        }
    }
}
