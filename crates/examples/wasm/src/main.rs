//! The command line.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use phiweb_example_wasm::{Options, rewrite};

/// Takes the locals of a WebAssembly module into SSA, and out again packed.
///
/// A function that catches exceptions is copied unchanged. The names of locals and labels are
/// dropped, and other names stay. DWARF, source map links and branch hints are dropped with a warning.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The module to read
    #[arg(value_name = "IN.wasm")]
    input: PathBuf,
    /// Where to write the result, which may be the same file
    #[arg(value_name = "OUT.wasm")]
    output: PathBuf,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            report(format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run(Arguments { input, output, options }: &Arguments) -> Result<()> {
    let name = input.display();
    let bytes = fs::read(input).with_context(|| format!("{name}: cannot read"))?;
    let warn = |warning| report(format!("warning: {name}: {warning}"));
    let bytes = rewrite(&bytes, *options, warn).with_context(|| name.to_string())?;
    save(output, &bytes).with_context(|| format!("{}: cannot write", output.display()))
}

/// Unlike `eprintln!`, this does not panic when the reader has left.
fn report(line: String) {
    _ = writeln!(io::stderr(), "{line}");
}

/// Replaces a file in one step, so that a failure leaves it as it was.
fn save(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes); // A pipe or a device must not be replaced.
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.persist(&path)?;
    Ok(())
}
