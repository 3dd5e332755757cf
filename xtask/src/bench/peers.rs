//! The on-the-fly builder beside cranelift-frontend; dominators beside Cranelift's and petgraph's.

use anyhow::Result;
use serde_json::Value;

use super::report::Goal::{AtLeast, AtMost};
use super::report::Unit::{Count, Milliseconds, Times};
use super::report::{Columns, Report, ratio};
use super::{Bench, Workload, figure};
use crate::files;
use crate::process::Run;

struct Measured {
    name: &'static str,
    builder: Value,
    dominators: Value,
}

/// Generated code with far more phis than real code has, which is hard on the builder.
fn tangles(bench: &Bench) -> Result<Workload> {
    let [text, binary] = ["tangles.pw", "tangles.spv"].map(|name| bench.work.join(name));
    files::write(&text, bench.command("measure").arg("tangles").read()?)?;
    bench.command("phiweb").arg("opt").arg(text).arg("-o").arg(&binary).run()?;
    Ok(Workload { name: "Tangles", modules: vec![binary], llvm_ir: None })
}

pub fn measure(bench: &Bench) -> Result<Report> {
    let mut programs = bench.programs();
    if bench.wants("tangles") {
        programs.push(tangles(bench)?);
    }
    let build =
        || bench.build(&["--package", "phiweb-benches", "--features", "peers", "--bin", "peers"]);
    if programs.is_empty() || bench.optional("Cranelift and petgraph", build()).is_none() {
        return Ok(Report::default());
    }
    let mut measured = Vec::new();
    for program in programs {
        let builder = bench.ask_often("peers", "builder", &program.modules)?;
        let dominators = bench.ask_often("peers", "dominators", &program.modules)?;
        measured.push(Measured { name: program.name, builder, dominators });
    }

    let mut table = Columns::new(&measured, |m| m.name);
    let builder = |name: &'static str| move |m: &Measured| figure(&m.builder, name);
    let over = |answer: &Value, a: &str, b: &str| ratio(figure(answer, a), figure(answer, b));
    table.heading("Emitting Cranelift IR in SSA form");
    table.row("The instructions alone, with no variables", Milliseconds, builder("emission"));
    table.row("With phiweb's `SsaBuilder`", Milliseconds, builder("ours"));
    table.row("With cranelift-frontend", Milliseconds, builder("cranelift"));
    table.goal("Speed-up", Times, AtLeast(1.0), |m| over(&m.builder, "cranelift", "ours"));
    table.row("Phis: phiweb", Count, builder("our_phis"));
    table.row("Phis: cranelift-frontend", Count, builder("cranelift_phis"));
    table.goal("Ours over theirs", Times, AtMost(1.0), |m| {
        over(&m.builder, "our_phis", "cranelift_phis")
    });

    let dominators = |name: &'static str| move |m: &Measured| figure(&m.dominators, name);
    table.heading("Dominators, with predecessor lists");
    table.row("phiweb on its own IR", Milliseconds, dominators("bundled"));
    table.row("phiweb on Cranelift's IR", Milliseconds, dominators("on_cranelift"));
    table.row("Cranelift", Milliseconds, dominators("cranelift"));
    table.goal("Speed-up", Times, AtLeast(1.0), |m| {
        over(&m.dominators, "cranelift", "on_cranelift")
    });
    table.row("phiweb on petgraph's graphs", Milliseconds, dominators("on_petgraph"));
    table.row("petgraph", Milliseconds, dominators("petgraph"));
    table.goal("Speed-up", Times, AtLeast(2.0), |m| over(&m.dominators, "petgraph", "on_petgraph"));
    Ok(table.finish())
}
