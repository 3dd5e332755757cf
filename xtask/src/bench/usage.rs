//! The CPU time and peak memory of a whole process.
//!
//! A child's peak memory starts at its parent's, so a fresh, small xtask process is put in between.

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Result, bail, ensure};
use wait4::Wait4;

use crate::process::Run;

/// A measured process is stopped after this long.
pub const TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// User and system time, in seconds.
    pub cpu: f64,
    /// Peak resident memory, in bytes.
    pub memory: f64,
}

impl Usage {
    pub fn of(command: &Command) -> Result<Self> {
        let mut between = Command::new(env::current_exe()?);
        between.args(["usage", "--"]).arg(command.get_program()).args(command.get_args());
        between.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let (cpu, memory) = serde_json::from_str(&between.read()?)?;
        Ok(Self { cpu, memory })
    }
}

/// The process in between.
pub fn run(program: &OsString, arguments: &[OsString]) -> Result<()> {
    let start = Instant::now();
    let mut child = Command::new(program).args(arguments).stdout(Stdio::null()).spawn()?;
    let ended = loop {
        if let Some(ended) = child.try_wait4()? {
            break ended;
        }
        if start.elapsed() > TIME_LIMIT {
            child.kill()?;
            child.wait()?;
            bail!("stopped after {} s", TIME_LIMIT.as_secs());
        }
        thread::sleep(Duration::from_millis(2).max(start.elapsed() / 8));
    };
    ensure!(ended.status.success(), "{}", ended.status);
    let usage = ended.rusage;
    println!("[{}, {}]", (usage.utime + usage.stime).as_secs_f64(), usage.maxrss);
    Ok(())
}
