//! The suite `structure`: what `structurize` makes of shaders that have lost their merge
//! instructions, and of generated ones with arbitrary gotos.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::driver::Driver;
use super::gotos::Gotos;
use super::inputs::Input;
use super::next_tools::NextTools;
use super::pipelines::Pipeline;
use super::{Judge, Options, Tally};
use crate::corpus::Module;
use crate::files;
use crate::unstructure::{shape, unstructure};

/// How many percent more forks the corpus may have than before it lost its structure.
const MOST_ADDED_FORKS: f64 = 5.0;

/// Shaders with gotos are small, so there are this many for each random shader in GLSL.
const GOTOS_FOR_EACH_SHADER: u64 = 6;

pub struct Suite<'a> {
    pub judge: &'a Judge,
    pub options: &'a Options,
    pub folder: PathBuf,
    pub driver: Option<&'a mut Driver>,
    pub tally: &'a mut Tally,
}

impl Suite<'_> {
    pub fn run(mut self, inputs: &[Input]) -> Result<()> {
        let next_tools = NextTools::find()?;
        let bare = inputs.par_iter().map(|input| self.without_structure(input));
        let bare = bare.collect::<Result<Vec<Input>>>()?;
        let outputs = self.try_passes("structurize", &bare, |outputs, driver| {
            next_tools.judge(inputs, outputs, driver)
        })?;
        self.count_forks(inputs, &outputs)?;
        // Inlining without annotations turns each early return into a jump out of every construct.
        self.try_passes("inline,vars-to-ssa,structurize", &bare, |_, _| Ok(()))?;

        let seeds = 0..self.options.shaders * GOTOS_FOR_EACH_SHADER;
        let gotos = seeds.map(|number| self.with_gotos(self.options.seed.wrapping_add(number)));
        let gotos = gotos.collect::<Result<Vec<Input>>>()?;
        for passes in ["structurize", "regs-to-ssa,structurize", "structurize,-O"] {
            self.try_passes(passes, &gotos, |outputs, driver| {
                next_tools.require(&gotos, outputs, driver)
            })?;
        }
        Ok(())
    }

    fn without_structure(&self, input: &Input) -> Result<Input> {
        let Module { name, path: original, env } = &input.module;
        let path = self.folder.join(format!("inputs/{name}.spv"));
        unstructure(original, &path)?;
        let module = Module { name: name.clone(), path, env: env.clone() };
        Ok(Input { module, source: input.source.clone(), in_corpus: input.in_corpus })
    }

    fn with_gotos(&mut self, seed: u64) -> Result<Input> {
        let (gotos, name) = (Gotos::new(seed), format!("gotos/{seed}"));
        let path = self.folder.join(format!("inputs/{name}.pw"));
        files::write(&path, gotos.text())?;
        if let Some(driver) = &mut self.driver {
            driver.expect(&path, &gotos.expected());
        }
        let module = Module { name, path: path.clone(), env: "vulkan1.1".to_owned() };
        Ok(Input { module, source: Some(path), in_corpus: false })
    }

    /// Gives the outputs that are valid, write the right words and pass `go_on`.
    fn try_passes(
        &mut self,
        passes: &str,
        inputs: &[Input],
        go_on: impl FnOnce(&mut [Result<PathBuf>], Option<&mut Driver>) -> Result<()>,
    ) -> Result<Vec<Option<PathBuf>>> {
        let (start, pipeline) = (Instant::now(), Pipeline::direct(passes));
        let (judge, folder) = (self.judge, self.folder.join(passes));
        let mut outputs: Vec<Result<PathBuf>> =
            inputs.par_iter().map(|input| judge.transform(&pipeline, input, &folder)).collect();
        let ran = self.driver.as_mut().map_or(Ok(0), |it| it.compare(inputs, &mut outputs))?;
        go_on(&mut outputs, self.driver.as_deref_mut())?;
        let right = outputs.iter().map(|output| output.as_ref().ok().cloned()).collect();
        let title = format!("{passes} on code with no merges");
        self.tally.report(&title, inputs, outputs, (ran, start), self.options.show);
        Ok(right)
    }

    fn count_forks(&mut self, inputs: &[Input], outputs: &[Option<PathBuf>]) -> Result<()> {
        let forks = |path: &Path| shape(path).map(|shape| shape.forks);
        let (mut before, mut after) = (0, 0);
        for (input, output) in inputs.iter().zip(outputs).filter(|(input, _)| input.in_corpus) {
            if let Some(output) = output {
                // Forks that nothing reaches are gone from both sides.
                before += forks(&self.folder.join(format!("inputs/{}.spv", input.module.name)))?;
                after += forks(output)?;
            }
        }
        // The goal is for the whole corpus.
        if self.options.only.is_empty() {
            ensure!(before > 0, "no shader of the corpus was structurized");
            let added = 100.0 * (after as f64 / before as f64 - 1.0);
            let is_few = added <= MOST_ADDED_FORKS;
            println!(
                "{} the corpus's {before} forks became {after}: {added:+.1}%, goal at most +{MOST_ADDED_FORKS}%",
                if is_few { "ok  " } else { "FAIL" }
            );
            *if is_few { &mut self.tally.passed } else { &mut self.tally.failed } += 1;
        }
        Ok(())
    }
}
