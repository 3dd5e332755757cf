//! `-O` on a folder of real shaders, beside `spirv-opt -O` net of its start-up.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Bench;
use super::report::Goal::{AtLeast, AtMost};
use super::report::Unit::{Count, Milliseconds, Times};
use super::report::{Columns, Report, listed, ratio};
use super::turns::Turns;
use crate::spirv::{self, MAGIC, op};
use crate::{corpus, files, tools};

/// Each turn takes spirv-opt's start-up as the mean of this many runs.
const START_UPS: u32 = 32;

pub fn measure(bench: &Bench) -> Result<Report> {
    let all = bench.wants("corpus").then(corpus::modules);
    let all = all.and_then(|modules| bench.optional("the corpus", modules));
    let Some((all, tool)) = all.zip(bench.optional("spirv-opt", tools::SPIRV_OPT.find())) else {
        return Ok(Report::default());
    };

    let (folder, mut modules, mut theirs) = (bench.work.join("shaders"), Vec::new(), 0.0);
    for module in &all {
        if bench.spirv_opt_usage(&tool, &module.path, "-O").is_ok() {
            theirs += instructions(&[bench.output_for(&module.path)])?;
            let copy = folder.join(format!("{}.spv", module.name));
            files::write(&copy, files::read(&module.path)?)?;
            modules.push(copy);
        }
    }
    let empty = write_empty_module(bench)?;
    let their_cpu = |module: &Path| anyhow::Ok(bench.spirv_opt_usage(&tool, module, "-O")?.cpu);
    let [our_cpu, gross, net] = Turns::play(bench.slow_turns(), || {
        let start_ups = (0..START_UPS).map(|_| their_cpu(&empty)).sum::<Result<f64>>()?;
        let gross = modules.iter().map(|module| their_cpu(module)).sum::<Result<f64>>()?;
        let net = gross - start_ups / f64::from(START_UPS) * modules.len() as f64;
        Ok([bench.phiweb_usage(&folder, &["-O"])?.cpu, gross, net].map(Some))
    })?;
    let ours = instructions(&files::matching(&bench.output_for(&folder), "**/*.spv")?)?;
    let (before, speed_up) = (instructions(&modules)?, net.over(&our_cpu));

    let mut table = Columns::new(&["Corpus"], |name| name);
    table.row("Shaders", Count, |_| Some(modules.len() as f64));
    table.row("Left out, as spirv-opt fails", Count, |_| Some((all.len() - modules.len()) as f64));
    table.row("Instructions in functions, before", Count, |_| Some(before));
    table.row("After `spirv-opt -O`", Count, |_| Some(theirs));
    table.row("After `phiweb opt -O`", Count, |_| Some(ours));
    table.goal("Ours over theirs", Times, AtMost(1.0), |_| ratio(Some(ours), Some(theirs)));
    table.row("CPU: `spirv-opt -O`, a process each", Milliseconds, |_| gross.median());
    table.row("The same, net of its start-up", Milliseconds, |_| net.median());
    table.row("CPU: `phiweb opt -O` on the folder", Milliseconds, |_| our_cpu.median());
    table.goal("Speed-up over the net time", Times, AtLeast(25.0), |_| speed_up.clone());
    let (share, speed_up) = (100.0 * ours / theirs, listed(&[speed_up], Turns::median));
    table.headline(
        "optimise",
        format!("{speed_up} times less CPU time, for {share:.0}% of the instructions"),
    );
    Ok(table.finish())
}

fn instructions(modules: &[PathBuf]) -> Result<f64> {
    modules.iter().map(|module| Ok(spirv::count(module)?.instructions as f64)).sum()
}

fn write_empty_module(bench: &Bench) -> Result<PathBuf> {
    let [shader, linkage, logical, glsl] = [1, 5, 0, 1];
    let words = [
        &[MAGIC, 0x10000, 0, 1, 0][..],
        &[2 << 16 | op::CAPABILITY, shader],
        &[2 << 16 | op::CAPABILITY, linkage],
        &[3 << 16 | op::MEMORY_MODEL, logical, glsl],
    ];
    let path = bench.work.join("empty.spv");
    spirv::write(&path, &words.concat())?;
    Ok(path)
}
