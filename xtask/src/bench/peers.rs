//! The on-the-fly builder beside cranelift-frontend; dominators beside Cranelift's and petgraph's.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::report::Goal::{AtLeast, AtMost};
use super::report::Unit::{Count, Milliseconds, Times};
use super::report::{Columns, Report, ratio};
use super::{Bench, figure, turns_in};
use crate::files;
use crate::process::Run;

struct Measured {
    name: &'static str,
    builder: Value,
    dominators: Value,
}

/// Generated code with far more phis than real code has, which is hard on the builder.
fn tangles(bench: &Bench) -> Result<PathBuf> {
    let [text, binary] = ["tangles.pw", "tangles.spv"].map(|name| bench.work.join(name));
    files::write(&text, bench.command("measure").arg("tangles").read()?)?;
    bench.command("phiweb").arg("opt").arg(text).arg("-o").arg(&binary).run()?;
    Ok(binary)
}

pub fn measure(bench: &Bench) -> Result<Report> {
    let mut programs: Vec<_> =
        bench.programs().into_iter().map(|it| (it.name, it.skeleton)).collect();
    if bench.wants("tangles") {
        programs.push(("Tangles", tangles(bench)?));
    }
    if programs.is_empty()
        || bench.optional("Cranelift and petgraph", bench.build_peers()).is_none()
    {
        return Ok(Report::default());
    }
    let mut measured = Vec::new();
    for (name, module) in programs {
        let builder = bench.ask_often("peers", "builder", &[&module])?;
        let dominators = bench.ask_often("peers", "dominators", &[&module])?;
        measured.push(Measured { name, builder, dominators });
    }

    let mut table = Columns::new(&measured, |m| m.name);
    let builder = |name: &'static str| move |m: &Measured| turns_in(&m.builder, name).median();
    let over = |answer: &Value, a: &str, b: &str| turns_in(answer, a).over(&turns_in(answer, b));
    table.heading("Emitting Cranelift IR in SSA form");
    table.row("The instructions alone, with no variables", Milliseconds, builder("emission"));
    table.row("With phiweb's `SsaBuilder`", Milliseconds, builder("ours"));
    table.row("With cranelift-frontend", Milliseconds, builder("cranelift"));
    table.goal("Speed-up", Times, AtLeast(1.0), |m| over(&m.builder, "cranelift", "ours"));
    table.row("Phis: phiweb", Count, |m| figure(&m.builder, "our_phis"));
    table.row("Phis: cranelift-frontend", Count, |m| figure(&m.builder, "cranelift_phis"));
    table.goal("Ours over theirs", Times, AtMost(1.0), |m| {
        ratio(figure(&m.builder, "our_phis"), figure(&m.builder, "cranelift_phis"))
    });

    let dominators =
        |name: &'static str| move |m: &Measured| turns_in(&m.dominators, name).median();
    table.heading("Dominators, with predecessor lists");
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
