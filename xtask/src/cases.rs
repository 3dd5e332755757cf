//! `cargo xtask cases`: runs the commands that each file under xtask/cases states in its comments.
//!
//! A command is the rest of a line that starts with `// $ ` or `; $ `. Bash runs a case's commands
//! in order, in an empty folder that holds a copy of it, and each must succeed.

use std::env;
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::process::{Run, build_phiweb};
use crate::{files, tools};

const TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Options {
    /// Run only cases whose FOLDER/NAME contains this, such as `next-tool/`
    #[arg(long, default_value = "", hide_default_value = true)]
    only: String,
    /// Test this binary and those beside it, and build none
    #[arg(long)]
    binary: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let root = files::root().join("xtask/cases");
    let mut cases = Vec::new();
    for path in files::matching(&root, "*/*")? {
        let name = path.strip_prefix(&root)?.to_string_lossy().into_owned();
        cases.extend(name.contains(&options.only).then_some((name, path)));
    }
    ensure!(!cases.is_empty(), "no case's name contains {:?}", options.only);

    let work = files::target().join("cases");
    files::fresh_folder(&work)?;
    let phiweb = options.binary.clone().map_or_else(|| build_phiweb("quick"), Ok)?;
    ensure!(phiweb.is_file(), "there is no {}", phiweb.display());
    let search_path = search_path(&phiweb, &work)?;
    let outcomes: Vec<Result<()>> = cases
        .par_iter()
        .map(|(name, path)| run_case(path, &work.join(name), &search_path))
        .collect();

    let mut failed = 0;
    for ((name, _), outcome) in cases.iter().zip(outcomes) {
        let Err(error) = outcome else { continue };
        failed += 1;
        println!("FAIL {name}: {error}");
        let printed = error.root_cause().to_string();
        printed.lines().take(4).for_each(|line| println!("       {line:.200}"));
    }
    println!("cases: {} passed, {failed} failed", cases.len() - failed);
    ensure!(failed == 0, "each case's files are under {}", work.display());
    Ok(())
}

/// A PATH with every tool that a case may name. A missing one would make `! tool` succeed.
fn search_path(phiweb: &Path, work: &Path) -> Result<OsString> {
    let programs = [
        path::absolute(phiweb)?,
        tools::build_naga()?,
        tools::build_run_compute(work)?,
        tools::GLSLANG.find()?,
        tools::SPIRV_AS.find()?,
        tools::SPIRV_DIS.find()?,
        tools::SPIRV_VAL.find()?,
        tools::SPIRV_CROSS.find()?,
    ];
    let folders = programs.iter().filter_map(|program| program.parent()).map(Path::to_owned);
    let inherited = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths(folders.chain(env::split_paths(&inherited)))?)
}

fn commands(case: &str) -> Vec<&str> {
    case.lines()
        .filter_map(|line| line.strip_prefix("// $ ").or(line.strip_prefix("; $ ")))
        .collect()
}

fn run_case(case: &Path, folder: &Path, search_path: &OsString) -> Result<()> {
    let text = files::read_text(case)?;
    let commands = commands(&text);
    ensure!(!commands.is_empty(), "it states no command");
    files::write(&folder.join(case.file_name().context("a case is a file")?), &text)?;
    for command in commands {
        let mut bash = Command::new("bash");
        bash.args(["-c", command]).current_dir(folder).env("PATH", search_path);
        bash.envs(tools::driver_environment());
        bash.read_within(TIME_LIMIT).with_context(|| command.to_owned())?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_fails_at_its_first_failing_command_or_if_it_has_none() {
        let work = tempfile::tempdir().unwrap();
        let outcome = |text: &str| {
            let case = work.path().join("case.txt");
            files::write(&case, text).unwrap();
            let search_path = env::var_os("PATH").unwrap();
            run_case(&case, &work.path().join("run"), &search_path).map_err(|it| it.to_string())
        };
        assert_eq!(outcome("// $ cp case.txt copy\n; $ test -s copy\n$ false"), Ok(()));
        assert_eq!(outcome("; $ true\n; $ exit 3\n; $ exit 4"), Err("exit 3".into()));
        assert_eq!(outcome("// Right: nothing"), Err("it states no command".into()));
    }
}
