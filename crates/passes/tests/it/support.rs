//! What the tests of all passes share.

use phiweb_ir::{Function, Globals, Inst, Module};
use phiweb_passes::{Context, PassError};

pub type FunctionPass = fn(&mut Function, &Globals, &mut Context) -> Result<bool, PassError>;

/// `pass` with one context for all its inputs, and with its plans checked.
pub fn checked(
    pass: FunctionPass,
) -> impl FnMut(&mut Function, &Globals) -> Result<bool, PassError> {
    let mut context = Context::new().check_plans(true);
    move |function, globals| pass(function, globals, &mut context)
}

/// Runs `pass` on every function.
pub fn run(module: &mut Module, pass: FunctionPass) {
    let ((globals, functions), mut pass) = (module.parts_mut(), checked(pass));
    functions.iter_mut().for_each(|function| _ = pass(function, globals).unwrap());
}

pub fn count_insts(module: &Module, test: impl Fn(&Function, Inst) -> bool) -> usize {
    let count =
        |function: &Function| function.all_insts().filter(|&inst| test(function, inst)).count();
    module.functions().iter().map(count).sum()
}

pub fn has_inst(module: &Module, test: impl Fn(&Function, Inst) -> bool) -> bool {
    count_insts(module, test) > 0
}
