//! Markdown tables of figures, with the goals that they meet or miss.

use std::fmt;
use std::process::Command;
use std::{fs, thread};

use super::Options;
use super::turns::Turns;
use crate::process::Run;

/// A figure, unless it could not be measured.
pub type Figure = Option<f64>;

pub fn ratio(a: Figure, b: Figure) -> Figure {
    Some(a? / b?).filter(|ratio| ratio.is_finite())
}

/// Some figures to two digits, for a sentence: "4.2 and 36".
pub fn listed<T>(columns: &[T], figure: impl Fn(&T) -> Figure) -> String {
    let show = |figure: f64| format!("{figure:.0$}", usize::from(figure < 9.95));
    columns.iter().filter_map(figure).map(show).collect::<Vec<_>>().join(" and ")
}

/// What a cell shows: a [`Figure`], or the median of some [`Turns`] with their range.
pub struct Entry {
    figure: Figure,
    range: Option<(f64, f64)>,
    is_steady: bool,
}

impl From<Figure> for Entry {
    fn from(figure: Figure) -> Self {
        Self { figure, range: None, is_steady: true }
    }
}

impl From<Turns> for Entry {
    fn from(turns: Turns) -> Self {
        Self { figure: turns.median(), range: turns.range(), is_steady: turns.agree() }
    }
}

const UNSTEADY: &str = " (unsteady)";

impl Entry {
    fn show(&self, unit: Unit, goal: Option<Goal>) -> String {
        let mut text = unit.show(self.figure);
        if let Some((least, most)) = self.range {
            text += &format!(" ({}–{})", unit.number(least), unit.number(most));
        }
        if goal.zip(self.figure).is_some_and(|(goal, figure)| goal.is_missed_by(figure)) {
            text += " (missed)";
        }
        text + if self.is_steady { "" } else { UNSTEADY }
    }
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
        self.number(figure)
            + match self {
                Unit::Count => "",
                Unit::Milliseconds => " ms",
                Unit::Mebibytes => " MiB",
                Unit::Times => "x",
            }
    }

    fn number(self, figure: f64) -> String {
        match self {
            Unit::Count => grouped(figure),
            Unit::Milliseconds => significant(figure * 1e3),
            Unit::Mebibytes => significant(figure / f64::from(1 << 20)),
            Unit::Times => significant(figure),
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
    fn is_missed_by(self, figure: f64) -> bool {
        match self {
            Goal::AtLeast(least) => figure < least,
            Goal::AtMost(most) => figure > most,
        }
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
    headlines: Vec<(&'static str, String)>,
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

    pub fn row<E: Into<Entry>>(&mut self, label: &str, unit: Unit, entry: impl Fn(&T) -> E) {
        self.text(label, |column| entry(column).into().show(unit, None));
    }

    pub fn goal<E: Into<Entry>>(
        &mut self,
        label: &str,
        unit: Unit,
        goal: Goal,
        entry: impl Fn(&T) -> E,
    ) {
        let label = format!("{label} (goal {})", goal.show(unit));
        self.text(&label, |column| entry(column).into().show(unit, Some(goal)));
    }

    /// A row with goals for only some columns, which are named.
    pub fn goals<E: Into<Entry>>(
        &mut self,
        label: &str,
        unit: Unit,
        goals: &[(&str, Goal)],
        entry: impl Fn(&T) -> E,
    ) {
        let shown: Vec<String> =
            goals.iter().map(|(name, goal)| format!("{name} {}", goal.show(unit))).collect();
        let name_of = self.name;
        self.text(&format!("{label} (goal: {})", shown.join(", ")), |column| {
            let goal = goals.iter().find(|(name, _)| *name == name_of(column));
            entry(column).into().show(unit, goal.map(|(_, goal)| *goal))
        });
    }

    /// Text for the README, where it stands between `<!-- NAME -->` and `<!-- /NAME -->`.
    pub fn headline(&mut self, name: &'static str, text: String) {
        self.report.headlines.push((name, text));
    }

    pub fn finish(self) -> Report {
        if self.columns.is_empty() { Report::default() } else { self.report }
    }
}

impl Report {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Whether the turns agree in every cell.
    pub fn is_steady(&self) -> bool {
        !self.rows.iter().flatten().any(|cell| cell.ends_with(UNSTEADY))
    }

    pub fn headlines(&self) -> &[(&'static str, String)] {
        &self.headlines
    }

    /// With a row for each workload, for when there are many.
    pub fn transposed(self) -> Self {
        let columns = 0..self.rows.first().map_or(0, Vec::len);
        let rows = columns.map(|column| self.rows.iter().map(|row| row[column].clone()).collect());
        Self { rows: rows.collect(), ..self }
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
    fn turns_show_their_median_and_range_and_whether_they_agree() {
        let report = |figures: [f64; 3]| {
            let mut table = Columns::new(&["a"], |name| name);
            table.row("ratio", Unit::Times, |_| Turns::from_iter(figures));
            table.finish()
        };
        let (steady, unsteady) = (report([4.0, 9.0, 4.1]), report([4.0, 9.0, 6.0]));
        assert!(steady.is_steady() && steady.to_string().contains("| 4.10x (4.00–9.00) |"));
        assert!(!unsteady.is_steady() && unsteady.to_string().contains("9.00) (unsteady) |"));
    }
}
