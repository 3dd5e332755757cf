//! Running other programs.

use std::env;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use wait_timeout::ChildExt;

use crate::files;

pub trait Run {
    /// Runs with its output shown. Fails unless the program succeeds.
    fn run(&mut self) -> Result<()>;

    /// Runs quietly and returns standard output. A failure carries all that the program printed.
    fn read(&mut self) -> Result<String> {
        self.read_within(Duration::from_secs(3600))
    }

    /// Like [`Run::read`], but a program that takes longer than `limit` is stopped and fails.
    fn read_within(&mut self, limit: Duration) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| cannot_start(self))?;
        ensure!(status.success(), "{self:?} ended with {status}");
        Ok(())
    }

    fn read_within(&mut self, limit: Duration) -> Result<String> {
        // Files, unlike pipes, cannot fill up while we wait.
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        self.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let mut child = self.spawn().with_context(|| cannot_start(self))?;
        let Some(status) = child.wait_timeout(limit)? else {
            child.kill()?;
            child.wait()?;
            bail!("no answer after {} s\nfrom {self:?}", limit.as_secs());
        };
        let printed = contents(stdout)?;
        if !status.success() {
            let message = contents(stderr)? + &printed;
            bail!("{}\n{status} from {self:?}", message.trim());
        }
        Ok(printed)
    }
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start {}", command.get_program().display())
}

fn contents(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The cargo that runs this task, at the top of the workspace.
pub fn cargo() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(files::root());
    command
}

/// Builds the `phiweb` binary with an optimising profile, and returns its path.
pub fn build_phiweb(profile: &str) -> Result<PathBuf> {
    cargo().args(["build", "--package", "phiweb", "--profile", profile]).run()?;
    Ok(binary(profile, "phiweb"))
}

/// Where cargo puts a binary of the workspace.
pub fn binary(profile: &str, name: &str) -> PathBuf {
    let folder = if profile == "dev" { "debug" } else { profile };
    files::target().join(folder).join(format!("{name}{}", env::consts::EXE_SUFFIX))
}
