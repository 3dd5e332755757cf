//! What the fuzzers and the mutation test do with any bytes. A panic is a finding.

use phiweb::check::{Data, Interpreter, Outcome, Verifier, VerifyError};
use phiweb::ir::{Constant, Function, Globals, Module, Op, parse};
use phiweb::passes::Settings;
use phiweb::{Error, Options, Pass, Pipeline};
use std::hash::{DefaultHasher, Hash, Hasher};

/// What these leave only a back end can write or run.
const MAKE_INTRINSICS: [&str; 3] = ["lower-io", "lower-system-values", "lower-atomics"];

/// These refuse a module that does not suit their values, or that cannot be made legal.
const MAY_REFUSE: [&str; 5] = [
    "set-spec-constants",
    "freeze-spec-constants",
    "fold-spec-constants",
    "legalize-hlsl",
    "flatten-resource-arrays",
];

/// Returns whether the bytes were a valid module.
pub fn text(bytes: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(bytes) else { return false };
    parse(text)
        .map_err(|error| error.to_string())
        .is_ok_and(|module| exercise(&module, bytes, false))
}

/// Returns whether the bytes were a valid module.
pub fn spirv(bytes: &[u8]) -> bool {
    let read = phiweb::spirv::read(bytes);
    if let Ok(words) = phiweb::spirv::words_of(bytes) {
        let whole = read.as_ref().ok().filter(|(module, _)| phiweb::check::verify(module).is_ok());
        let whole = whole.and_then(|(module, warnings)| {
            Some((phiweb::spirv::write(module).ok()?, warnings.clone()))
        });
        let in_batches = phiweb::spirv::rewrite(&words, 0, &mut Unchanged(Verifier::new())).ok();
        assert!(in_batches == whole, "batches of one function give another result");
    }
    read.is_ok_and(|(module, _)| exercise(&module, bytes, true))
}

struct Unchanged(Verifier);

impl phiweb::spirv::Editor for Unchanged {
    type Error = VerifyError;

    fn first(&mut self, module: &mut Module) -> Result<(), VerifyError> {
        self.0.module(module)
    }

    fn more(&mut self, bodies: &mut [Function], globals: &Globals) -> Result<(), VerifyError> {
        bodies.iter().try_for_each(|body| self.0.function(body, globals))
    }
}

/// Runs `-O`, `-O` with every option, and three passes that the bytes choose.
fn exercise(module: &Module, bytes: &[u8], is_spirv: bool) -> bool {
    let mut repaired = module.clone();
    let is_valid = phiweb::check::verify(module).is_ok();
    if !is_valid && !repair(&mut repaired) {
        return false;
    }
    // This verifier takes no short cut for uses, so it is the oracle of the one that does.
    let by_the_rules = Verifier::new().allow_broken_dominance(true).module(module);
    by_the_rules.unwrap_or_else(|error| panic!("only a short cut accepts this: {error}\n{module}"));
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    let choices = hasher.finish().to_le_bytes().map(usize::from);
    let chosen = choices[..3].iter().map(|choice| &Pass::all()[choice % Pass::all().len()]);
    print_and_parse(&repaired);
    let original = write(&repaired, is_spirv);
    assert!(original.is_ok() || !is_spirv, "{original:?}\n{repaired}");
    let release = Options::like_spirv_opt()
        .settings(Settings::new().specialize(choices[3] as u32 % 4, choices[4] % 2))
        .freeze_spec_constants(true)
        .strip_debug(true)
        .strip_nonsemantic(true)
        .remove_unused_capabilities(true);
    for pipeline in [Pipeline::optimize(), release.pipeline(), Pipeline::new().then(chosen)] {
        let names: Vec<_> = pipeline.passes().map(Pass::name).collect();
        let mut result = repaired.clone();
        match pipeline.clone().verify(true).run(&mut result) {
            Ok(_) => print_and_parse(&result),
            Err(error @ Error::Pass(pass, _)) if MAY_REFUSE.contains(&pass) => {
                // A refusal does not depend on the checkers, as a rejected plan would.
                let unchecked = pipeline.verify(false).run(&mut repaired.clone()).err();
                assert_eq!(unchecked.map(|it| it.to_string()), Some(error.to_string()));
                continue;
            }
            Err(error) => panic!("{names:?}: {error}\n{repaired}"),
        }
        let written = write(&result, is_spirv);
        if names.iter().any(|name| MAKE_INTRINSICS.contains(name)) {
            continue;
        }
        assert!(
            written.is_ok() || original.is_err(),
            "{names:?}: {written:?}\n{repaired}\n{result}"
        );
        if !names.contains(&"fast-math") {
            compare(&repaired, &result, &names);
        }
    }
    is_valid
}

/// Returns false if more than dominance is wrong, or if it cannot be repaired.
fn repair(module: &mut Module) -> bool {
    match "repair-ssa".parse::<Pipeline>().unwrap().verify(true).run(module) {
        Ok(_) => true,
        Err(Error::Invalid(_)) => false,
        Err(Error::Pass(_, error)) if error.to_string().ends_with("allows no phi") => false,
        Err(error) => panic!("{error}\n{module}"),
    }
}

/// Text can say what SPIR-V cannot, and can carry any words. What was SPIR-V must read back too.
fn write(module: &Module, was_spirv: bool) -> Result<(), Box<dyn std::error::Error>> {
    let words = phiweb::spirv::write(module)?;
    if was_spirv {
        phiweb::check::verify(&phiweb::spirv::read_words(&words)?.0)?;
    }
    Ok(())
}

fn print_and_parse(module: &Module) {
    let text = module.to_string();
    let parsed =
        parse(&text).unwrap_or_else(|error| panic!("the text does not parse: {error}\n{text}"));
    phiweb::check::verify(&parsed)
        .unwrap_or_else(|error| panic!("the text is invalid: {error}\n{text}"));
    assert!(parsed.to_string() == text, "the text prints differently\n{text}\n{parsed}");
}

fn compare(before: &Module, after: &Module, passes: &[&str]) {
    for new in after.functions().iter().take(3) {
        let old = before.function(new.global()).expect("no pass adds a function");
        for bits in [0, 3, u64::MAX] {
            let expected = interpret(before, old, bits, 2_000);
            let Some(expected) = expected.filter(|run| run.fault().is_none()) else { continue };
            let found =
                interpret(after, new, bits, 1_000_000).expect("the parameters are the same");
            assert!(
                found.refines(&expected) || stops_at_pure_instruction(after, &found),
                "{passes:?} on {bits}: {expected:?}\nbecame {found:?}\n{before}\n{after}"
            );
        }
    }
}

/// A pass may speculate a pure SPIR-V instruction, which the interpreter then cannot run.
fn stops_at_pure_instruction(module: &Module, outcome: &Outcome) -> bool {
    let Some(fault) = outcome.fault() else { return false };
    let place = module.function(fault.function()).zip(fault.inst());
    place.is_some_and(|(function, inst)| {
        function.op(inst) == Op::Carried && function.effects(inst).is_empty()
    })
}

/// Calls `function` with `bits` in every lane. Gives nothing unless its parameters are numeric.
fn interpret(module: &Module, function: &Function, bits: u64, fuel: u64) -> Option<Outcome> {
    let types = function.parameters().iter().map(|&value| function.type_of(value));
    let arguments = types.map(|ty| ty.is_numeric().then(|| Constant::splat(ty, bits).into()));
    let arguments: Vec<Data> = arguments.collect::<Option<_>>()?;
    Some(Interpreter::new(module).fuel(fuel).portable_floats(true).run(function, &arguments))
}
