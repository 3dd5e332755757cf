//! What the measuring programs share: loading modules, running passes and timing.

use std::hint::black_box;
use std::path::Path;
use std::{fs, thread};

use anyhow::{Context as _, Result};
use cpu_time::ThreadTime;
use phiweb_ir::{Function, Globals, Module};
use phiweb_passes::{Context, PassError};

/// A pass over one function.
pub type Pass = fn(&mut Function, &Globals, &mut Context) -> Result<bool, PassError>;

/// Reads a SPIR-V file.
pub fn load(path: impl AsRef<Path>) -> Result<Module> {
    let read = || anyhow::Ok(phiweb_spirv::read(&fs::read(&path)?)?.0);
    read().with_context(|| path.as_ref().display().to_string())
}

/// Runs passes on every function, on this thread.
pub fn run_passes(module: &mut Module, passes: &[Pass]) -> Result<()> {
    let (globals, functions) = module.parts_mut();
    let mut context = Context::new();
    for function in functions {
        for pass in passes {
            pass(function, globals, &mut context)?;
        }
    }
    Ok(())
}

/// The CPU seconds that `job` takes, without those of dropping its result.
pub fn seconds<T>(job: impl FnOnce() -> T) -> f64 {
    let start = ThreadTime::now();
    let _result = black_box(job());
    start.elapsed().as_secs_f64()
}

/// The CPU seconds that `job` takes on a stack of 256 KiB.
pub fn on_small_stack<T>(job: impl FnOnce() -> Result<T> + Send) -> Result<f64> {
    let timed = || {
        let mut outcome = None;
        let taken = seconds(|| outcome = Some(job()));
        outcome.transpose().map(|_| taken)
    };
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, timed)?;
        thread.join().ok().context("the job panicked")?
    })
}

/// Each contestant's figure in each of `count` turns. Those in one turn meet the same machine.
pub fn in_turns<const N: usize>(count: usize, turn: impl FnMut() -> [f64; N]) -> [Vec<f64>; N] {
    let turns: Vec<[f64; N]> = std::iter::repeat_with(turn).take(count).collect();
    std::array::from_fn(|contestant| turns.iter().map(|turn| turn[contestant]).collect())
}
