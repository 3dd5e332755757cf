//! What one seed stands for: a program, and the orders of passes that it goes through.

use crate::mutate::mutate;
use crate::raise::raise_intrinsics;
use crate::round_trip;
use crate::tally::Evidence;
use fastrand::Rng;
use phiweb::ir::Module;
use phiweb::{Pass, Pipeline};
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
    /// The passes, then to SPIR-V and back.
    RoundTrip(Vec<&'static Pass>),
}

/// Sends a program through one of `passes`, a few, a few and SPIR-V, or `-O`; and every fourth also
/// through all of them in a random order, which costs as much as the rest. A failure comes back shrunk.
pub fn run(seed: u64, passes: &[&'static Pass]) -> Result<Evidence, String> {
    catching(|| {
        let random = &mut Rng::with_seed(seed);
        let mut every = passes.to_vec();
        random.shuffle(&mut every);
        let length = if random.bool() { 1 } else { random.usize(2..8) };
        let mut few: Vec<_> = (0..length).filter_map(|_| random.choice(passes).copied()).collect();
        let repair = passes.iter().find(|pass| pass.name() == "repair-ssa");
        let (program, short_order) = match (random.usize(..10), repair) {
            (0, Some(repair)) => {
                every.insert(0, repair);
                few.insert(0, repair);
                let programs = choose_programs(random, Features::all()).broken_dominance();
                (programs.generate(random.u64(..)), Order::Passes(few))
            }
            (1, _) => {
                let features = round_trip::features(random);
                (choose_programs(random, features).generate(random.u64(..)), Order::RoundTrip(few))
            }
            _ => {
                let mut program = choose_programs(random, Features::all()).generate(random.u64(..));
                if random.usize(..4) == 0 {
                    program = mutate(program, random);
                }
                (program, if random.usize(..3) == 0 { Order::Optimize } else { Order::Passes(few) })
            }
        };

        let outcomes = program.outcomes();
        let mut evidence = Evidence { runs: outcomes.len() as u64, ..Evidence::default() };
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
            progress.push((
                "(SPIR-V and back)",
                catching(|| round_trip::judge(after, program.entry()))?,
            ));
        }
        Ok(progress)
    }

    fn passes_mut(&mut self) -> Option<&mut Vec<&'static Pass>> {
        match self {
            Self::Passes(passes) | Self::RoundTrip(passes) => Some(passes),
            Self::Optimize => None,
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
        let name = self.passes_mut().map_or("-O".into(), |passes| {
            passes.iter().map(|pass| pass.name()).collect::<Vec<_>>().join(",")
        });
        let failure = self.judge(&program).err();
        format!("{name}: {}", failure.as_deref().unwrap_or("it failed only once"))
    }
}
