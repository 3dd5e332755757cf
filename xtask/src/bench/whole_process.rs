//! The whole process of going into SSA, beside `spirv-opt --ssa-rewrite`.

use std::path::Path;

use anyhow::Result;

use super::Bench;
use super::programs::Workload;
use super::report::Goal::AtLeast;
use super::report::Unit::{Mebibytes, Milliseconds, Times};
use super::report::{Columns, Report, listed};
use super::turns::Turns;
use crate::tools;

struct Measured {
    name: &'static str,
    our_cpu: Turns,
    their_cpu: Turns,
    our_memory: Turns,
    their_memory: Turns,
}

pub fn measure(bench: &Bench) -> Result<Report> {
    let tool = bench.optional("spirv-opt", tools::SPIRV_OPT.find());
    let measured = bench.programs().into_iter().map(|it| measure_one(bench, &it, tool.as_deref()));
    let measured = measured.collect::<Result<Vec<_>>>()?;
    let cpu = |m: &Measured| m.their_cpu.over(&m.our_cpu);
    let memory = |m: &Measured| m.their_memory.over(&m.our_memory).median();

    let mut table = Columns::new(&measured, |m| m.name);
    table.row("CPU: `spirv-opt --ssa-rewrite`", Milliseconds, |m| m.their_cpu.median());
    table.row("CPU: `phiweb opt --passes vars-to-ssa`", Milliseconds, |m| m.our_cpu.median());
    table.goals("Speed-up", Times, &[("SQLite", AtLeast(60.0))], cpu);
    table.row("Peak memory: spirv-opt", Mebibytes, |m| m.their_memory.median());
    table.row("Peak memory: phiweb", Mebibytes, |m| m.our_memory.median());
    let (cpu, memory) = (listed(&measured, |m| cpu(m).median()), listed(&measured, memory));
    table.headline("process", format!("{cpu} times less CPU time, {memory} times less memory"));
    Ok(table.finish())
}

fn measure_one(bench: &Bench, workload: &Workload, spirv_opt: Option<&Path>) -> Result<Measured> {
    let input = &workload.skeleton;
    let [our_cpu, their_cpu, our_memory, their_memory] = Turns::play(bench.slow_turns(), || {
        let theirs = spirv_opt.map(|tool| bench.spirv_opt_usage(tool, input, "--ssa-rewrite"));
        let theirs = theirs.transpose()?;
        let ours = bench.phiweb_usage(input, &["--passes", "vars-to-ssa"])?;
        Ok([Some(ours.cpu), theirs.map(|it| it.cpu), Some(ours.memory), theirs.map(|it| it.memory)])
    })?;
    Ok(Measured { name: workload.name, our_cpu, their_cpu, our_memory, their_memory })
}
