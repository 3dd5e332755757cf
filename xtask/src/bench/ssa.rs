//! The main table: into SSA and out again, beside LLVM's mem2reg and spirv-opt.

use anyhow::Result;
use serde_json::Value;

use super::llvm::{Llvm, Promotion};
use super::one_core::on_one_core;
use super::report::Goal::{AtLeast, AtMost};
use super::report::Unit::{Count, Mebibytes, Milliseconds, Times};
use super::report::{Columns, Figure, Report, ratio};
use super::stats::Stats;
use super::usage::Usage;
use super::{Bench, Workload, figure};

const INTO: &str = "vars-to-ssa";
const OUT: &str = "from-ssa-phi-webs";

struct Measured {
    name: &'static str,
    /// The input's size, and the time of a bare walk over it.
    walk: Value,
    into: Stats,
    cold: Figure,
    round_trip: Stats,
    baselines: Value,
    llvm: Option<Promotion>,
    process: Option<Usage>,
    spirv_opt: Option<Usage>,
    spirv_opt_phis: Figure,
}

pub fn measure(bench: &Bench) -> Result<Report> {
    let llvm = bench.optional("LLVM's mem2reg", Llvm::build(&bench.work));
    let workloads = bench.programs().into_iter().chain(bench.corpus());
    let measured =
        workloads.map(|workload| on_one_core(|| measure_workload(bench, &workload, llvm.as_ref())));
    Ok(report(&measured.collect::<Result<Vec<_>>>()?))
}

fn measure_workload(bench: &Bench, workload: &Workload, llvm: Option<&Llvm>) -> Result<Measured> {
    let modules = &workload.modules;
    let runs = if modules.len() > 1 { bench.slow_runs() } else { bench.options.runs };
    // The contestants take turns, so that they meet the same machine.
    let round = || -> Result<_> {
        let llvm = llvm.zip(workload.llvm_ir.as_ref()).map(|(llvm, ir)| llvm.promote(ir));
        let into = bench.phiweb(modules, &["--passes", INTO])?;
        let round_trip =
            bench.phiweb(modules, &["--passes", &format!("{INTO},copy-prop,{OUT}")])?;
        let cold = figure(&bench.ask("measure", "cold", modules)?, "seconds");
        Ok((into, round_trip, llvm.transpose()?, cold))
    };
    let (into, round_trip, llvm, cold) = (1..runs).try_fold(round()?, |best, _| {
        let next = round()?;
        let llvm = best.2.zip(next.2).map(|(a, b)| a.min(b));
        let cold = best.3.zip(next.3).map(|(a, b)| a.min(b));
        anyhow::Ok((best.0.min(next.0), best.1.min(next.1), llvm, cold))
    })?;

    let duel = bench.beside_spirv_opt(modules, &["--passes", INTO], "--ssa-rewrite")?;
    Ok(Measured {
        name: workload.name,
        walk: bench.ask_often("measure", "walk", modules)?,
        cold,
        baselines: bench.ask("measure", "copies", modules)?,
        into,
        round_trip,
        llvm,
        process: duel.ours.map(|side| side.usage),
        spirv_opt: duel.theirs.map(|side| side.usage),
        spirv_opt_phis: duel.theirs.map(|side| side.after.phis as f64 - duel.before.phis as f64),
    })
}

fn report(measured: &[Measured]) -> Report {
    let into = |m: &Measured| Some(m.into.seconds());
    let out = |m: &Measured| Some(m.round_trip.seconds_in(OUT));
    let mem2reg = |m: &Measured| Some(m.llvm?.seconds());
    let phis = |m: &Measured| Some(m.into.phis_added);
    let copies = |m: &Measured| Some(m.round_trip.copies);
    // A shader's process is too small for its memory to be told from that of what starts it.
    let only_big = |m: &Measured, figure: Figure| figure.filter(|_| m.name != "Corpus");
    let cpu = |usage: Option<Usage>| Some(usage?.cpu);
    let memory = |usage: Option<Usage>| Some(usage?.memory);

    let mut table = Columns::new(measured, |m| m.name);
    table.row("Functions", Count, |m| figure(&m.walk, "functions"));
    table.row("Blocks", Count, |m| figure(&m.walk, "blocks"));
    table.row("Instructions", Count, |m| figure(&m.walk, "instructions"));
    table.row("One bare walk over the IR", Milliseconds, |m| figure(&m.walk, "seconds"));

    table.heading("Into SSA");
    table.row("`vars-to-ssa`", Milliseconds, into);
    table.row("LLVM's dominators and mem2reg", Milliseconds, mem2reg);
    table.goal("Speed-up", Times, AtLeast(4.0), |m| ratio(mem2reg(m), into(m)));
    let cold = |m: &Measured| m.cold;
    table.row("`vars-to-ssa` with no verifier before it", Milliseconds, cold);
    table.row("Speed-up", Times, |m| ratio(mem2reg(m), cold(m)));
    table.row("Phis added: phiweb", Count, phis);
    table.row("Phis added: mem2reg", Count, |m| Some(m.llvm?.phis_added));
    table.row("Phis added: spirv-opt", Count, |m| m.spirv_opt_phis);
    table.goal("Ours over mem2reg's", Times, AtMost(1.01), |m| {
        ratio(phis(m), Some(m.llvm?.phis_added))
    });

    table.heading("Out of SSA");
    table.row("`copy-prop`", Milliseconds, |m| Some(m.round_trip.seconds_in("copy-prop")));
    table.row("`from-ssa-phi-webs`", Milliseconds, out);
    let goals = [("SQLite", AtMost(0.34)), ("Lua", AtMost(0.6))];
    table.goals("Over mem2reg's time", Times, &goals, |m| ratio(out(m), mem2reg(m)));
    table.row("Copies: phiweb", Count, copies);
    table.row("Copies: phiweb, critical edges split first", Count, |m| {
        figure(&m.baselines, "ours_split")
    });
    table.row("Copies: NIR's rule, critical edges split", Count, |m| {
        figure(&m.baselines, "nir_split")
    });
    table.row("Copies: NIR's rule, no edge split", Count, |m| figure(&m.baselines, "nir"));
    table.row("Copies: naive", Count, |m| figure(&m.baselines, "naive"));
    table.goal("Ours over NIR's rule at its best", Times, AtMost(1.0), |m| {
        ratio(copies(m), Some(figure(&m.baselines, "nir")?.min(figure(&m.baselines, "nir_split")?)))
    });

    table.heading("The whole process");
    table.row("CPU: `phiweb opt --passes vars-to-ssa`", Milliseconds, |m| cpu(m.process));
    table.row("CPU: `spirv-opt --ssa-rewrite`", Milliseconds, |m| cpu(m.spirv_opt));
    let cpu_ratio = |m: &Measured| ratio(cpu(m.spirv_opt), cpu(m.process));
    table.goals("Theirs over ours", Times, &[("SQLite", AtLeast(30.0))], cpu_ratio);
    table.row("Peak memory: phiweb", Mebibytes, |m| only_big(m, memory(m.process)));
    table.row("Peak memory: spirv-opt", Mebibytes, |m| only_big(m, memory(m.spirv_opt)));
    let memory_ratio = |m: &Measured| only_big(m, ratio(memory(m.spirv_opt), memory(m.process)));
    table.goals("Theirs over ours", Times, &[("SQLite", AtLeast(4.0))], memory_ratio);
    table.finish()
}
