//! Markdown tables of figures, with the goals that they meet or miss.

use std::fmt;
use std::path::Path;
use std::process::Command;
use std::{fs, thread};

use anyhow::{Context, Result};

use super::{Options, plot};
use crate::files;
use crate::process::Run;

/// A figure, unless it could not be measured.
pub type Figure = Option<f64>;

pub fn ratio(a: Figure, b: Figure) -> Figure {
    Some(a? / b?).filter(|ratio| ratio.is_finite())
}

#[derive(Clone, Copy)]
pub enum Unit {
    Count,
    /// Given in seconds.
    Milliseconds,
    /// Given in bytes.
    Mebibytes,
    Times,
}

#[derive(Clone, Copy)]
pub enum Goal {
    AtLeast(f64),
    AtMost(f64),
}

impl Unit {
    pub fn show(self, figure: Figure) -> String {
        let Some(figure) = figure else { return "-".into() };
        match self {
            Unit::Count => grouped(figure),
            Unit::Milliseconds => format!("{} ms", significant(figure * 1e3)),
            Unit::Mebibytes => format!("{} MiB", significant(figure / f64::from(1 << 20))),
            Unit::Times => format!("{}x", significant(figure)),
        }
    }
}

/// At least three significant digits.
fn significant(figure: f64) -> String {
    match figure.abs() {
        100.0.. => grouped(figure),
        10.0.. => format!("{figure:.1}"),
        1.0.. => format!("{figure:.2}"),
        _ => format!("{figure:.3}"),
    }
}

fn grouped(figure: f64) -> String {
    let mut text = format!("{figure:.0}");
    let mut end = text.len();
    while end > 3 + usize::from(text.starts_with('-')) {
        end -= 3;
        text.insert(end, ',');
    }
    text
}

impl Goal {
    /// The figure, marked if it misses the goal.
    fn judge(self, unit: Unit, figure: Figure) -> String {
        let missed = figure.is_some_and(|figure| match self {
            Goal::AtLeast(least) => figure < least,
            Goal::AtMost(most) => figure > most,
        });
        unit.show(figure) + if missed { " (missed)" } else { "" }
    }

    fn show(self, unit: Unit) -> String {
        let (sign, bound) = match self {
            Goal::AtLeast(least) => ('≥', least),
            Goal::AtMost(most) => ('≤', most),
        };
        match unit {
            Unit::Times => format!("{sign} {bound}x"),
            _ => format!("{sign} {}", unit.show(Some(bound))),
        }
    }
}

/// A table with a column for each workload, and a row for each thing measured.
#[derive(Default)]
pub struct Report {
    rows: Vec<Vec<String>>,
}

/// Fills a report from a list of measurements, one for each column.
pub struct Columns<'a, T> {
    report: Report,
    columns: &'a [T],
    name: fn(&T) -> &str,
}

impl<'a, T> Columns<'a, T> {
    pub fn new(columns: &'a [T], name: fn(&T) -> &str) -> Self {
        let mut table = Self { report: Report::default(), columns, name };
        table.text("", |column| name(column).to_owned());
        table
    }

    pub fn heading(&mut self, title: &str) {
        self.text(&format!("**{title}**"), |_| String::new());
    }

    pub fn text(&mut self, label: &str, cell: impl Fn(&T) -> String) {
        let cells = self.columns.iter().map(cell);
        self.report.rows.push([label.to_owned()].into_iter().chain(cells).collect());
    }

    pub fn row(&mut self, label: &str, unit: Unit, figure: impl Fn(&T) -> Figure) {
        self.text(label, |column| unit.show(figure(column)));
    }

    pub fn goal(&mut self, label: &str, unit: Unit, goal: Goal, figure: impl Fn(&T) -> Figure) {
        let label = format!("{label} (goal {})", goal.show(unit));
        self.text(&label, |column| goal.judge(unit, figure(column)));
    }

    /// A row with goals for only some columns, which are named.
    pub fn goals(
        &mut self,
        label: &str,
        unit: Unit,
        goals: &[(&str, Goal)],
        figure: impl Fn(&T) -> Figure,
    ) {
        let shown: Vec<String> =
            goals.iter().map(|(name, goal)| format!("{name} {}", goal.show(unit))).collect();
        let name_of = self.name;
        self.text(&format!("{label} (goal: {})", shown.join(", ")), |column| {
            match goals.iter().find(|(name, _)| *name == name_of(column)) {
                Some((_, goal)) => goal.judge(unit, figure(column)),
                None => unit.show(figure(column)),
            }
        });
    }

    pub fn finish(self) -> Report {
        if self.columns.is_empty() { Report::default() } else { self.report }
    }
}

impl Report {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = |column: usize| self.rows.iter().map(|row| row[column].chars().count()).max();
        let widths: Vec<usize> =
            (0..self.rows.first().map_or(0, Vec::len)).filter_map(width).collect();
        for (number, row) in self.rows.iter().enumerate() {
            write!(f, "| {:1$} |", row[0], widths[0])?;
            for (cell, width) in row.iter().zip(&widths).skip(1) {
                write!(f, " {cell:>width$} |")?;
            }
            writeln!(f)?;
            if number == 0 {
                write!(f, "|{}|", "-".repeat(widths[0] + 2))?;
                for width in &widths[1..] {
                    write!(f, "{}:|", "-".repeat(width + 1))?;
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }
}

/// A sentence on where and how the figures were taken.
pub fn machine(options: &Options) -> String {
    let cpuinfo = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = cpuinfo.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let model = model.map_or(std::env::consts::ARCH, |(_, model)| model);
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let rustc = Command::new("rustc").arg("--version").read().unwrap_or_default();
    let rustc: Vec<&str> = rustc.split(' ').take(2).collect();
    let Options { profile, runs, .. } = options;
    format!(
        "Measured on {model}, {cores} cores, {}, profile `{profile}`, `--runs {runs}`.\n",
        rustc.join(" ")
    )
}

/// Replaces what stands between `<!-- NAME -->` and `<!-- /NAME -->` for each section.
pub fn write_docs(sections: &[(String, String)], work: &Path) -> Result<()> {
    let docs = files::root().join("docs");
    let page = docs.join("performance.md");
    let mut text = files::read_text(&page)?;
    for (name, contents) in sections {
        text = replace_section(&text, name, contents)?;
    }
    if work.join(plot::FILE).exists() {
        files::write(&docs.join(plot::FILE), files::read(&work.join(plot::FILE))?)?;
    }
    println!("wrote {}", page.display());
    files::write(&page, text)
}

fn replace_section(page: &str, name: &str, contents: &str) -> Result<String> {
    let (open, close) = (format!("<!-- {name} -->"), format!("<!-- /{name} -->"));
    let (before, rest) =
        page.split_once(&open).with_context(|| format!("the page has no {open}"))?;
    let (_, after) = rest.split_once(&close).with_context(|| format!("the page has no {close}"))?;
    Ok(format!("{before}{open}\n\n{contents}\n{close}{after}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_marks_gaps_and_missed_goals() {
        let columns = [("a", Some(1234567.0)), ("b", Some(3.999)), ("c", None)];
        let mut table = Columns::new(&columns, |column| column.0);
        table.goal("up", Unit::Times, Goal::AtLeast(4.0), |column| column.1);
        let expected = "\
|                |          a |              b | c |
|----------------|-----------:|---------------:|--:|
| up (goal ≥ 4x) | 1,234,567x | 4.00x (missed) | - |
";
        assert_eq!(table.finish().to_string(), expected);
    }

    #[test]
    fn only_the_named_section_is_replaced() {
        let page = "a<!-- x -->old<!-- /x -->b<!-- y -->old<!-- /y -->";
        let expected = "a<!-- x -->\n\nnew\n\n<!-- /x -->b<!-- y -->old<!-- /y -->";
        assert_eq!(replace_section(page, "x", "new\n").unwrap(), expected);
        assert!(replace_section(page, "z", "").is_err());
    }
}
