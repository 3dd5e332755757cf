//! Makes one doctest of each page of the guide: its Rust examples, after those of the pages that
//! it continues.

use std::path::Path;
use std::{env, fs, io};

/// A link to docs/guide, so that the pages are found in the checkout and in a package alike.
const PAGES: &str = "pages";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={PAGES}");
    let mut tests = String::new();
    for entry in fs::read_dir(PAGES)? {
        let page = entry?.path();
        let name = page.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
        let program = program(&page)?;
        assert!(!program.is_empty(), "{} has no Rust examples", page.display());
        tests += &format!("#[doc = {:?}]\nmod {name} {{}}\n", format!("```rust{program}```"));
    }
    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("pages.rs"), tests)
}

fn program(page: &Path) -> io::Result<String> {
    let text = fs::read_to_string(page)?;
    let mut code = match continued_page(&text) {
        Some(earlier) => program(&page.with_file_name(earlier))?,
        None => String::new(),
    };
    code.extend(text.split("```").filter_map(|part| part.strip_prefix("rust")));
    Ok(code)
}

/// The file that is linked in "The code continues [title](file)".
fn continued_page(text: &str) -> Option<&str> {
    let link = text.split_once("The code continues [")?.1;
    Some(link.split_once("](")?.1.split_once(')')?.0)
}
