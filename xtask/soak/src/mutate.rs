//! Random damage. The verifier must survive all of it, and the passes all that the verifier accepts.
//! What is accepted also holds programs that the generator would never make.

use fastrand::Rng;
use phiweb::check::Verifier;
use phiweb::ir::{
    Block, Cursor, Destination, Function, Index, Inst, Instruction, Mask, Merge, Op, Operand,
    Register, Swizzle, Value,
};
use phiweb_testkit::Program;

const ATTEMPTS: usize = 30;

/// Keeps each change after which the program still verifies.
pub fn mutate(program: Program, random: &mut Rng) -> Program {
    let (mut module, mut verifier) = (program.module().clone(), Verifier::new());
    let (globals, functions) = module.parts_mut();
    for _ in 0..ATTEMPTS {
        let position = random.usize(..functions.len());
        let mut damaged = functions[position].clone();
        damage(&mut damaged, random);
        if verifier.function(&damaged, globals).is_ok() {
            functions[position] = damaged;
        }
    }
    program.with_module(module)
}

fn damage(function: &mut Function, random: &mut Rng) {
    let insts: Vec<_> = function.all_insts().collect();
    let [inst, other] = [(); 2].map(|()| insts[random.usize(..insts.len())]);
    let (mut op, mut ty) = (function.op(inst), function.result_type(inst));
    let (mut operands, mut words) =
        (function.operands(inst).to_vec(), function.words(inst).to_vec());
    let mut destination = function.destination(inst);
    match random.usize(..12) {
        0 => return function.remove(inst),
        1 => return function.place(inst, Cursor::Before(other)),
        2 => return change_merge(function, inst, random),
        3 => op = Op::ALL[random.usize(..Op::ALL.len())],
        4 => ty = function.result_type(other),
        5 => destination = random.bool().then(|| any_destination(function, random)),
        // Inlining rightly refuses the recursion that another callee could make.
        6 | 7 if !words.is_empty() && op != Op::Call => {
            let position = random.usize(..words.len());
            words[position] = if random.bool() { random.u32(..12) } else { 1 << random.u32(..32) };
        }
        8 if random.bool() => words.resize(random.usize(..5), random.u32(..5)),
        8 => operands.resize(random.usize(..4), any_operand(function, random)),
        _ if !operands.is_empty() => {
            let position = random.usize(..operands.len());
            operands[position] = any_operand(function, random);
        }
        _ => {}
    }
    // An intrinsic means something only as the lowering of a variable.
    // An invented SPIR-V instruction may claim to be pure, be moved, and stop the interpreter.
    let is_invented =
        op == Op::Carried && (function.op(inst) != op || function.words(inst) != words);
    if !op.is_intrinsic() && !is_invented {
        let instruction = Instruction::new(op, ty, &operands).words(&words).writing(destination);
        function.replace(inst, instruction.flags(function.flags(inst)));
    }
}

fn change_merge(function: &mut Function, inst: Inst, random: &mut Rng) {
    let [merge, latch] = [(); 2].map(|()| Block::new(random.usize(..=function.block_bound())));
    let merge = Merge::new(merge, random.bool().then_some(latch), vec![random.u32(..3)]);
    let header = function.block_of(inst).unwrap_or(function.entry());
    function.set_merge(header, (random.usize(..4) > 0).then_some(merge));
}

/// Each id may be one past the last.
fn any_value(function: &Function, random: &mut Rng) -> Value {
    Value::new(random.usize(..=function.inst_bound()))
}

fn any_destination(function: &Function, random: &mut Rng) -> Destination {
    let register = Register::new(random.usize(..=function.register_bound()));
    let place = match random.usize(..6) {
        0 => Destination::element(register, Index::Number(random.u32(..4))),
        1 => Destination::element(register, Index::Dynamic(any_value(function, random).into())),
        _ => register.into(),
    };
    Mask::from_bits(random.u8(..32)).map_or(place, |mask| place.masked(mask))
}

fn any_operand(function: &Function, random: &mut Rng) -> Operand {
    let whole = match random.usize(..4) {
        0 => any_destination(function, random).operand(),
        _ => any_value(function, random).into(),
    };
    let lanes = if random.usize(..3) == 0 { random.usize(1..=4) } else { 0 };
    whole.with_swizzle(Swizzle::new((0..lanes).map(|_| random.usize(..4).min(random.usize(..4)))))
}
