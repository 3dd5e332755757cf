//! Time and memory on shapes that make SSA code quadratic or overflow its stack.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use super::module_shapes::{self, ModuleShape};
use super::plot::{self, Curve};
use super::report::Goal::AtMost;
use super::report::Unit::{Count, Mebibytes, Milliseconds, Times};
use super::report::{Columns, Figure, Report};
use super::shader_shapes::{self, ShaderShape};
use super::turns::Turns;
use super::usage::{TIME_LIMIT, Usage};
use super::{Bench, figure};
use crate::process::Run;
use crate::{files, tools};

const ROUND_TRIP: &str = "regs-to-ssa,copy-prop,from-ssa";
const SHADER_ROUND_TRIP: &str = "inline,vars-to-ssa,copy-prop,from-ssa";
const LOWERINGS: &str = "lower-io,locals-to-regs";
const PLOTTED: [usize; 5] = [1_000, 3_000, 10_000, 30_000, 100_000];
const FUNCTION_SIZES: [usize; 2] = [10_000, 100_000];
const SHADER_SIZES: [usize; 2] = [800, 8_000];
const MODULE_SIZES: [usize; 2] = [1_600, 16_000];
/// Linear growth is 10 times, and quadratic growth 100.
pub const MOST_GROWTH: f64 = 20.0;

#[derive(Default)]
struct Shape {
    name: String,
    round_trip: Growth,
    round_trip_verified: Growth,
    packed: Growth,
    optimise: Growth,
    optimise_verified: Growth,
    /// Only for what has a SPIR-V form.
    drop_in: Growth,
    lowerings: Growth,
}

impl Shape {
    fn growths(&self) -> [&Growth; 7] {
        [
            &self.round_trip,
            &self.round_trip_verified,
            &self.packed,
            &self.optimise,
            &self.optimise_verified,
            &self.drop_in,
            &self.lowerings,
        ]
    }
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

fn write_module(bench: &Bench, shape: &ModuleShape, size: usize) -> Result<PathBuf> {
    let path = bench.work.join(format!("{}-{size}.pw", shape.name));
    files::write(&path, (shape.text)(size))?;
    Ok(path)
}

fn as_binary(bench: &Bench, text: &Path) -> Result<PathBuf> {
    let binary = text.with_extension("spv");
    bench.command("phiweb").arg("opt").arg(text).arg("-o").arg(&binary).read()?;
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
            let inputs = [&*small, &large];
            let drop_in = drop_in_growth(bench, shape.name, inputs);
            shapes.push(Shape {
                drop_in,
                ..measure_shape(bench, shape.name, inputs, SHADER_ROUND_TRIP)
            });
        }
    }
    for shape in module_shapes::ALL.iter().filter(|shape| bench.wants(shape.name)) {
        shapes.push(measure_module(bench, shape)?);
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

fn measure_module(bench: &Bench, shape: &ModuleShape) -> Result<Shape> {
    let [small, large] = MODULE_SIZES.map(|size| write_module(bench, shape, size));
    let (name, texts) = (shape.name, [&*small?, &*large?]);
    if !shape.is_shader {
        return Ok(measure_shape(bench, name, texts, ROUND_TRIP));
    }
    let binaries = [&*as_binary(bench, texts[0])?, &*as_binary(bench, texts[1])?];
    Ok(Shape {
        drop_in: drop_in_growth(bench, name, binaries),
        // Their result has no SPIR-V form.
        lowerings: opt_growth(bench, name, texts, &["--passes", LOWERINGS]),
        ..measure_shape(bench, name, binaries, SHADER_ROUND_TRIP)
    })
}

fn measure_shape(bench: &Bench, name: &str, inputs: [&Path; 2], round_trip: &str) -> Shape {
    let growth = |arguments: &[&str]| opt_growth(bench, name, inputs, arguments);
    Shape {
        name: name.into(),
        round_trip: growth(&["--passes", round_trip]),
        round_trip_verified: growth(&["--passes", round_trip, "--verify"]),
        packed: growth(&["--passes", &round_trip.replace("from-ssa", "from-ssa-packed")]),
        optimise: growth(&["-O"]),
        optimise_verified: growth(&["-O", "--verify"]),
        ..Shape::default()
    }
}

fn opt_growth(bench: &Bench, name: &str, inputs: [&Path; 2], arguments: &[&str]) -> Growth {
    let measured = growth(bench, inputs, |input| bench.phiweb_usage(input, arguments));
    bench.optional(&format!("{name} with {}", arguments.join(" ")), measured).unwrap_or_default()
}

fn drop_in_growth(bench: &Bench, name: &str, inputs: [&Path; 2]) -> Growth {
    let tool = bench.command("phiweb-spirv-opt");
    let usage = |input: &Path| bench.spirv_opt_usage(tool.get_program().as_ref(), input, "-O");
    let measured = growth(bench, inputs, usage);
    bench.optional(&format!("{name} with phiweb-spirv-opt"), measured).unwrap_or_default()
}

fn growth(
    bench: &Bench,
    [small, large]: [&Path; 2],
    usage: impl Fn(&Path) -> Result<Usage>,
) -> Result<Growth> {
    let mut large_memory = None;
    // One unsteady figure among a hundred would keep them all out of the docs, so it gets a third batch.
    let batches = [1, 2, 6].map(|factor| factor * bench.turns().div_ceil(3));
    let [small_cpu, large_cpu] = Turns::play_in_batches(&batches, || {
        let (small, large) = (usage(small)?, usage(large)?);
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
    table.goal("With `from-ssa-packed`", Times, goal, |shape| shape.packed.factor());
    table.goal("Growth of `-O`", Times, goal, |shape| shape.optimise.factor());
    table.goal("With `--verify`", Times, goal, |shape| shape.optimise_verified.factor());
    table.goal("`phiweb-spirv-opt -O`", Times, goal, |shape| shape.drop_in.factor());
    table.goal("Lowerings", Times, goal, |shape| shape.lowerings.factor());
    let factors = shapes.iter().flat_map(Shape::growths);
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
