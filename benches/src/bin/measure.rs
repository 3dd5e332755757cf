//! Measures what the `phiweb` binary cannot tell. `cargo xtask bench` asks, and gets JSON.

use std::{env, fs, thread};

use anyhow::{Context, Result, bail};
use phiweb_benches::copies::{self, Copies};
use phiweb_benches::harness::{best_of, load, run_passes, seconds};
use phiweb_benches::shapes::{self, Shape};
use phiweb_benches::tangles;
use phiweb_check::verify;
use phiweb_ir::{Function, Module, parse};
use phiweb_passes::opt::copy_prop;
use phiweb_passes::ssa::{from_ssa, regs_to_ssa, vars_to_ssa};
use serde_json::{Value, json};

const USAGE: &str = "usage: measure shapes | shape NAME SIZE | small-stack NAME | tangles
       measure walk|cold|copies RUNS FILE.spv... | stages RUNS FILE.pw | optimum RUNS";
const SMALL_PROGRAMS: usize = 2000;

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["shapes"] => shapes::ALL.iter().for_each(|shape| println!("{}", shape.name)),
        ["shape", name, size] => print!("{}", shape(name)?.text(size.parse::<usize>()?.max(1))),
        ["small-stack", name] => println!("{}", small_stack(shape(name)?)?),
        ["tangles"] => print!("{}", tangles::text()),
        ["walk", runs, ref files @ ..] => println!("{}", walk(runs.parse()?, files)?),
        ["cold", _, ref files @ ..] => println!("{}", cold(files)?),
        ["stages", runs, file] => println!("{}", stages(runs.parse()?, file)?),
        ["copies", _, ref files @ ..] => println!("{}", copies_in(files)?),
        ["optimum", _] => println!("{}", optimum()),
        _ => bail!(USAGE),
    }
    Ok(())
}

fn shape(name: &str) -> Result<Shape> {
    shapes::ALL
        .into_iter()
        .find(|shape| shape.name == name)
        .with_context(|| format!("no shape {name}"))
}

fn sizes(functions: &[&Function], seconds: f64) -> Value {
    json!({
        "functions": functions.len(),
        "blocks": functions.iter().flat_map(|function| function.blocks()).count(),
        "instructions": functions.iter().flat_map(|function| function.all_insts()).count(),
        "seconds": seconds,
    })
}

/// The floor under any pass: looking once at every instruction's operation and operands.
fn walk(runs: usize, files: &[&str]) -> Result<Value> {
    let modules: Vec<Module> = files.iter().map(load).collect::<Result<_>>()?;
    let functions: Vec<&Function> = modules.iter().flat_map(Module::functions).collect();
    let checksum = || {
        let mut sum = 0usize;
        for function in &functions {
            for inst in function.all_insts() {
                let values = function.operands(inst).iter().filter_map(|operand| operand.value());
                sum ^=
                    function.op(inst) as usize + values.map(|value| value.index()).sum::<usize>();
            }
        }
        sum
    };
    let [best] = best_of(runs, || [seconds(checksum)]);
    Ok(sizes(&functions, best))
}

/// `vars-to-ssa` on functions that nothing has touched since the whole module was loaded.
fn cold(files: &[&str]) -> Result<Value> {
    let mut modules: Vec<Module> = files.iter().map(load).collect::<Result<_>>()?;
    let mut outcome = Ok(());
    let promote = |module: &mut Module| run_passes(module, &[vars_to_ssa]);
    let taken = seconds(|| outcome = modules.iter_mut().try_for_each(promote));
    outcome.map(|()| json!({ "seconds": taken }))
}

fn stages(runs: usize, file: &str) -> Result<Value> {
    let text = fs::read_to_string(file)?;
    let module = parse(&text)?;
    verify(&module)?;
    let [parser, verifier, printer] = best_of(runs, || {
        [seconds(|| parse(&text)), seconds(|| verify(&module)), seconds(|| module.to_string())]
    });
    Ok(json!({ "parser": parser, "verifier": verifier, "printer": printer }))
}

/// A million blocks, or a million phis for the shape that has few blocks, from text to text.
fn small_stack(shape: Shape) -> Result<Value> {
    let text = shape.text(1_000_000usize.div_ceil(shape.blocks_per_step.max(1)));
    let round_trip = || -> Result<String> {
        let mut module = parse(&text)?;
        verify(&module)?;
        run_passes(&mut module, &[regs_to_ssa, copy_prop, from_ssa])?;
        verify(&module)?;
        Ok(module.to_string())
    };
    let mut outcome = Ok(String::new());
    let taken = thread::scope(|scope| {
        let small = thread::Builder::new().stack_size(256 << 10);
        let thread = small.spawn_scoped(scope, || seconds(|| outcome = round_trip()))?;
        thread.join().ok().context("the round trip panicked")
    })?;
    outcome?;
    Ok(sizes(&[&parse(&text)?.functions()[0]], taken))
}

fn counts(copies: Copies) -> Value {
    json!({ "naive": copies.naive, "nir": copies.overlap_only, "nir_split": copies.overlap_only_split, "ours": copies.ours, "ours_split": copies.ours_split })
}

fn copies_in(files: &[&str]) -> Result<Value> {
    let mut total = Copies::default();
    for file in files {
        let mut module = load(file)?;
        run_passes(&mut module, &[vars_to_ssa, copy_prop])?;
        total += copies::compare(&module);
    }
    Ok(counts(total))
}

fn optimum() -> Value {
    let small = copies::compare_small(SMALL_PROGRAMS);
    let mut answer = counts(small.copies);
    answer["programs"] = small.programs.into();
    answer["skipped"] = small.skipped.into();
    answer["optimum"] = small.optimum.into();
    answer
}
