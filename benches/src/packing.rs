//! `from-ssa-packed` beside `from-ssa`, and beside the lower bound that its plans report.

use anyhow::Result;
use phiweb_destruct::{Destructor, Scope};
use phiweb_ir::{Function, Module};
use phiweb_passes::Context;
use phiweb_passes::opt::copy_prop;
use phiweb_passes::ssa::{OutOfSsaView, from_ssa, from_ssa_packed, regs_to_ssa, vars_to_ssa};
use phiweb_testkit::{Features, programs};
use serde_json::{Value, json};

use crate::copies::moves_in;
use crate::harness::{Pass, in_turns, run_passes, seconds};

/// The testkit's first thousand programs with every feature.
pub fn generated() -> Vec<Module> {
    let programs = programs(Features::all());
    (0..1000).map(|seed| programs.generate(seed).module().clone()).collect()
}

/// Takes `modules` into SSA, and out again in both ways.
pub fn measure(runs: usize, mut modules: Vec<Module>) -> Result<Value> {
    for module in &mut modules {
        run_passes(module, &[regs_to_ssa, vars_to_ssa, copy_prop])?;
    }
    let count = |modules: &[Module], of: fn(&Function) -> usize| -> usize {
        modules.iter().flat_map(Module::functions).map(of).sum()
    };
    let registers = |modules: &[Module]| count(modules, |function| function.registers().count());
    let (passes, mut context) = ([from_ssa, from_ssa_packed], Context::new());
    let [plain, packed] = passes.map(|pass| after(pass, &modules, &mut context).0);
    let [plain_seconds, packed_seconds] =
        in_turns(runs, || passes.map(|pass| after(pass, &modules, &mut context).1));
    Ok(json!({
        "functions": count(&modules, |_| 1),
        "plain_registers": registers(&plain) - registers(&modules),
        "packed_registers": registers(&packed) - registers(&modules),
        "lower_bound": modules.into_iter().map(lower_bound).sum::<Result<usize>>()?,
        "plain_copies": count(&plain, moves_in),
        "packed_copies": count(&packed, moves_in),
        "plain_seconds": plain_seconds,
        "packed_seconds": packed_seconds,
    }))
}

/// What `pass` makes of `modules`, and the seconds that it takes.
fn after(pass: Pass, modules: &[Module], context: &mut Context) -> (Vec<Module>, f64) {
    let mut modules = modules.to_vec();
    let taken = seconds(|| {
        for (globals, functions) in modules.iter_mut().map(Module::parts_mut) {
            for function in functions {
                pass(function, globals, context).expect("it is in SSA form");
            }
        }
    });
    (modules, taken)
}

fn lower_bound(mut module: Module) -> Result<usize> {
    let ((globals, functions), mut destructor) = (module.parts_mut(), Destructor::new());
    let of_function = |function: &mut Function| {
        let view = OutOfSsaView::for_packing(function, globals);
        let bounds = destructor.plan(&view, &view, Scope::Packed)?.lower_bounds();
        Ok(bounds.map(|(_, bound)| bound).sum::<usize>())
    };
    functions.iter_mut().map(of_function).sum()
}
