//! `from-ssa-packed` beside `from-ssa` and the lower bound.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::report::Goal::AtMost;
use super::report::Unit::{Count, Milliseconds, Times};
use super::report::{Columns, Report, ratio};
use super::{Bench, figure, turns_in};
use crate::corpus;

type Measured = (&'static str, Value);

pub fn measure(bench: &Bench) -> Result<Report> {
    let mut measured: Vec<Measured> = Vec::new();
    let corpus = bench.wants("Corpus").then(corpus::modules);
    if let Some(modules) = corpus.and_then(|modules| bench.optional("the corpus", modules)) {
        let paths: Vec<&Path> = modules.iter().map(|module| &*module.path).collect();
        measured.push(("Corpus", bench.ask("measure", "packing", &paths)?));
    }
    for program in bench.programs() {
        measured.push((program.name, bench.ask("measure", "packing", &[&program.skeleton])?));
    }
    if bench.wants("Generated") {
        measured.push(("Generated", bench.ask("measure", "packing-generated", &[])?));
    }

    let count = |name: &'static str| move |m: &Measured| figure(&m.1, name);
    let over = |a, b| move |m: &Measured| ratio(figure(&m.1, a), figure(&m.1, b));
    let plain = |m: &Measured| turns_in(&m.1, "plain_seconds");
    let packed = |m: &Measured| turns_in(&m.1, "packed_seconds");

    let mut table = Columns::new(&measured, |m| m.0);
    table.row("Functions", Count, count("functions"));
    table.heading("Registers");
    table.row("`from-ssa`", Count, count("plain_registers"));
    table.row("`from-ssa-packed`", Count, count("packed_registers"));
    table.row("The lower bound", Count, count("lower_bound"));
    table.goal("Over the bound", Times, AtMost(1.05), over("packed_registers", "lower_bound"));
    table.heading("Copies");
    table.row("`from-ssa`", Count, count("plain_copies"));
    table.row("`from-ssa-packed`", Count, count("packed_copies"));
    table.goal("Ratio", Times, AtMost(1.0), over("packed_copies", "plain_copies"));
    table.heading("Time");
    table.row("`from-ssa`", Milliseconds, |m| plain(m).median());
    table.row("`from-ssa-packed`", Milliseconds, |m| packed(m).median());
    table.goal("Ratio", Times, AtMost(1.5), |m| packed(m).over(&plain(m)));
    Ok(table.finish())
}
