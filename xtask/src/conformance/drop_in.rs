//! Runs `phiweb-spirv-opt`, and checks that its flags did what they promise.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};

use super::TIME_LIMIT;
use crate::process::Run;

/// A pipeline that starts with this is a list of that command's flags.
pub const PREFIX: &str = "spirv-opt ";

pub const OPTIMIZED: &str = "spirv-opt -O";
pub const STRIPPED: &str = "spirv-opt --strip-debug --strip-nonsemantic";
pub const FROZEN: &str = "spirv-opt --freeze-spec-const -O --trim-capabilities";

/// What a disassembly must not hold after each flag.
const GONE: [(&str, &[&str]); 3] = [
    (
        "--strip-debug",
        &["OpName", "OpMemberName", "OpSource", "OpLine", "OpModuleProcessed", "DebugInfo"],
    ),
    ("--strip-nonsemantic", &["NonSemantic", "non_semantic", "UserSemantic", "UserType"]),
    (
        "--freeze-spec-const",
        &["SpecId", "OpSpecConstant ", "OpSpecConstantTrue", "OpSpecConstantFalse"],
    ),
];

/// Both programs are taken from beside their siblings, `phiweb` and `validator`.
pub fn run(
    phiweb: &Path,
    validator: &Path,
    flags: &str,
    input: &Path,
    output: &Path,
) -> Result<()> {
    let beside = |sibling: &Path, name: &str| {
        Command::new(sibling.with_file_name(name).with_extension(std::env::consts::EXE_EXTENSION))
    };
    let mut command = beside(phiweb, "phiweb-spirv-opt");
    command.args(flags.split_whitespace()).arg("--validate-after-all");
    command.arg(input).arg("-o").arg(output).read_within(TIME_LIMIT)?;

    let promises = GONE.iter().filter(|(flag, _)| flags.contains(flag));
    let gone: Vec<&str> = promises.flat_map(|(_, texts)| *texts).copied().collect();
    if !gone.is_empty() {
        let listing = beside(validator, "spirv-dis").arg("--raw-id").arg(output).read()?;
        // Source text may mention anything.
        let mut code =
            listing.lines().filter(|line| flags.contains("--strip-debug") || !line.contains('"'));
        if let Some(line) = code.find(|line| gone.iter().any(|text| line.contains(text))) {
            bail!("{} still has `{}`", output.display(), line.trim());
        }
    }
    Ok(())
}
