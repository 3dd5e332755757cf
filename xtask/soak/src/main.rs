//! Runs generated programs through every pass, with every plan checked and every step verified.

mod mutate;
mod raise;
mod round_trip;
mod shader;
mod styles;
mod tally;
mod trial;

use clap::Parser;
use phiweb::{Pass, UnknownPass};
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};
use tally::Tally;

/// How often progress is shown. A program that lasts from one time to the next is named as stuck.
const HEARTBEAT: Duration = Duration::from_secs(30);
const IDLE: u64 = u64::MAX;

/// Runs generated programs through every pass, and shrinks those that go wrong.
#[derive(Parser)]
#[command(bin_name = "cargo xtask soak")]
struct Options {
    /// How many programs
    #[arg(long, default_value_t = 1_000_000)]
    programs: u64,
    /// The first program's seed; the others follow it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Threads [default: one for each core]
    #[arg(long)]
    jobs: Option<usize>,
    /// Leave out these passes
    #[arg(long, value_delimiter = ',', value_parser = pass_named)]
    skip: Vec<&'static Pass>,
    /// Stop after this many failures
    #[arg(long, default_value_t = 5)]
    failures: u64,
}

fn pass_named(name: &str) -> Result<&'static Pass, UnknownPass> {
    Pass::named(name)
}

struct Soak {
    options: Options,
    passes: Vec<&'static Pass>,
    started: AtomicU64,
    tally: Mutex<Tally>,
}

impl Soak {
    fn tally(&self) -> std::sync::MutexGuard<'_, Tally> {
        self.tally.lock().expect("counting does not panic")
    }

    /// Keeps the seed that it is working on in `current`.
    fn work(&self, current: &AtomicU64) {
        while self.tally().failures < self.options.failures {
            let number = self.started.fetch_add(1, Ordering::Relaxed);
            if number >= self.options.programs {
                break;
            }
            let seed = self.options.seed.wrapping_add(number);
            current.store(seed, Ordering::Relaxed);
            match trial::run(seed, &self.passes) {
                Ok(evidence) => self.tally().add(&evidence),
                Err(failure) => {
                    self.tally().failures += 1;
                    println!("FAILED with --seed {seed}: {failure}");
                }
            }
        }
        current.store(IDLE, Ordering::Relaxed);
    }

    fn show_progress(&self, seeds: &[AtomicU64], earlier: &mut [u64]) {
        eprintln!("{} of {} programs", self.tally().programs, self.options.programs);
        for (seed, earlier) in seeds.iter().zip(earlier) {
            let seed = seed.load(Ordering::Relaxed);
            if std::mem::replace(earlier, seed) == seed && seed != IDLE {
                eprintln!("stuck on --seed {seed}");
            }
        }
    }
}

fn main() -> ExitCode {
    let options = Options::parse();
    let is_skipped = |pass: &Pass| options.skip.iter().any(|skipped| skipped.name() == pass.name());
    let passes = Pass::all().iter().filter(|pass| !is_skipped(pass)).collect();
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let seeds: Vec<_> =
        (0..options.jobs.unwrap_or(cores).max(1)).map(|_| AtomicU64::new(IDLE)).collect();
    let soak = &Soak { options, passes, started: AtomicU64::new(0), tally: Mutex::default() };

    trial::keep_panics_quiet();
    let start = Instant::now();
    thread::scope(|scope| {
        // Nothing is sent: the channel closes when the last worker ends.
        let (alive, ended) = mpsc::channel::<()>();
        for (current, alive) in seeds.iter().zip(std::iter::repeat_n(alive, seeds.len())) {
            scope.spawn(move || {
                soak.work(current);
                drop(alive);
            });
        }
        let mut earlier = vec![IDLE; seeds.len()];
        while ended.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
            soak.show_progress(&seeds, &mut earlier);
        }
    });
    let tally = soak.tally();
    println!("{tally}in {:.0} s on {} threads", start.elapsed().as_secs_f64(), seeds.len());
    if tally.failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
