//! Whether a program means the same after it is written as SPIR-V and read back.

use fastrand::Rng;
use phiweb::check::{Data, Interpreter, verify};
use phiweb::ir::numbers::{capability, op};
use phiweb::ir::{
    Arg, Builder, Carried, Constant, Cursor, Effects, Function, Global, Globals, Inst, Instruction,
    Module, Op, Operand, Swizzle, Type,
};
use phiweb::spirv;
use phiweb_testkit::{Features, Program};

/// SPIR-V has no `emit`, so calls of empty functions with this name stand in for it.
const SINK: &str = "emit";

const FUEL: u64 = 20_000;
/// How many times the original's fuel a program may take after the trip, where each access to a
/// register is a load or a store.
const SLOWDOWN: u64 = 1000;

/// What can make the trip and be compared afterwards. Global variables would change their ids, and a
/// shader cannot select pointers.
pub fn features() -> Features {
    Features::all() - Features::GLOBALS - Features::DEBUG - Features::ESCAPES
}

pub fn judge(module: Module, entry: Global) -> Result<(), String> {
    let before = Program::new(module, entry, 0);
    let fail = |cause: String| format!("through SPIR-V: {cause}\n\nbefore:\n{before}");
    let words =
        spirv::write(&with_sinks(before.module())).map_err(|error| fail(error.to_string()))?;
    let (mut module, _) = spirv::read_words(&words).map_err(|error| fail(error.to_string()))?;
    verify(&module).map_err(|error| fail(error.to_string()))?;
    fill_sinks(&mut module);
    spell_out(&mut module);
    let name = before.module().globals().name(entry).unwrap_or_default();
    let entry =
        module.function_named(name).ok_or_else(|| fail("the entry is gone".into()))?.global();
    let after = module.function(entry).ok_or_else(|| fail("the entry has no body".into()))?;
    let original = before.module().function_named(name).expect("a program has its entry");
    let random = &mut Rng::with_seed(0);
    for _ in 0..3 {
        let types = original.parameters().iter().map(|&parameter| original.type_of(parameter));
        let input: &Vec<Data> = &types.map(|ty| argument(ty, random)).collect();
        let old =
            Interpreter::new(before.module()).fuel(FUEL).portable_floats(true).run(original, input);
        let fuel = SLOWDOWN * (old.fuel_used() + 10);
        let new = Interpreter::new(&module).fuel(fuel).portable_floats(true).run(after, input);
        if !new.refines(&old) {
            let cause = format!(
                "on {input:?} expected {old}, found {new} {:?}",
                new.fault().map(|fault| fault.cause())
            );
            return Err(format!("{}\nafter:\n{module}", fail(cause)));
        }
    }
    Ok(())
}

/// Mostly small numbers, since programs index and count with them.
fn argument(ty: Type, random: &mut Rng) -> Data {
    let lane = |_| match random.u8(..4) {
        _ if ty.is_bool() => random.u64(..2),
        0 => random.u64(..),
        _ if ty.is_float() => random.u64(..),
        _ => random.u64(..6),
    };
    Constant::new(ty, (0..ty.lanes()).map(lane)).into()
}

/// Says two things that the writer makes in terms that the interpreter knows.
fn spell_out(module: &mut Module) {
    let (globals, functions) = module.parts_mut();
    for function in functions {
        for inst in function.all_insts().collect::<Vec<Inst>>() {
            if function.carried_opcode(inst) == Some(op::U_MUL_EXTENDED) {
                spell_out_product(function, inst);
            } else if function.op(inst) == Op::Load {
                spell_out_wrapped_load(function, globals, inst);
            }
        }
    }
}

fn spell_out_product(function: &mut Function, product: Inst) {
    let factors = function.operands(product).to_vec();
    let (half, pair) = (function.type_of(factors[0]), function.result_type(product));
    let mut build = Builder::new(function, Cursor::Before(product));
    let halves = [Op::IMul, Op::UMulHigh].map(|op| build.op(op, half, &factors).into());
    function.replace(product, Instruction::new(Op::Construct, pair, &halves));
}

/// An index modulo the array's length is in range whatever it was. To the interpreter an undefined
/// one stays undefined, and could be anywhere. So such a load becomes a choice among the elements.
fn spell_out_wrapped_load(function: &mut Function, globals: &Globals, load: Inst) -> Option<()> {
    let made_by = |operand: Operand, op: Op| {
        let inst = Inst::defining(operand.whole_value()?);
        function.operands(inst).try_into().ok().filter(|_| function.op(inst) == op)
    };
    let pointer = function.operands(load)[0];
    let [array, index]: [Operand; 2] = made_by(pointer, Op::AccessChain)?;
    let modulus = function.constant(made_by(index, Op::UMod)?[1])?;
    let length = globals.part_count(globals.pointer(function.type_of(array))?.1)?;
    (modulus.lanes() == [length]).then_some(())?;

    let (pointer_type, ty) = (function.type_of(pointer), function.result_type(load));
    let mut build = Builder::new(function, Cursor::Before(load));
    let mut chosen: Operand = build.undef(ty).into();
    for position in 0..length {
        let position = build.constant(Constant::splat(modulus.ty(), position)).into();
        let address = build.op(Op::AccessChain, pointer_type, &[array, position]).into();
        let element = build.op(Op::Load, ty, &[address]).into();
        let is_here = build.op(Op::IEq, Type::BOOL, &[index, position]).into();
        let is_here = match ty.lanes() {
            1 => is_here,
            lanes => Operand::with_swizzle(is_here, Swizzle::new((0..lanes).map(|_| 0))),
        };
        chosen = build.op(Op::Select, ty, &[is_here, element, chosen]).into();
    }
    function.replace_with_copy(load, chosen);
    Some(())
}

fn with_sinks(original: &Module) -> Module {
    let mut module = original.clone();
    // Written as a kernel, it would come back with no signed types.
    let shader =
        Carried::new(op::CAPABILITY, Effects::empty(), vec![Arg::Word(capability::SHADER)]);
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
