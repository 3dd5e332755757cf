//! A report as JSON for scripts, and as a table for people.

use phiweb::{Counts, Report};
use serde_json::json;
use std::time::Duration;

pub fn json(report: &Report) -> String {
    let counts = |counts: Counts| json!({"instructions": counts.instructions, "phis": counts.phis, "copies": counts.copies});
    let passes = report.passes.iter().map(|pass| {
        json!({"name": pass.name, "nanos": pass.time.as_nanos() as u64, "progress": pass.progress})
    });
    let passes: Vec<_> = passes.collect();
    format!(
        "{:#}\n",
        json!({"passes": passes, "before": counts(report.before), "after": counts(report.after)})
    )
}

pub fn summary(report: &Report) -> String {
    let row = |name: &str, time: &str, [instructions, phis, copies]: [String; 3]| {
        format!("{name:<20} {time:>10} {instructions:>13} {phis:>8} {copies:>8}")
    };
    let columns = |counts: Counts| [counts.instructions, counts.phis, counts.copies];
    let totals = |counts: Counts| columns(counts).map(|count| count.to_string());
    let milliseconds = |time: Duration| format!("{:.3}", time.as_secs_f64() * 1e3);

    let mut rows = vec![
        row("pass", "ms", ["instructions", "phis", "copies"].map(String::from)),
        row("(input)", "", totals(report.before)),
    ];
    for pass in &report.passes {
        let (before, after) = (columns(pass.before), columns(pass.after));
        let changes =
            std::array::from_fn(|column| match after[column] as i64 - before[column] as i64 {
                0 => "0".to_owned(),
                change => format!("{change:+}"),
            });
        rows.push(row(pass.name, &milliseconds(pass.time), changes));
    }
    let time = report.passes.iter().map(|pass| pass.time).sum();
    rows.push(row("(result)", &milliseconds(time), totals(report.after)));
    rows.join("\n")
}
