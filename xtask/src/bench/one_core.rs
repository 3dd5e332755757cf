//! Keeping the contestants of a race on one core.
//!
//! Left to the scheduler, a process that lasts milliseconds can take a third longer when it follows
//! a large one, so the order of the turns would decide the ratio.

use anyhow::Result;

/// Runs `work`, and every process that it starts, on the current core.
#[cfg(target_os = "linux")]
pub fn on_one_core<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

    let (allowed, mut one) = (sched_getaffinity(None)?, CpuSet::new());
    one.set(sched_getcpu());
    sched_setaffinity(None, &one)?;
    let outcome = work();
    sched_setaffinity(None, &allowed)?;
    outcome
}

#[cfg(not(target_os = "linux"))]
pub fn on_one_core<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    work()
}
