//! The pass `structurize` beside SPIR-T's structurizing step. Each reads the module afresh in every turn,
//! and neither's time includes reading or writing.

use std::fs;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use phiweb_benches::harness::{in_turns, load, run_passes, seconds};
use phiweb_passes::flow::structurize;
use serde_json::{Value, json};
use spirt::passes::legalize::structurize_func_cfgs;

fn lower(bytes: &[u8]) -> Result<spirt::Module> {
    Ok(spirt::Module::lower_from_spv_bytes(Rc::new(spirt::Context::new()), bytes.to_vec())?)
}

/// Also writes SPIR-T's result to `output`.
pub fn race(runs: usize, input: &Path, output: &Path) -> Result<Value> {
    let bytes = fs::read(input)?;
    let mut result = lower(&bytes)?;
    structurize_func_cfgs(&mut result);
    result.lift_to_spv_file(output)?;
    run_passes(&mut load(input)?, &[structurize])?;

    let [ours, spirt] = in_turns(runs, || {
        let mut ours = load(input).expect("it has been read before");
        let ours = seconds(|| run_passes(&mut ours, &[structurize]));
        let mut theirs = lower(&bytes).expect("it has been read before");
        [ours, seconds(|| structurize_func_cfgs(&mut theirs))]
    });
    Ok(json!({ "ours": ours, "spirt": spirt }))
}
