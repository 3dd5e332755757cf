//! Time and memory on shapes that make SSA code quadratic or overflow its stack.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use super::plot::{self, Curve};
use super::report::Goal::AtMost;
use super::report::Unit::{Count, Mebibytes, Milliseconds, Times};
use super::report::{Columns, Figure, Report};
use super::shader_shapes::{self, ShaderShape};
use super::turns::Turns;
use super::usage::TIME_LIMIT;
use super::{Bench, figure};
use crate::process::Run;
use crate::{files, tools};

const ROUND_TRIP: &str = "regs-to-ssa,copy-prop,from-ssa";
const PLOTTED: [usize; 5] = [1_000, 3_000, 10_000, 30_000, 100_000];
const FUNCTION_SIZES: [usize; 2] = [10_000, 100_000];
const SHADER_SIZES: [usize; 2] = [800, 8_000];
/// Linear growth is 10 times, and quadratic growth 100.
pub const MOST_GROWTH: f64 = 20.0;

struct Shape {
    name: String,
    round_trip: Growth,
    round_trip_verified: Growth,
    optimise: Growth,
    optimise_verified: Growth,
}

/// One command at two sizes. It is empty if the command failed or ran out of time.
#[derive(Default)]
struct Growth {
    small_cpu: Turns,
    large_cpu: Turns,
    large_memory: Figure,
}

impl Growth {
    fn factor(&self) -> Turns {
        self.large_cpu.over(&self.small_cpu)
    }
}

fn shape_names(bench: &Bench) -> Result<Vec<String>> {
    let names = bench.command("measure").arg("shapes").read()?;
    Ok(names.lines().filter(|name| bench.wants(name)).map(Into::into).collect())
}

fn write_function(bench: &Bench, name: &str, size: usize) -> Result<PathBuf> {
    let path = bench.work.join(format!("{name}-{size}.pw"));
    files::write(&path, bench.command("measure").args(["shape", name, &size.to_string()]).read()?)?;
    Ok(path)
}

fn write_shader(bench: &Bench, shape: &ShaderShape, size: usize) -> Result<PathBuf> {
    let source = bench.work.join(format!("{}-{size}.comp", shape.name));
    let binary = source.with_extension("spv");
    files::write(&source, shape.text(size))?;
    Command::new(tools::GLSLANG.find()?).arg("-V").arg(source).arg("-o").arg(&binary).read()?;
    Ok(binary)
}

pub fn measure(bench: &Bench) -> Result<Report> {
    let (mut shapes, mut curves) = (Vec::new(), Vec::new());
    for name in shape_names(bench)? {
        let [small, large] = FUNCTION_SIZES.map(|size| write_function(bench, &name, size));
        shapes.push(measure_shape(bench, &name, [&small?, &large?], ROUND_TRIP));
        curves.extend(bench.optional(&name, curve(bench, &name)));
    }
    for shape in shader_shapes::ALL.iter().filter(|shape| bench.wants(shape.name)) {
        let [small, large] =
            SHADER_SIZES.map(|size| bench.optional(shape.name, write_shader(bench, shape, size)));
        if let Some((small, large)) = small.zip(large) {
            let passes = "inline,vars-to-ssa,copy-prop,from-ssa";
            shapes.push(measure_shape(bench, shape.name, [&small, &large], passes));
        }
    }
    files::write(&bench.work.join(plot::FILE), plot::draw(ROUND_TRIP, &curves)?)?;
    Ok(report(&shapes))
}

fn curve(bench: &Bench, name: &str) -> Result<Curve> {
    let mut points = Vec::new();
    for size in PLOTTED {
        let stats = bench.phiweb_stats(&write_function(bench, name, size)?, &["-p", ROUND_TRIP])?;
        points.extend(stats.seconds_in(|_| true).map(|seconds| (size as f64, seconds)));
    }
    Ok(Curve { name: name.into(), points })
}

fn measure_shape(bench: &Bench, name: &str, inputs: [&Path; 2], round_trip: &str) -> Shape {
    let growth = |arguments: &[&str]| {
        let what = format!("{name} with {}", arguments.join(" "));
        bench.optional(&what, growth(bench, inputs, arguments)).unwrap_or_default()
    };
    Shape {
        name: name.into(),
        round_trip: growth(&["--passes", round_trip]),
        round_trip_verified: growth(&["--passes", round_trip, "--verify"]),
        optimise: growth(&["-O"]),
        optimise_verified: growth(&["-O", "--verify"]),
    }
}

fn growth(bench: &Bench, [small, large]: [&Path; 2], arguments: &[&str]) -> Result<Growth> {
    let mut large_memory = None;
    let [small_cpu, large_cpu] = Turns::play(bench.turns().div_ceil(3), || {
        let small = bench.phiweb_usage(small, arguments)?;
        let large = bench.phiweb_usage(large, arguments)?;
        large_memory = Some(large.memory);
        Ok([Some(small.cpu), Some(large.cpu)])
    })?;
    Ok(Growth { small_cpu, large_cpu, large_memory })
}

fn report(shapes: &[Shape]) -> Report {
    let mut table = Columns::new(shapes, |shape| &shape.name);
    table.row("Round trip", Milliseconds, |shape| shape.round_trip.large_cpu.median());
    table.row("Its memory", Mebibytes, |shape| shape.round_trip.large_memory);
    let goal = AtMost(MOST_GROWTH);
    table.goal("Its growth", Times, goal, |shape| shape.round_trip.factor());
    table.goal("With `--verify`", Times, goal, |shape| shape.round_trip_verified.factor());
    table.goal("Growth of `-O`", Times, goal, |shape| shape.optimise.factor());
    table.goal("With `--verify`", Times, goal, |shape| shape.optimise_verified.factor());
    let factors = shapes.iter().flat_map(|shape| [&shape.round_trip, &shape.optimise]);
    let worst = factors.filter_map(|growth| growth.factor().median()).fold(0.0, f64::max);
    table.headline("scaling", format!("At most {} times the time", worst.ceil()));
    table.finish().transposed()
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
    Ok(table.finish().transposed())
}
