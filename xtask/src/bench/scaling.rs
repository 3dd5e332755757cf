//! Time and memory on shapes that make SSA code quadratic or overflow its stack.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::plot::{self, Curve};
use super::report::Goal::AtMost;
use super::report::Unit::{Count, Mebibytes, Milliseconds, Times};
use super::report::{Columns, Figure, Report, ratio};
use super::stats::Stats;
use super::usage::TIME_LIMIT;
use super::{Bench, figure};
use crate::files;
use crate::process::Run;

const ROUND_TRIP: [&str; 2] = ["--passes", "regs-to-ssa,copy-prop,from-ssa"];
const PLOTTED: [usize; 5] = [1_000, 3_000, SMALL, 30_000, LARGE];
const SMALL: usize = 10_000;
const LARGE: usize = 100_000;

struct Shape {
    name: String,
    small: Point,
    large: Point,
}

/// One shape at one size. What failed or ran out of time is `None`.
#[derive(Default)]
struct Point {
    round_trip: Option<Stats>,
    optimise: Option<Stats>,
    stages: Option<Value>,
}

fn shape_names(bench: &Bench) -> Result<Vec<String>> {
    let names = bench.command("measure").arg("shapes").read()?;
    Ok(names.lines().filter(|name| bench.wants(name)).map(Into::into).collect())
}

fn write_shape(bench: &Bench, name: &str, size: usize) -> Result<[PathBuf; 1]> {
    let path = bench.work.join(format!("{name}-{size}.pw"));
    files::write(&path, bench.command("measure").args(["shape", name, &size.to_string()]).read()?)?;
    Ok([path])
}

pub fn measure(bench: &Bench) -> Result<Report> {
    let (mut shapes, mut curves) = (Vec::new(), Vec::new());
    for name in shape_names(bench)? {
        let mut shape =
            Shape { name: name.clone(), small: Point::default(), large: Point::default() };
        let mut curve = Curve { name: name.clone(), points: Vec::new() };
        for size in PLOTTED {
            let input = write_shape(bench, &name, size)?;
            let what = format!("{name} at {size}");
            let runs = if size > SMALL { bench.slow_runs() } else { bench.options.runs };
            let run = |arguments: &[&str]| {
                bench.optional(&what, bench.best_phiweb(runs, &input, arguments))
            };
            let round_trip = run(&ROUND_TRIP);
            curve.points.extend(round_trip.as_ref().map(|stats| (size as f64, stats.seconds())));
            let point = match size {
                SMALL => &mut shape.small,
                LARGE => &mut shape.large,
                _ => continue,
            };
            // If the whole process ended in time, so will its stages.
            let stages =
                round_trip.as_ref().map(|_| bench.ask("measure", "stages", &input)).transpose()?;
            *point = Point { round_trip, optimise: run(&["-O"]), stages };
        }
        shapes.push(shape);
        curves.push(curve);
    }
    files::write(&bench.work.join(plot::FILE), plot::draw(ROUND_TRIP[1], &curves)?)?;
    Ok(report(&shapes))
}

fn report(shapes: &[Shape]) -> Report {
    let mut table = Columns::new(shapes, |shape| &shape.name);
    let mut growth = |title: &str, unit, most: f64, of: &dyn Fn(&Point) -> Figure| {
        table.heading(title);
        table.row("At 10,000", unit, |shape| of(&shape.small));
        match unit {
            Mebibytes => {
                table.goal("At 100,000", unit, AtMost(f64::from(1 << 30)), |shape| of(&shape.large))
            }
            _ => table.row("At 100,000", unit, |shape| of(&shape.large)),
        }
        table
            .goal("Growth", Times, AtMost(most), |shape| ratio(of(&shape.large), of(&shape.small)));
    };
    growth("The three passes", Milliseconds, 20.0, &|p| Some(p.round_trip.as_ref()?.seconds()));
    growth("Their whole process: CPU", Milliseconds, 20.0, &|p| {
        Some(p.round_trip.as_ref()?.usage.cpu)
    });
    growth("Their whole process: memory", Mebibytes, 12.0, &|p| {
        Some(p.round_trip.as_ref()?.usage.memory)
    });
    for stage in ["Parser", "Verifier", "Printer"] {
        growth(stage, Milliseconds, 20.0, &|p| figure(p.stages.as_ref()?, &stage.to_lowercase()));
    }
    growth("`-O`", Milliseconds, 20.0, &|p| Some(p.optimise.as_ref()?.seconds()));
    table.finish()
}

pub fn small_stack(bench: &Bench) -> Result<Report> {
    let mut answers: Vec<(String, Option<Value>)> = Vec::new();
    for name in shape_names(bench)? {
        let printed =
            bench.command("measure").args(["small-stack", &name]).read_within(2 * TIME_LIMIT);
        let answer = printed.and_then(|printed| Ok(serde_json::from_str(&printed)?));
        answers.push((name.clone(), bench.optional(&format!("{name} on a small stack"), answer)));
    }
    let mut table = Columns::new(&answers, |answer| &answer.0);
    table.row("Blocks", Count, |answer| figure(answer.1.as_ref()?, "blocks"));
    table.row("Instructions", Count, |answer| figure(answer.1.as_ref()?, "instructions"));
    table.row("Time on a 256 KiB stack", Milliseconds, |answer| {
        figure(answer.1.as_ref()?, "seconds")
    });
    Ok(table.finish())
}
