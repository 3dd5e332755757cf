//! Tells someone who writes a shader as text that it still needs `structurize`.

use crate::failure::warn;
use phiweb::ir::numbers::capability;
use phiweb::ir::{Function, Module};
use phiweb::passes::PassError;
use std::path::Path;

/// Names the first function that branches with no merge annotation, if `module` says that it is a shader.
pub fn warn_of_gotos(path: &Path, module: &Module) {
    let globals = module.globals();
    if globals.has_capability(capability::SHADER)
        && let Some(function) = module.functions().iter().find(|function| has_gotos(function))
    {
        let cause = "a shader's branches need merge annotations: the pass `structurize` adds them";
        warn(path, PassError::new(function, globals, cause));
    }
}

fn has_gotos(function: &Function) -> bool {
    let is_fork = |block| {
        let mut targets = function.successors(block);
        targets.next().is_some_and(|first| targets.any(|other| other != first))
    };
    function.blocks().any(is_fork) && function.blocks().all(|block| function.merge(block).is_none())
}
