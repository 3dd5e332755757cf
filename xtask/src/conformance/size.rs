//! Holds what phiweb leaves of the corpus to at most 10% more than what spirv-opt leaves.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use rayon::prelude::*;

use super::inputs::Input;
use super::pipelines::Pipeline;
use super::{Judge, Tally};
use crate::corpus::Module;
use crate::process::Run;
use crate::spirv::{self, Counts};
use crate::{files, tools};

const ALLOWED_RATIO: f64 = 1.1;

struct Contest {
    what: &'static str,
    count: fn(Counts) -> usize,
    ours: &'static str,
    theirs: &'static [&'static str],
}

const CONTESTS: [Contest; 2] = [
    Contest {
        what: "loads and stores in live functions",
        count: |counts| counts.live_loads_and_stores,
        ours: "vars-to-ssa,dce",
        theirs: &[
            "--scalar-replacement",
            "--convert-local-access-chains",
            "--ssa-rewrite",
            "--eliminate-dead-code-aggressive",
        ],
    },
    Contest {
        what: "instructions in functions",
        count: |counts| counts.instructions,
        ours: "-O",
        theirs: &["-O"],
    },
];

struct Score<'a> {
    name: &'a str,
    ours: usize,
    theirs: usize,
}

pub fn compare(judge: &Judge, inputs: &[Input], work: &Path, tally: &mut Tally) -> Result<()> {
    let corpus: Vec<&Input> = inputs.iter().filter(|input| input.in_corpus).collect();
    if corpus.is_empty() {
        println!(
            "size: none of the chosen inputs is in the corpus, so there is nothing to compare"
        );
        return Ok(());
    }
    let spirv_opt = tools::SPIRV_OPT.find()?;
    let version = Command::new(&spirv_opt).arg("--version").read()?;
    for contest in &CONTESTS {
        let folder = work.join(format!("size{}", contest.ours));
        let scores = corpus.par_iter().map(|input| {
            let name = input.module.name.as_str();
            let ours = judge.transform(&Pipeline::direct(contest.ours), input, &folder)?;
            let ours = (contest.count)(spirv::count(&ours)?);
            match contest.peer_output(&spirv_opt, &version, &input.module) {
                Ok(path) => {
                    Ok(Some(Score { name, ours, theirs: (contest.count)(spirv::count(&path)?) }))
                }
                Err(_) => {
                    println!("     spirv-opt fails on {name}, which is left out on both sides");
                    Ok(None)
                }
            }
        });
        let passed = match scores.collect::<Result<Vec<_>>>() {
            Ok(scores) => contest.report(scores.into_iter().flatten().collect()),
            Err(error) => {
                println!("FAIL {}: {error:#}", contest.ours);
                false
            }
        };
        *(if passed { &mut tally.passed } else { &mut tally.failed }) += 1;
    }
    Ok(())
}

impl Contest {
    /// spirv-opt is slow, so its output is kept, under a name made of all that decides it.
    fn peer_output(&self, spirv_opt: &Path, version: &str, module: &Module) -> Result<PathBuf> {
        let key =
            format!("{version} {:?} {}", self.theirs, files::sha256(files::read(&module.path)?));
        let path = files::cache().join(format!("spirv-opt/{}.spv", files::sha256(key)));
        if !path.exists() {
            files::create_parent(&path)?;
            let partial = tempfile::NamedTempFile::new_in(files::cache())?;
            let mut command = Command::new(spirv_opt);
            command.arg("--skip-validation").args(self.theirs).arg(&module.path);
            command.arg("-o").arg(partial.path()).read()?;
            partial.persist(&path)?;
        }
        Ok(path)
    }

    fn report(&self, mut scores: Vec<Score>) -> bool {
        let ours: usize = scores.iter().map(|score| score.ours).sum();
        let theirs: usize = scores.iter().map(|score| score.theirs).sum();
        let ratio = ours as f64 / theirs as f64;
        let passed = ratio <= ALLOWED_RATIO;
        println!(
            "{} {} leaves {ours} {}, spirv-opt {theirs}: {ratio:.3} times, at most {ALLOWED_RATIO}",
            if passed { "ok  " } else { "FAIL" },
            self.ours,
            self.what,
        );
        scores.retain(|score| score.ours > score.theirs);
        scores.sort_by_key(|score| std::cmp::Reverse(score.ours - score.theirs));
        for Score { name, ours, theirs } in scores.iter().take(8) {
            println!("       {name}: {ours} against {theirs}");
        }
        passed
    }
}
