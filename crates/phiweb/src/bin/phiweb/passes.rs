//! `phiweb passes`, and pass names on the command line.

use crate::failure::{Failure, Outcome, suggestion};
use phiweb::Pass;

pub fn execute() -> Outcome {
    let width = Pass::all().iter().map(|pass| pass.name().len()).max().unwrap_or(0);
    let lines =
        Pass::all().iter().map(|pass| format!("{:width$}  {}\n", pass.name(), pass.summary()));
    crate::output::print(&lines.collect::<String>())
}

/// The passes with these names. An empty name, as in `--passes ''`, is no pass.
pub fn named(names: &[String]) -> Outcome<Vec<&'static Pass>> {
    let look_up = |name: &str| {
        Pass::named(name).map_err(|error| {
            let hint = suggestion(name, Pass::all().iter().map(Pass::name));
            Failure::WrongCall(format!("{error}{hint}\n`phiweb passes` lists them"))
        })
    };
    names.iter().map(|name| name.trim()).filter(|name| !name.is_empty()).map(look_up).collect()
}
