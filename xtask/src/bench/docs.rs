//! Puts what was measured into docs/performance.md and the README.

use std::path::Path;

use anyhow::{Context, Result};

use super::plot;
use super::report::Report;
use crate::files;

/// Writes a section's table, its headlines, its plot if it has one, and the line on the machine.
pub fn write(section: &str, report: &Report, machine: &str, work: &Path) -> Result<()> {
    let (docs, readme) = (files::root().join("docs"), files::root().join("README.md"));
    let page = docs.join("performance.md");
    let tables = replaced(&files::read_text(&page)?, section, &format!("\n\n{report}\n"))?;
    let tables = replaced(&tables, "machine", &format!("\n\n{machine}\n"))?;
    let mut front = files::read_text(&readme)?;
    for (name, text) in report.headlines() {
        front = replaced(&front, name, text).context("in README.md")?;
    }
    if section == "scaling" {
        files::write(&docs.join(plot::FILE), files::read(&work.join(plot::FILE))?)?;
    }
    files::write(&page, tables)?;
    files::write(&readme, front)
}

/// Replaces what stands between `<!-- NAME -->` and `<!-- /NAME -->`.
fn replaced(page: &str, name: &str, contents: &str) -> Result<String> {
    let (open, close) = (format!("<!-- {name} -->"), format!("<!-- /{name} -->"));
    let (before, rest) =
        page.split_once(&open).with_context(|| format!("the page has no {open}"))?;
    let (_, after) = rest.split_once(&close).with_context(|| format!("the page has no {close}"))?;
    Ok(format!("{before}{open}{contents}{close}{after}"))
}

#[cfg(test)]
mod tests {
    use super::replaced;

    #[test]
    fn only_the_named_section_is_replaced() {
        let page = "a<!-- x -->old<!-- /x -->b<!-- y -->old<!-- /y -->";
        let expected = "a<!-- x -->new<!-- /x -->b<!-- y -->old<!-- /y -->";
        assert_eq!(replaced(page, "x", "new").unwrap(), expected);
        assert!(replaced(page, "z", "").is_err());
    }
}
