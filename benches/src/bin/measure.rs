//! Measures what the `phiweb` binary cannot tell. `cargo xtask bench` asks, and gets JSON.

use std::env;

use anyhow::{Context, Result, bail};
use phiweb_benches::copies::{self, Copies};
use phiweb_benches::harness::{load, on_small_stack, run_passes, seconds};
use phiweb_benches::shapes::{self, Shape};
use phiweb_benches::{packing, structure, tangles};
use phiweb_check::verify;
use phiweb_ir::{Function, Module, parse};
use phiweb_passes::opt::copy_prop;
use phiweb_passes::ssa::{from_ssa, regs_to_ssa, vars_to_ssa};
use serde_json::{Value, json};

const USAGE: &str = "usage: measure shapes | shape NAME SIZE | small-stack NAME | tangles
       measure size|cold|copies RUNS FILE.spv | optimum RUNS | hard-graphs | hard-graph RUNS NAME
       measure packing RUNS FILE.spv... | packing-generated RUNS";
const SMALL_PROGRAMS: usize = 2000;

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["shapes"] => shapes::ALL.iter().for_each(|shape| println!("{}", shape.name)),
        ["shape", name, size] => print!("{}", shape(name)?.text(size.parse::<usize>()?.max(1))),
        ["small-stack", name] => println!("{}", small_stack(shape(name)?)?),
        ["hard-graphs"] => structure::names().for_each(|name| println!("{name}")),
        ["hard-graph", runs, name] => println!("{}", structure::measure(runs.parse()?, name)?),
        ["tangles"] => print!("{}", tangles::text()),
        ["size", _, file] => println!("{}", sizes(load(file)?.functions())),
        ["cold", _, file] => println!("{}", cold(load(file)?)?),
        ["copies", _, file] => println!("{}", copies_in(load(file)?)?),
        ["packing", runs, ref files @ ..] => {
            let modules = files.iter().map(load).collect::<Result<_>>()?;
            println!("{}", packing::measure(runs.parse()?, modules)?)
        }
        ["packing-generated", runs] => {
            println!("{}", packing::measure(runs.parse()?, packing::generated())?)
        }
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

fn sizes(functions: &[Function]) -> Value {
    json!({
        "functions": functions.len(),
        "blocks": functions.iter().flat_map(|function| function.blocks()).count(),
        "instructions": functions.iter().flat_map(|function| function.all_insts()).count(),
    })
}

/// `vars-to-ssa` on functions that nothing has touched since the whole module was loaded.
fn cold(mut module: Module) -> Result<Value> {
    let mut outcome = Ok(());
    let taken = seconds(|| outcome = run_passes(&mut module, &[vars_to_ssa]));
    outcome.map(|()| json!({ "seconds": taken }))
}

/// A million blocks, or a million phis or edges for a shape that has few blocks, from text to text.
fn small_stack(shape: Shape) -> Result<Value> {
    let text = shape.text(1_000_000usize.div_ceil(shape.blocks_per_step.max(1)));
    let round_trip = || -> Result<String> {
        let mut module = parse(&text)?;
        verify(&module)?;
        run_passes(&mut module, &[regs_to_ssa, copy_prop, from_ssa])?;
        verify(&module)?;
        Ok(module.to_string())
    };
    let taken = on_small_stack(round_trip)?;
    let mut answer = sizes(parse(&text)?.functions());
    answer["seconds"] = taken.into();
    Ok(answer)
}

fn counts(copies: Copies) -> Value {
    json!({ "naive": copies.naive, "nir": copies.overlap_only, "nir_split": copies.overlap_only_split, "ours": copies.ours, "ours_split": copies.ours_split })
}

fn copies_in(mut module: Module) -> Result<Value> {
    run_passes(&mut module, &[vars_to_ssa, copy_prop])?;
    Ok(counts(copies::compare(&module)))
}

fn optimum() -> Value {
    let small = copies::compare_small(SMALL_PROGRAMS);
    let mut answer = counts(small.copies);
    answer["programs"] = small.programs.into();
    answer["skipped"] = small.skipped.into();
    answer["optimum"] = small.optimum.into();
    answer
}
