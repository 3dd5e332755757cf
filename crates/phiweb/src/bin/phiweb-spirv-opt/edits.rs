//! The flags that only edit a few declarations. Each returns whether it changed any.

use phiweb::ir::numbers::{decoration, execution_mode, function_control, op};
use phiweb::ir::{Arg, Carried, Decoration, Effects, Global, GlobalDef, Module, Signature};
use std::collections::BTreeSet;

pub fn switch_descriptor_set(module: &mut Module, from: u32, to: u32) -> bool {
    let set = |number| Decoration::new(decoration::DESCRIPTOR_SET, None, vec![Arg::Word(number)]);
    let (globals, old) = (module.globals_mut(), set(from));
    let all = globals.iter().map(|(global, _)| global);
    let moved: Vec<Global> =
        all.filter(|&global| globals.decorations(global).contains(&old)).collect();
    for &global in &moved {
        globals
            .decorations_mut(global)
            .iter_mut()
            .filter(|it| **it == old)
            .for_each(|it| *it = set(to));
    }
    from != to && !moved.is_empty()
}

pub fn remove_dont_inline(module: &mut Module) -> bool {
    let globals = module.globals_mut();
    let cleared = globals.iter().filter_map(|(global, def)| match def {
        GlobalDef::Function(old) if old.control() & function_control::DONT_INLINE != 0 => {
            let control = old.control() & !function_control::DONT_INLINE;
            Some((global, Signature::new(old.parameters().to_vec(), old.result(), control)))
        }
        _ => None,
    });
    let cleared: Vec<_> = cleared.collect();
    let progress = !cleared.is_empty();
    cleared.into_iter().for_each(|(global, new)| globals.set(global, GlobalDef::Function(new)));
    progress
}

pub fn set_maximal_reconvergence(module: &mut Module, is_wanted: bool) -> bool {
    let directive = |opcode, args| Carried::new(opcode, Effects::empty(), args);
    let mode = |function| {
        let mode = Arg::Word(execution_mode::MAXIMALLY_RECONVERGES_KHR);
        directive(op::EXECUTION_MODE, vec![Arg::Global(function), mode])
    };
    let functions: BTreeSet<Global> = module.globals().entry_points().collect();
    let extension =
        directive(op::EXTENSION, vec![Arg::Text("SPV_KHR_maximal_reconvergence".into())]);
    let mut needed: Vec<Carried> = functions.into_iter().map(mode).chain([extension]).collect();

    let directives = module.globals_mut().directives_mut();
    let count = directives.len();
    if is_wanted {
        needed.retain(|it| !directives.contains(it));
        directives.extend(needed);
    } else {
        directives.retain(|it| !needed.contains(it));
    }
    directives.len() != count
}
