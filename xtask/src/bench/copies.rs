//! Copies left in small generated programs, beside the exact optimum.

use anyhow::Result;

use super::report::Goal::AtMost;
use super::report::Unit::{Count, Times};
use super::report::{Columns, Report, ratio};
use super::{Bench, figure};

pub fn measure(bench: &Bench) -> Result<Report> {
    let answers = [bench.ask("measure", "optimum", &[])?];
    let mut table = Columns::new(&answers, |_| "Generated");
    table.row("Programs", Count, |a| figure(a, "programs"));
    table.row("Left out, as the search gave up", Count, |a| figure(a, "skipped"));
    table.row("Copies: naive", Count, |a| figure(a, "naive"));
    table.row("Copies: NIR's rule", Count, |a| figure(a, "nir"));
    table.row("Copies: phiweb", Count, |a| figure(a, "ours"));
    table.row("Copies: the optimum", Count, |a| figure(a, "optimum"));
    table.goal("Ours over the optimum", Times, AtMost(1.05), |a| {
        ratio(figure(a, "ours"), figure(a, "optimum"))
    });
    Ok(table.finish())
}
