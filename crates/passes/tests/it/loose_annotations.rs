//! The control-flow passes on functions that verify, but that no shader could hold.

use crate::dead_cf::decide_branches;
use crate::structured;
use crate::support::checked;
use phiweb_check::verify;
use phiweb_ir::{Arg, Block, Carried, Effects, Merge, Module};
use phiweb_passes::opt::{dead_cf, inline, peephole_select};
use phiweb_passes::{Context, PassError};
use phiweb_testkit::{Check, Features};

const CASES: u32 = 25;

/// Gives each block the annotation that `choose` does, where the module then still verifies.
fn annotate(module: &mut Module, choose: impl Fn(&[Block], usize) -> Option<Option<Merge>>) {
    for function in 0..module.functions().len() {
        let blocks: Vec<Block> = module.functions()[function].blocks().collect();
        for (at, &block) in blocks.iter().enumerate().take(24) {
            let Some(merge) = choose(&blocks, at) else { continue };
            let old = module.parts_mut().1[function].set_merge(block, merge);
            if verify(module).is_err() {
                module.parts_mut().1[function].set_merge(block, old);
            }
        }
    }
}

/// Stops at the first result that does not verify, for the check to report.
fn all_passes(module: &mut Module) -> Result<bool, PassError> {
    let mut changed = false;
    for _ in 0..2 {
        for pass in [dead_cf, peephole_select] {
            let (globals, functions) = module.parts_mut();
            for function in functions {
                changed |= checked(pass)(function, globals)?;
            }
            if verify(module).is_err() {
                return Ok(true);
            }
        }
        changed |= inline(module, &mut Context::new())?;
        if verify(module).is_err() {
            return Ok(true);
        }
    }
    Ok(changed)
}

#[test]
fn some_selections_have_no_annotation() {
    let prepare = |module: &mut Module| {
        decide_branches(module);
        annotate(module, |blocks, at| (at + blocks.len()).is_multiple_of(2).then_some(None));
    };
    Check::new(structured::features()).cases(CASES).prepare(prepare).module_pass(all_passes);
}

fn arbitrary_annotation(blocks: &[Block], at: usize) -> Option<Option<Merge>> {
    let pick = |salt: usize| blocks[(at + (at * salt + blocks.len()) % 5) % blocks.len()];
    let continue_target = (at + blocks.len()).is_multiple_of(2).then(|| pick(3));
    Some(Some(Merge::new(pick(7), continue_target, vec![0])))
}

#[test]
fn any_graph_has_some_annotations() {
    let prepare = |module: &mut Module| {
        decide_branches(module);
        annotate(module, arbitrary_annotation);
    };
    Check::new(Features::all()).cases(CASES).prepare(prepare).module_pass(all_passes);
}

#[test]
fn a_kernels_annotations_mean_nothing() {
    let prepare = |module: &mut Module| {
        decide_branches(module);
        let capability_kernel = Carried::new(17, Effects::empty(), vec![Arg::Word(6)]);
        module.globals_mut().directives_mut().push(capability_kernel);
        annotate(module, arbitrary_annotation);
    };
    Check::new(Features::all()).cases(CASES).prepare(prepare).module_pass(all_passes);
}
