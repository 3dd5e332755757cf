//! Plans a program's control flow in every style. The pass `structurize` uses only one.

use phiweb::ir::Module;
use phiweb::structure::{Structurizer, Style, check};

pub fn judge(module: &Module) -> Result<(), String> {
    let mut structurizer = Structurizer::new();
    for function in module.functions() {
        for style in [Style::Labelled, Style::Innermost, Style::InnermostWithContinuing] {
            let verdict = check(function, style, structurizer.plan(function, style));
            verdict
                .map_err(|error| format!("the plan in {style:?} is wrong: {error}\n{module}"))?;
        }
    }
    Ok(())
}
