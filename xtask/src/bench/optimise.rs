//! `-O` on a folder of real shaders, beside `spirv-opt -O` net of its start-up, and the size of
//! what `phiweb-spirv-opt -O` leaves of them.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Bench;
use super::report::Goal::{AtLeast, AtMost};
use super::report::Unit::{Count, Milliseconds, Times};
use super::report::{Columns, Report, listed, ratio};
use super::turns::Turns;
use crate::process::Run;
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

    let (folder, mut modules, mut sizes) = (bench.work.join("shaders"), Vec::new(), Vec::new());
    for module in &all {
        if bench.spirv_opt_usage(&tool, &module.path, "-O").is_ok() {
            let output = bench.output_for(&module.path);
            let theirs = Size::of(&output)?;
            bench
                .command("phiweb-spirv-opt")
                .arg("-O")
                .arg(&module.path)
                .arg("-o")
                .arg(&output)
                .read()?;
            sizes.push(Sizes { ours: Size::of(&output)?, theirs });
            let copy = folder.join(format!("{}.spv", module.name));
            files::write(&copy, files::read(&module.path)?)?;
            modules.push(copy);
        }
    }
    let theirs: f64 = sizes.iter().map(|it| it.theirs.instructions).sum();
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
    add_drop_in_rows(&mut table, &sizes);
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

struct Size {
    instructions: f64,
    bytes: f64,
}

impl Size {
    fn of(module: &Path) -> Result<Self> {
        let instructions = spirv::count(module)?.instructions as f64;
        Ok(Self { instructions, bytes: files::read(module)?.len() as f64 })
    }
}

/// One module after `phiweb-spirv-opt -O`, and after `spirv-opt -O`.
struct Sizes {
    ours: Size,
    theirs: Size,
}

/// A few large modules decide the total, so the median and the losses stand beside it.
fn add_drop_in_rows(table: &mut Columns<'_, &str>, modules: &[Sizes]) {
    let ours = |part: fn(&Size) -> f64| Some(modules.iter().map(|it| part(&it.ours)).sum());
    let share = |part: fn(&Size) -> f64| {
        ratio(ours(part), Some(modules.iter().map(|it| part(&it.theirs)).sum()))
    };
    let each: Turns = modules
        .iter()
        .filter_map(|it| ratio(Some(it.ours.instructions), Some(it.theirs.instructions)))
        .collect();
    let longer = modules.iter().filter(|it| it.ours.instructions > it.theirs.instructions).count();
    let most_longer = (0.02 * modules.len() as f64).floor();
    table.row("After `phiweb-spirv-opt -O`", Count, |_| ours(|it| it.instructions));
    table.goal("That over theirs, in total", Times, AtMost(0.93), |_| share(|it| it.instructions));
    table.row("The same, in the median shader", Times, |_| each.median());
    table.goal("Shaders with more instructions", Count, AtMost(most_longer), |_| {
        Some(longer as f64)
    });
    table.goal("Bytes over theirs", Times, AtMost(1.0), |_| share(|it| it.bytes));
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
