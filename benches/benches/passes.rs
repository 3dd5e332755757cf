//! Criterion benchmarks of phiweb alone. They need no peer and no download.

use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, Criterion};
use phiweb_benches::harness::{Pass, load, run_passes};
use phiweb_benches::shapes;
use phiweb_cfg::{Cfg, Dominators};
use phiweb_ir::{Module, parse};
use phiweb_passes::opt::copy_prop;
use phiweb_passes::ssa::{from_ssa, from_ssa_phi_webs, regs_to_ssa, vars_to_ssa};

const SHAPE_SIZE: usize = 2000;
const SHADER: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/phiweb/examples/shaders/gcd.spv");

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(800))
        .nresamples(10_000)
        .configure_from_args();
    shader(&mut criterion.benchmark_group("shader"));
    for shape in shapes::ALL {
        text(&mut criterion.benchmark_group(shape.name), &shape.text(SHAPE_SIZE));
    }
    criterion.final_summary();
}

fn shader(group: &mut BenchmarkGroup<WallTime>) {
    let mut module = load(SHADER).expect("the example is there");
    let words = phiweb_spirv::write(&module).expect("it was read from SPIR-V");
    group.bench_function("read", |b| b.iter(|| phiweb_spirv::read_words(&words)));
    group.bench_function("write", |b| b.iter(|| phiweb_spirv::write(&module)));
    step(group, "vars-to-ssa", &mut module, &[vars_to_ssa, copy_prop]);
    step(group, "from-ssa-phi-webs", &mut module, &[from_ssa_phi_webs]);
}

fn text(group: &mut BenchmarkGroup<WallTime>, text: &str) {
    let mut module = parse(text).expect("a shape is valid");
    group.bench_function("parse", |b| b.iter(|| parse(text)));
    group.bench_function("print", |b| b.iter(|| module.to_string()));
    group.bench_function("verify", |b| b.iter(|| phiweb_check::verify(&module)));
    group.bench_function("dominators", |b| {
        b.iter(|| Dominators::new(&Cfg::new(&module.functions()[0])))
    });
    step(group, "regs-to-ssa", &mut module, &[regs_to_ssa, copy_prop]);
    step(group, "from-ssa", &mut module, &[from_ssa]);
}

/// Times the first of `passes`, then runs them all on `module` for the next step.
fn step(group: &mut BenchmarkGroup<WallTime>, name: &str, module: &mut Module, passes: &[Pass]) {
    let run =
        |module: &mut Module, passes| run_passes(module, passes).expect("the module is valid");
    group.bench_function(name, |b| {
        b.iter_batched_ref(
            || module.clone(),
            |copy| run(copy, &passes[..1]),
            BatchSize::LargeInput,
        );
    });
    run(module, passes);
}
