//! Joins the guide's Rust examples, each of which builds on the last, into one doctest.

use std::path::Path;
use std::{env, fs};

/// As the readme, the guide is found in the checkout and in the package alike.
const GUIDE: &str = env!("CARGO_PKG_README");

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed={GUIDE}");
    let guide = fs::read_to_string(GUIDE)?;
    let examples = guide.split("```").filter_map(|part| part.strip_prefix("rust"));
    let program: String = examples.collect();
    assert!(!program.is_empty(), "{GUIDE} has no Rust examples");
    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("guide.md"), format!("```rust{program}```\n"))
}
