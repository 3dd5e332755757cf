//! `phiweb passes`, and pass names on the command line.

use crate::failure::{Failure, Outcome, suggestion};
use phiweb::Pass;

/// What LLVM and spirv-opt call some passes.
const NAMES_ELSEWHERE: &[(&str, &str)] = &[
    ("mem2reg", "vars-to-ssa"),
    ("sroa", "vars-to-ssa"),
    ("ssa-rewrite", "vars-to-ssa"),
    ("reg2mem", "phis-to-regs"),
    ("gvn", "cse"),
    ("instcombine", "algebraic"),
    ("simplifycfg", "dead-cf"),
];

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
            let hint = match NAMES_ELSEWHERE.iter().find(|(theirs, _)| *theirs == name) {
                Some((_, ours)) => format!("; did you mean `{ours}`?"),
                None => suggestion(name, Pass::all().iter().map(Pass::name)),
            };
            Failure::WrongCall(format!("{error}{hint}\n`phiweb passes` lists them"))
        })
    };
    names.iter().map(|name| name.trim()).filter(|name| !name.is_empty()).map(look_up).collect()
}
