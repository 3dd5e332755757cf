//! Generated programs, with registers, masks and swizzles, behave the same after a trip through SPIR-V.

use crate::assembly::{all, read, validate};
use phiweb_check::{Data, Outcome};
use phiweb_ir::{Arg, Carried, Effects, Inst, Instruction, Module, Op, SpirvNames, Type};
use phiweb_testkit::{Features, programs};

/// Stands for `emit`, which SPIR-V lacks: any carried instruction with one operand would do.
const STAND_IN: &str = "OpEmitStreamVertex";

fn opcode(name: &str) -> u16 {
    SpirvNames::Opcode.number(name).unwrap() as u16
}

fn replace_emits(module: &mut Module, to: impl Fn(Type) -> (Op, Type), words: &[u32]) {
    for function in module.parts_mut().1 {
        let is_emit = |&inst: &Inst| {
            function.op(inst) == Op::Emit || function.carried_opcode(inst) == Some(opcode(STAND_IN))
        };
        let found: Vec<Inst> = function.all_insts().filter(is_emit).collect();
        for inst in found {
            let operands = [function.operands(inst)[0]];
            let (op, ty) = to(function.type_of(operands[0]));
            function.replace(inst, Instruction::new(op, ty, &operands).words(words));
        }
    }
}

#[test]
fn behaviour_is_the_same() {
    let strategy = programs(Features::all() - Features::DEBUG - Features::ESCAPES);
    let stand_in = Carried::new(opcode(STAND_IN), Effects::all(), vec![Arg::Operand]).to_words();
    let mut compared = 0;
    for seed in 0..150 {
        let program = strategy.generate(seed);
        let mut module = program.module().clone();
        replace_emits(&mut module, |_| (Op::Carried, Type::VOID), &stand_in);
        // As a kernel it would lose its signed types.
        let shader = Carried::new(opcode("OpCapability"), Effects::empty(), vec![Arg::Word(1)]);
        module.globals_mut().directives_mut().push(shader);
        let name = module.globals().name(program.entry()).unwrap().to_owned();

        let words = phiweb_spirv::write(&module).unwrap();
        // The interpreter does not run these.
        if ["OpUMulExtended", "OpCopyLogical"].iter().any(|name| !all(&words, name).is_empty()) {
            continue;
        }
        let mut again = phiweb_spirv::read_words(&words).unwrap().0;
        replace_emits(&mut again, |_| (Op::Emit, Type::VOID), &[]);
        phiweb_check::verify(&again).unwrap_or_else(|error| panic!("seed {seed}: {error}"));

        let entry = again.function_named(&name).unwrap().global();
        let before = phiweb_testkit::Program::new(program.module().clone(), program.entry(), seed);
        let after = phiweb_testkit::Program::new(again, entry, seed);
        for (before, after) in before.outcomes().iter().zip(after.outcomes()) {
            if before.fault().is_none() {
                let [old, new] = [before, after].map(results);
                let is_same = after.fault().is_none()
                    && old.len() == new.len()
                    && new.iter().zip(old).all(|(new, old)| new.refines(old));
                assert!(is_same, "seed {seed}: {before} became {after}\n{module}");
                compared += 1;
            }
        }
    }
    assert!(compared > 100, "only {compared} runs were compared");
}

/// What can be compared, now that the globals are numbered afresh.
fn results(outcome: &Outcome) -> Vec<&Data> {
    outcome.emitted().iter().chain(outcome.returned()).collect()
}

#[test]
fn output_is_valid() {
    let plain = Features::all() - Features::DEBUG - Features::EXITS - Features::GLOBALS;
    let structured = plain - Features::IRREDUCIBLE - Features::ESCAPES;
    let unstructured = plain - Features::STRUCTURED;
    for (features, seed) in (0..60).flat_map(|seed| [(structured, seed), (unstructured, seed)]) {
        let mut module = programs(features).generate(seed).module().clone();
        replace_emits(&mut module, |ty| (Op::Mov, ty), &[]);
        // A real entry point has no parameters.
        module.globals_mut().directives_mut().clear();
        let words = phiweb_spirv::write(&module).unwrap();
        validate(&phiweb_spirv::write(&read(&words)).unwrap());
    }
}
