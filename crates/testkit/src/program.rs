//! A module with the inputs to run it on.

use crate::random::Random;
use phiweb_check::{Data, Interpreter, Outcome, Verifier};
use phiweb_ir::{Global, GlobalDef, Globals, Module, Printer, StorageClass, Type, TypeDef};
use std::fmt;
use std::sync::OnceLock;

const RUNS: usize = 3;
/// Far more than a generated program needs.
const FUEL: u64 = 20_000;
/// Input arrays longer than this repeat one element. Runtime arrays have this length.
const LONGEST_VARIED: u64 = 64;
/// Past this many scalars and vectors, the rest of an input is undefined.
const LARGEST_INPUT: usize = 4096;

/// A module, one of its functions, and a few sets of inputs. It prints as text.
#[derive(Clone)]
pub struct Program {
    module: Module,
    entry: Global,
    runs: Vec<Run>,
    broken_dominance: bool,
    outcomes: OnceLock<Vec<Outcome>>,
}

#[derive(Clone)]
pub(crate) struct Run {
    arguments: Vec<Data>,
    variables: Vec<(Global, Data)>,
}

impl Program {
    /// A verified module of your own, to be run from the function `entry`. Its arguments, and its
    /// input, uniform and buffer variables, are filled at random from `seed`.
    ///
    /// # Panics
    /// If `entry` has no body.
    pub fn new(module: Module, entry: Global, seed: u64) -> Self {
        let (globals, random) = (module.globals(), &mut Random(seed));
        let function = module.function(entry).expect("the entry function has no body");
        let mut fill = |ty: Type| random_data(globals, ty, random, &mut { LARGEST_INPUT });
        let runs = (0..RUNS).map(|_| Run {
            arguments: function.parameters().iter().map(|&at| fill(function.type_of(at))).collect(),
            variables: inputs(globals).map(|(global, ty)| (global, fill(ty))).collect(),
        });
        let runs = runs.collect();
        Self { module, entry, runs, broken_dominance: false, outcomes: OnceLock::new() }
    }

    /// The code.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The function that is run.
    pub fn entry(&self) -> Global {
        self.entry
    }

    /// The same inputs for other code, such as this code after a pass.
    #[must_use]
    pub fn with_module(&self, module: Module) -> Self {
        let (runs, outcomes) = (self.runs.clone(), OnceLock::new());
        Self { module, runs, outcomes, ..*self }
    }

    /// What the program does on each set of inputs. Float results that a pass may change are undefined.
    pub fn outcomes(&self) -> &[Outcome] {
        self.outcomes.get_or_init(|| {
            let interpreter = Interpreter::new(&self.module).fuel(FUEL).portable_floats(true);
            let run = |run| self.run(run, &self.module, interpreter.clone());
            self.runs.iter().filter_map(run).collect()
        })
    }

    /// One run of `module`, unless it has lost the entry function.
    pub(crate) fn run<'m>(
        &self,
        run: &Run,
        module: &'m Module,
        mut interpreter: Interpreter<'m>,
    ) -> Option<Outcome> {
        for (variable, data) in run.variables_in(module) {
            interpreter = interpreter.input(*variable, data.clone());
        }
        Some(interpreter.run(module.function(self.entry)?, &run.arguments))
    }

    pub(crate) fn runs(&self) -> &[Run] {
        &self.runs
    }

    pub(crate) fn with_only_run(&self, run: usize) -> Self {
        Self { runs: vec![self.runs[run].clone()], ..self.with_module(self.module.clone()) }
    }

    /// The verifier that this program passes.
    pub(crate) fn verifier(&self) -> Verifier {
        Verifier::new().allow_broken_dominance(self.broken_dominance)
    }

    pub(crate) fn with_broken_dominance(self, broken_dominance: bool) -> Self {
        Self { broken_dominance, ..self }
    }
}

impl Run {
    fn variables_in(&self, module: &Module) -> impl Iterator<Item = &(Global, Data)> {
        self.variables.iter().filter(|&&(variable, _)| module.globals().get(variable).is_some())
    }

    /// The arguments, then the variables.
    pub(crate) fn describe(&self, module: &Module) -> String {
        let printer = Printer::new(module.globals());
        let arguments = self.arguments.iter().map(Data::to_string);
        let variables = self
            .variables_in(module)
            .map(|(variable, data)| format!("{}={data}", printer.global(*variable)));
        arguments.chain(variables).collect::<Vec<_>>().join(" ")
    }
}

/// The variables that the world outside fills, with the types that they hold.
fn inputs(globals: &Globals) -> impl Iterator<Item = (Global, Type)> {
    globals.iter().filter_map(|(global, def)| {
        let GlobalDef::Variable(ty, None) = *def else { return None };
        let (class, pointee) = globals.pointer(ty)?;
        let own = [StorageClass::PRIVATE, StorageClass::OUTPUT, StorageClass::WORKGROUP];
        (!own.contains(&class)).then_some((global, pointee))
    })
}

fn random_data(globals: &Globals, ty: Type, random: &mut Random, room: &mut usize) -> Data {
    let Some(left) = room.checked_sub(1) else { return Data::undefined() };
    *room = left;
    if ty.is_numeric() {
        return random.constant(ty).into();
    }
    let count = match globals.type_def(ty) {
        Some(TypeDef::RuntimeArray(_)) => Some(LONGEST_VARIED),
        _ => globals.part_count(ty),
    };
    let mut part = |position| match globals.part_type(ty, position) {
        Some(part) => random_data(globals, part, random, room),
        None => Data::undefined(),
    };
    match (count, globals.type_def(ty)) {
        (None, _) => Data::undefined(),
        (Some(count), Some(TypeDef::Array(..) | TypeDef::Matrix(..))) if count > LONGEST_VARIED => {
            Data::repeated(part(0), count)
        }
        (Some(count), _) => Data::composite((0..count).map(part)),
    }
}

impl fmt::Display for Program {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for run in &self.runs {
            writeln!(out, "// run {}", run.describe(&self.module))?;
        }
        self.module.fmt(out)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "\n{self}")
    }
}
