//! The program generator: declarations first, then for each function a graph, then its code.

mod arithmetic;
mod body;
mod control;
mod declarations;
mod memory;
mod operands;
mod shape;
mod structured;

use crate::random::Random;
use crate::{Features, Program, Programs};
use phiweb_ir::numbers::{execution_model, op};
use phiweb_ir::{Arg, Carried, Effects, Global, GlobalDef, Globals, Module, Signature, Type};

/// What all the functions of one program share.
struct Generator<'a> {
    options: &'a Programs,
    features: Features,
    random: Random,
    globals: &'a mut Globals,
    /// The lane types in use, each as often as it should be drawn.
    scalars: Vec<Type>,
    aggregates: Vec<Type>,
    variables: Vec<Global>,
    /// The functions finished so far, which alone may be called.
    callees: Vec<(Global, Signature)>,
}

pub(crate) fn program(options: &Programs, seed: u64) -> Program {
    let mut random = Random(seed);
    let features = choose_features(options.features, &mut random);
    let mut module = Module::new();
    let (globals, functions) = module.parts_mut();
    let (scalars, aggregates, variables, callees) = Default::default();
    let mut generator =
        Generator { options, features, random, globals, scalars, aggregates, variables, callees };
    generator.declare_types();
    generator.declare_variables();
    let helpers = if generator.has(Features::CALLS) { generator.random.between(1, 3) } else { 0 };
    for helper in 0..helpers {
        let signature = generator.helper_signature();
        let global = generator.declare_function(&format!("g{helper}"), &signature);
        functions.push(generator.function(global, &signature, options.blocks.div_ceil(2)));
        generator.callees.push((global, signature));
    }
    let signature = generator.entry_signature();
    let entry = generator.declare_function("f", &signature);
    functions.push(generator.function(entry, &signature, options.blocks));
    if generator.sometimes(Features::GLOBALS, 70) {
        let args =
            vec![Arg::Word(execution_model::FRAGMENT), Arg::Global(entry), Arg::Text("f".into())];
        generator.globals.directives_mut().push(Carried::new(
            op::ENTRY_POINT,
            Effects::empty(),
            args,
        ));
    }
    let input_seed = generator.random.bits();
    Program::new(module, entry, input_seed).with_broken_dominance(options.broken_dominance)
}

/// The features of one program. The more are allowed, the more are left out.
fn choose_features(allowed: Features, random: &mut Random) -> Features {
    let chance = 100 - 3 * allowed.bits().count_ones() as usize / 2;
    let mut keeps = |feature: &Features| match *feature {
        Features::UNDEFINED | Features::EXITS => random.percent(35),
        Features::STRUCTURED => !allowed.contains(Features::IRREDUCIBLE) || random.percent(50),
        Features::LOOPS => random.percent(90),
        _ => random.percent(chance),
    };
    let mut chosen: Features = allowed.iter().filter(&mut keeps).collect();
    // Something allowed must carry data round loops.
    let carriers = Features::PHIS | Features::REGISTERS | Features::MEMORY;
    if !chosen.intersects(carriers) {
        chosen |= allowed & carriers;
    }
    chosen
}

impl Generator<'_> {
    fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    /// True with this chance in a hundred, if the program has `features`.
    fn sometimes(&mut self, features: Features, chance: usize) -> bool {
        self.has(features) && self.random.percent(chance)
    }

    fn declare_function(&mut self, name: &str, signature: &Signature) -> Global {
        let global = self.globals.add(GlobalDef::Function(signature.clone()));
        self.globals.set_name(global, name);
        global
    }
}
