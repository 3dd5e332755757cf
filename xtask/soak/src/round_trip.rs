//! Whether a program means the same after it is written as SPIR-V and read back.

use fastrand::Rng;
use phiweb::check::{Fault, FaultKind, verify};
use phiweb::ir::{
    Arg, Builder, Carried, Cursor, Effects, Function, Global, Instruction, Module, Op, Type,
};
use phiweb::spirv;
use phiweb_testkit::{Features, Program};

/// SPIR-V has no `emit`, so calls of empty functions with this name stand in for it.
const SINK: &str = "emit";
const OP_CAPABILITY: u16 = 17;
const SHADER: u32 = 1;

/// What can make the trip and be compared afterwards. Global variables would change their ids, a
/// shader cannot select pointers, and an array register read at an undefined index
/// becomes a load with undefined behaviour.
pub fn features(random: &mut Rng) -> Features {
    // Variables can be lowered to array registers.
    let arrays = Features::ARRAY_REGISTERS | Features::MEMORY;
    let either = if random.bool() { Features::UNDEFINED } else { arrays };
    Features::all() - Features::GLOBALS - Features::DEBUG - Features::ESCAPES - either
}

/// Returns whether the interpreter could run what came back to its end.
pub fn judge(module: Module, entry: Global) -> Result<bool, String> {
    let before = Program::new(module, entry, 0);
    let fail = |cause: String| format!("through SPIR-V: {cause}\n\nbefore:\n{before}");
    let words =
        spirv::write(&with_sinks(before.module())).map_err(|error| fail(error.to_string()))?;
    let (mut module, _) = spirv::read_words(&words).map_err(|error| fail(error.to_string()))?;
    verify(&module).map_err(|error| fail(error.to_string()))?;
    fill_sinks(&mut module);
    let name = before.module().globals().name(entry).unwrap_or_default();
    let entry =
        module.function_named(name).ok_or_else(|| fail("the entry is gone".into()))?.global();
    let after = Program::new(module, entry, 0);
    for (old, new) in before.outcomes().iter().zip(after.outcomes()) {
        if new.fault().is_some_and(|fault| {
            matches!(fault.kind(), FaultKind::Unsupported | FaultKind::OutOfFuel)
                || may_be_array_read(fault, before.module(), after.module())
        }) {
            return Ok(false);
        }
        if !new.refines(old) {
            let cause =
                format!("expected {old}, found {new} {:?}", new.fault().map(|fault| fault.cause()));
            return Err(format!("{}\nafter:\n{after}", fail(cause)));
        }
    }
    Ok(true)
}

/// Even without `Features::UNDEFINED`, an index is now and then computed from an undefined lane.
fn may_be_array_read(fault: &Fault, before: &Module, after: &Module) -> bool {
    let reads_array = |function: &Function| {
        let mut operands = function.all_insts().flat_map(|inst| function.operands(inst));
        operands.any(|operand| operand.dynamic_index().is_some())
    };
    let place = after.function(fault.function()).zip(fault.inst());
    place.is_some_and(|(function, inst)| function.op(inst) == Op::Load)
        && before.functions().iter().any(reads_array)
}

fn with_sinks(original: &Module) -> Module {
    let mut module = original.clone();
    // Written as a kernel, it would come back with no signed types.
    let shader = Carried::new(OP_CAPABILITY, Effects::empty(), vec![Arg::Word(SHADER)]);
    module.globals_mut().directives_mut().push(shader);
    for (position, function) in original.functions().iter().enumerate() {
        for inst in function.all_insts().filter(|&inst| function.op(inst) == Op::Emit) {
            let operands = function.operands(inst);
            let sink = module.add_function(SINK, &[function.type_of(operands[0])], Type::VOID);
            Builder::new(sink, Cursor::End(sink.entry())).ret(None);
            let callee = [sink.global().raw()];
            let call = Instruction::new(Op::Call, Type::VOID, operands).words(&callee);
            module.parts_mut().1[position].replace(inst, call);
        }
    }
    module
}

fn fill_sinks(module: &mut Module) {
    let (globals, functions) = module.parts_mut();
    let is_sink = |function: &&mut Function| globals.name(function.global()) == Some(SINK);
    for sink in functions.iter_mut().filter(is_sink) {
        let shown = [sink.parameters()[0].into()];
        Builder::new(sink, Cursor::Start(sink.entry())).op(Op::Emit, Type::VOID, &shown);
    }
}
