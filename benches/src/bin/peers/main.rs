//! Races phiweb against Cranelift, petgraph and SPIR-T. `cargo xtask bench` asks, and gets JSON.

mod builders;
mod dominators;
mod stream;
mod structurizers;

use std::env;

use anyhow::{Result, bail};
use phiweb_benches::harness::load;

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let answer = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["builder", runs, file] => builders::race(runs.parse()?, &load(file)?)?,
        ["dominators", runs, file] => dominators::race(runs.parse()?, &load(file)?)?,
        ["structurize", runs, input, output] => {
            structurizers::race(runs.parse()?, input.as_ref(), output.as_ref())?
        }
        _ => bail!("usage: peers builder|dominators RUNS SKELETON.spv | structurize RUNS IN OUT"),
    };
    println!("{answer}");
    Ok(())
}
