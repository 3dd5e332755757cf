//! Structurizing real programs beside SPIR-T, and graphs that are hard for a structurizer.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use super::programs::Workload;
use super::report::Goal::AtMost;
use super::report::Unit::{Count, Milliseconds, Times};
use super::report::{Columns, Figure, Report, listed, ratio};
use super::scaling::MOST_GROWTH;
use super::turns::Turns;
use super::{Bench, figure, turns_in};
use crate::process::Run;
use crate::tools;
use crate::unstructure::{Shape, shape, unstructure};

type Counter = fn(Shape) -> usize;

struct Measured {
    name: &'static str,
    input: Shape,
    ours: Outcome,
    theirs: Outcome,
}

/// What one structurizer made of a program. It is empty if that one is missing.
#[derive(Default)]
struct Outcome {
    shape: Option<Shape>,
    is_valid: Option<bool>,
    seconds: Turns,
}

impl Outcome {
    fn count(&self, what: Counter) -> Figure {
        self.shape.map(|shape| what(shape) as f64)
    }

    fn added_forks(&self, input: Shape) -> Figure {
        Some(self.count(|shape| shape.forks)? - input.forks as f64)
    }

    fn verdict(&self) -> String {
        self.is_valid.map_or("", |is_valid| if is_valid { "valid" } else { "invalid" }).to_owned()
    }
}

pub fn measure(bench: &Bench) -> Result<Report> {
    let has_peer = bench.optional("SPIR-T", bench.build_peers()).is_some();
    let measured = bench.programs().into_iter().map(|it| measure_one(bench, &it, has_peer));
    let measured = measured.collect::<Result<Vec<_>>>()?;
    let forks = |m: &Measured| ratio(m.ours.added_forks(m.input), m.theirs.added_forks(m.input));
    let speed_up = |m: &Measured| m.theirs.seconds.over(&m.ours.seconds).median();

    let mut table = Columns::new(&measured, |m| m.name);
    table.row("Forks in the input", Count, |m| Some(m.input.forks as f64));
    table.row("Added by SPIR-T", Count, |m| m.theirs.added_forks(m.input));
    table.row("Added by `structurize`", Count, |m| m.ours.added_forks(m.input));
    table.goal("Ours over theirs", Times, AtMost(0.5), forks);
    table.row("Time: SPIR-T", Milliseconds, |m| m.theirs.seconds.median());
    table.row("Time: `structurize`", Milliseconds, |m| m.ours.seconds.median());
    table.goal("Ours over theirs", Times, AtMost(0.2), |m| m.ours.seconds.over(&m.theirs.seconds));
    let counts: [(&str, Counter); 2] = [("Blocks", |it| it.blocks), ("Phis", |it| it.phis)];
    for (name, count) in counts {
        table.row(&format!("{name} in the input"), Count, |m| Some(count(m.input) as f64));
        table.row("After SPIR-T", Count, |m| m.theirs.count(count));
        table.row("After `structurize`", Count, |m| m.ours.count(count));
    }
    table.text("spirv-val on SPIR-T's", |m| m.theirs.verdict());
    table.text("spirv-val on ours", |m| m.ours.verdict());
    let fewer = listed(&measured, |m| Some(1.0 / forks(m)?));
    let headline = format!(
        "{} times as fast, with {fewer} times fewer added branches",
        listed(&measured, speed_up)
    );
    table.headline("structure", headline);
    Ok(table.finish())
}

fn measure_one(bench: &Bench, workload: &Workload, has_peer: bool) -> Result<Measured> {
    let [ssa, input, ours, theirs] = ["ssa", "bare", "ours", "spirt"]
        .map(|stage| bench.work.join(format!("{}-{stage}.spv", workload.name)));
    let opt = |from: &Path, passes: &str, to: &Path| {
        bench.command("phiweb").arg("opt").arg(from).args(["--passes", passes, "-o"]).arg(to).run()
    };
    opt(&workload.skeleton, "vars-to-ssa", &ssa)?;
    unstructure(&ssa, &input)?;
    opt(&input, "structurize", &ours)?;
    let race =
        has_peer.then(|| bench.ask("peers", "structurize", &[&input, &theirs])).transpose()?;
    let validator = bench.optional("spirv-val", tools::SPIRV_VAL.find());
    let outcome = |path: &Path, name: &str| {
        anyhow::Ok(Outcome {
            shape: Some(shape(path)?),
            is_valid: validator.as_ref().map(|tool| Command::new(tool).arg(path).read().is_ok()),
            seconds: race.as_ref().map(|race| turns_in(race, name)).unwrap_or_default(),
        })
    };
    let theirs = if has_peer { outcome(&theirs, "spirt")? } else { Outcome::default() };
    Ok(Measured {
        name: workload.name,
        input: shape(&input)?,
        ours: outcome(&ours, "ours")?,
        theirs,
    })
}

pub fn hard_graphs(bench: &Bench) -> Result<Report> {
    let names = bench.command("measure").arg("hard-graphs").read()?;
    let mut answers: Vec<(&str, Value)> = Vec::new();
    for name in names.lines().filter(|name| bench.wants(name)) {
        // A turn takes milliseconds, and in the first few the allocator is still fetching pages.
        let runs = bench.options.runs.saturating_mul(3).to_string();
        let answer = bench.command("measure").args(["hard-graph", &runs, name]).read()?;
        answers.push((name, serde_json::from_str(&answer)?));
    }
    let mut table = Columns::new(&answers, |answer| answer.0);
    for (title, job) in [("Plan with labels", "plan"), ("`structurize`", "pass")] {
        let turns = |answer: &(&str, Value), size| turns_in(&answer.1[job], size);
        let goal = AtMost(MOST_GROWTH);
        table.row(title, Milliseconds, |answer| turns(answer, "large").median());
        table.goal("Its growth", Times, goal, |it| turns(it, "large").over(&turns(it, "small")));
        table.goal("Its output's", Times, goal, |answer| figure(&answer.1[job], "output"));
    }
    table.row("A million blocks", Milliseconds, |answer| figure(&answer.1, "small_stack"));
    Ok(table.finish().transposed())
}
