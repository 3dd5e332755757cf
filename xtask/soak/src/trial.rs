//! What one seed stands for: a program, and the orders of passes that it goes through.

use crate::mutate::mutate;
use crate::raise::raise_intrinsics;
use crate::round_trip;
use crate::shader::as_shader;
use crate::styles;
use crate::tally::Evidence;
use fastrand::Rng;
use phiweb::ir::Module;
use phiweb::{Options, Pass, Pipeline};
use phiweb_testkit::{Features, Program, Programs, programs};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local! {
    static LAST_PANIC: Cell<String> = const { Cell::new(String::new()) };
}

/// A panic in a pass is a failure like any other, and shrinking repeats it many times.
pub fn keep_panics_quiet() {
    panic::set_hook(Box::new(|panic| LAST_PANIC.set(panic.to_string())));
}

fn catching<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(LAST_PANIC.take()))
}

/// What is done to a program.
#[derive(Clone)]
enum Order {
    Passes(Vec<&'static Pass>),
    Optimize,
    /// `-O` with every option that keeps results exact.
    Release,
    /// The passes, then to SPIR-V and back.
    RoundTrip(Vec<&'static Pass>),
}

/// Sends a program through one of `passes`, a few, a few and SPIR-V, or `-O`; and every fourth also
/// through all of them in a random order, which costs as much as the rest. A failure comes back shrunk.
pub fn run(seed: u64, passes: &[&'static Pass]) -> Result<Evidence, String> {
    catching(|| {
        let random = &mut Rng::with_seed(seed);
        // What `fast-math` gives may differ, so it goes first, and its result counts as the original.
        let (inexact, passes): (Vec<_>, Vec<_>) =
            passes.iter().copied().partition(|pass| pass.name() == "fast-math");
        let mut evidence = Evidence::default();
        let mut every = passes.clone();
        random.shuffle(&mut every);
        let length = if random.bool() { 1 } else { random.usize(2..8) };
        let mut few: Vec<_> = (0..length).filter_map(|_| random.choice(&passes).copied()).collect();
        let repair = passes.iter().find(|pass| pass.name() == "repair-ssa");
        let (program, short_order) = match (random.usize(..10), repair) {
            (0, Some(repair)) => {
                every.insert(0, repair);
                few.insert(0, repair);
                let programs = choose_programs(random, Features::all()).broken_dominance();
                (programs.generate(random.u64(..)), Order::Passes(few))
            }
            (1, _) => {
                let features = round_trip::features();
                (choose_programs(random, features).generate(random.u64(..)), Order::RoundTrip(few))
            }
            _ => {
                let mut program = choose_programs(random, Features::all()).generate(random.u64(..));
                if random.usize(..4) == 0 {
                    program = mutate(program, random);
                }
                if random.usize(..4) == 0 {
                    program = program.with_module(as_shader(program.module().clone(), random));
                }
                if random.usize(..4) == 0 {
                    program = verified_after(&program, inexact, &mut evidence)?;
                }
                match random.usize(..9) {
                    0 | 1 => (program, Order::Optimize),
                    2 => (program, Order::Release),
                    _ => (program, Order::Passes(few)),
                }
            }
        };

        styles::judge(program.module())?;
        let outcomes = program.outcomes();
        evidence.runs = outcomes.len() as u64;
        evidence.whole_runs = outcomes.iter().filter(|run| run.fault().is_none()).count() as u64;
        let long_order = seed.is_multiple_of(4).then_some(Order::Passes(every));
        for order in [short_order].into_iter().chain(long_order) {
            match order.judge(&program) {
                Ok(passes) => evidence.passes.extend(passes),
                Err(_) => return Err(order.explain(program)),
            }
        }
        Ok(evidence)
    })
}

/// The program after `passes`, which need only leave it valid.
fn verified_after(
    program: &Program,
    passes: Vec<&'static Pass>,
    evidence: &mut Evidence,
) -> Result<Program, String> {
    let mut module = program.module().clone();
    let report = Pipeline::new().then(passes).verify(true).run(&mut module);
    let report = report.map_err(|error| format!("{error}\n{program}"))?;
    evidence.passes.extend(report.passes.iter().map(|pass| (pass.name, pass.progress)));
    Ok(program.with_module(module))
}

fn choose_programs(random: &mut Rng, allowed: Features) -> Programs {
    let features = allowed
        & match random.usize(..10) {
            0 => Features::SSA_PROGRAMS,
            1 => Features::REGISTER_PROGRAMS | Features::PHIS | Features::PHIS_OVER_REGISTERS,
            2 => Features::MEMORY_PROGRAMS | Features::GLOBALS,
            3 => Features::all() - Features::IRREDUCIBLE - Features::REGISTERS,
            _ => Features::all(),
        };
    // Small programs show the most for their time.
    match random.usize(..50) {
        0 => programs(features).blocks(40).statements(3),
        1 | 2 => programs(features).blocks(3).statements(25),
        3..10 => programs(features).blocks(12).statements(1),
        10..20 => programs(features),
        _ => programs(features).blocks(6).statements(3),
    }
}

impl Order {
    /// Each pass that ran, and whether it changed anything.
    fn judge(&self, program: &Program) -> Result<Vec<(&'static str, bool)>, String> {
        let pipeline = match self {
            Self::Passes(passes) | Self::RoundTrip(passes) => {
                Pipeline::new().then(passes.iter().copied())
            }
            Self::Optimize => Pipeline::optimize(),
            Self::Release => Options::like_spirv_opt()
                .fast_math(false)
                .freeze_spec_constants(true)
                .strip_debug(true)
                .strip_nonsemantic(true)
                .remove_unused_capabilities(true)
                .pipeline(),
        };
        let mut progress = Vec::new();
        let transform = |module: &mut Module| {
            let report = pipeline.verify(true).run(module).map_err(|error| error.to_string())?;
            progress.extend(report.passes.iter().map(|pass| (pass.name, pass.progress)));
            raise_intrinsics(module);
            Ok(progress.iter().any(|&(_, changed)| changed))
        };
        let verdict = program.transformed(|module| catching(|| transform(module)));
        let (after, _) = verdict.map_err(|failure| failure.to_string())?;
        if let Self::RoundTrip(_) = self {
            catching(|| round_trip::judge(after, program.entry()))?;
            progress.push(("(SPIR-V and back)", true));
        }
        Ok(progress)
    }

    fn passes_mut(&mut self) -> Option<&mut Vec<&'static Pass>> {
        match self {
            Self::Passes(passes) | Self::RoundTrip(passes) => Some(passes),
            Self::Optimize | Self::Release => None,
        }
    }

    /// Shrinks the order and the program in turn, and says what is left.
    fn explain(mut self, mut program: Program) -> String {
        // Without its repair, a program with broken dominance would fail for that alone.
        let kept = usize::from(phiweb::check::verify(program.module()).is_err());
        for _ in 0..2 {
            for place in (kept..self.passes_mut().map_or(0, |passes| passes.len())).rev() {
                let mut shorter = self.clone();
                shorter.passes_mut().map(|passes| passes.remove(place));
                if shorter.judge(&program).is_err() {
                    self = shorter;
                }
            }
            program = program.shrink(|smaller| self.judge(smaller).is_err());
        }
        let whole = if let Self::Release = self { "-O with options" } else { "-O" };
        let name = self.passes_mut().map_or(whole.into(), |passes| {
            passes.iter().map(|pass| pass.name()).collect::<Vec<_>>().join(",")
        });
        let failure = self.judge(&program).err();
        format!("{name}: {}", failure.as_deref().unwrap_or("it failed only once"))
    }
}
