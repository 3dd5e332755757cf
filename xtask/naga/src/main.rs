//! `naga INPUT.spv OUTPUT...`: translates SPIR-V to each `.wgsl` or `.spv` file named.
//!
//! This is the part of naga's own command that the tests need, at a fraction of its build time.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use naga::back::{pipeline_constants, spv, wgsl};
use naga::valid::{Capabilities, ShaderStages, SubgroupOperationSet, ValidationFlags, Validator};
use naga::{Module, front};

fn main() -> Result<()> {
    let paths: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let (input, outputs) = paths.split_first().context("usage: naga INPUT.spv OUTPUT...")?;
    let bytes = fs::read(input).with_context(|| format!("cannot read {}", input.display()))?;
    let options = front::spv::Options { strict_capabilities: false, ..Default::default() };
    let module = front::spv::parse_u8_slice(&bytes, &options)?;
    let validate = |module: &Module, capabilities: Capabilities| {
        let mut validator = Validator::new(ValidationFlags::all(), capabilities);
        validator.subgroup_stages(ShaderStages::all());
        validator.subgroup_operations(SubgroupOperationSet::all());
        validator.validate(module).context("naga refuses what it has read")
    };
    for output in outputs {
        let translated: Vec<u8> = match output.extension().and_then(|it| it.to_str()) {
            Some("wgsl") => {
                let info = validate(&module, wgsl::supported_capabilities())?;
                wgsl::write_string(&module, &info, wgsl::WriterFlags::empty())?.into()
            }
            Some("spv") => {
                let info = validate(&module, spv::supported_capabilities())?;
                let (module, info) = pipeline_constants::process_overrides(
                    &module,
                    &info,
                    None,
                    &Default::default(),
                )?;
                let words = spv::write_vec(&module, &info, &spv::Options::default(), None)?;
                words.into_iter().flat_map(u32::to_le_bytes).collect()
            }
            _ => bail!("{} is neither .wgsl nor .spv", output.display()),
        };
        fs::write(output, translated)
            .with_context(|| format!("cannot write {}", output.display()))?;
    }
    Ok(())
}
