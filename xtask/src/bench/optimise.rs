//! `-O` beside `spirv-opt -O`, on the corpus.

use anyhow::Result;

use super::Bench;
use super::report::Goal::{AtLeast, AtMost};
use super::report::Unit::{Count, Milliseconds, Times};
use super::report::{Columns, Report, ratio};
use super::stats::Duel;

pub fn measure(bench: &Bench) -> Result<Report> {
    let Some(corpus) = bench.corpus() else { return Ok(Report::default()) };
    let Duel { left_out, before, ours, theirs } =
        bench.beside_spirv_opt(&corpus.modules, &["-O"], "-O")?;
    let both = [ours, theirs];
    let [our_size, their_size] = both.map(|run| Some(run?.after.instructions as f64));
    let [our_cpu, their_cpu] = both.map(|run| Some(run?.usage.cpu));

    let mut table = Columns::new(&["Corpus"], |name| name);
    table.row("Modules left out, as spirv-opt fails on them", Count, |_| Some(left_out as f64));
    table.row("Instructions in functions, before", Count, |_| Some(before.instructions as f64));
    table.row("After `phiweb opt -O`", Count, |_| our_size);
    table.row("After `spirv-opt -O`", Count, |_| their_size);
    table.goal("Ours over theirs", Times, AtMost(1.1), |_| ratio(our_size, their_size));
    table.row("CPU: `phiweb opt -O`", Milliseconds, |_| our_cpu);
    table.row("CPU: `spirv-opt -O`", Milliseconds, |_| their_cpu);
    table.goal("Theirs over ours", Times, AtLeast(10.0), |_| ratio(their_cpu, our_cpu));
    Ok(table.finish())
}
