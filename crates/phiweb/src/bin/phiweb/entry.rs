//! Finding the function that `--entry` names.

use crate::failure::{Failure, Outcome, suggestion};
use phiweb::ir::{Function, Module, Printer};
use std::path::Path;

/// The function with this label in the text format, or else with this name.
pub fn named<'a>(path: &Path, module: &'a Module, name: &str) -> Outcome<&'a Function> {
    let (printer, name) = (Printer::new(module.globals()), name.strip_prefix('@').unwrap_or(name));
    let label = |function: &Function| printer.global(function.global()).to_string().split_off(1);
    let labels: Vec<_> = module.functions().iter().map(label).collect();
    let labelled = labels.iter().position(|label| label == name).map(|at| &module.functions()[at]);
    labelled
        .or_else(|| module.function_named(name))
        .or_else(|| entry_point(module, name))
        .ok_or_else(|| {
            let hint = suggestion(name, labels.iter().map(String::as_str));
            Failure::in_file(
                path,
                format_args!("there is no function `{}`{hint}", name.escape_debug()),
            )
        })
}

/// A shader without debug names still names its entry points.
fn entry_point<'a>(module: &'a Module, name: &str) -> Option<&'a Function> {
    use phiweb::ir::Arg::{Global, Text, Word};
    module.globals().directives().iter().find_map(|directive| match directive.args() {
        [Word(_), Global(function), Text(text), ..] if **text == *name => {
            module.function(*function)
        }
        _ => None,
    })
}

/// The first entry point, or else `main`, or else the first function.
pub fn default<'a>(path: &Path, module: &'a Module) -> Outcome<&'a Function> {
    let entry_point =
        module.globals().entry_points().next().and_then(|global| module.function(global));
    let function =
        entry_point.or_else(|| module.function_named("main")).or(module.functions().first());
    function.ok_or_else(|| Failure::in_file(path, "there is no function"))
}
