//! Many files in one call: finding them, and going through them whatever becomes of each.

use crate::failure::{Failure, Outcome, is_standard_stream, shown, tell, warn};
use crate::input::Format;
use crate::memory::is_large;
use crate::output::{Resolver, resolved};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use walkdir::WalkDir;

const MAX_THREADS: usize = 256;

/// A file to read.
pub struct Member {
    pub path: PathBuf,
    /// Its path inside the folder that was given, or else its file name.
    pub name: PathBuf,
}

pub struct Batch {
    pub members: Vec<Member>,
    /// Folders that gave no files, and what is named like a module but is no file.
    failures: Vec<Failure>,
}

impl Batch {
    /// Each file once, with folders searched at any depth. `skipped` is not searched unless it is given.
    pub fn find(inputs: &[PathBuf], skipped: Option<&Path>) -> Self {
        let mut batch = Self { members: Vec::new(), failures: Vec::new() };
        let skipped = skipped.map(resolved);
        for input in inputs {
            if is_folder(input) {
                batch.search(input, skipped.as_deref());
            } else {
                let name = input.file_name().map_or_else(|| input.clone(), PathBuf::from);
                batch.members.push(Member { path: input.clone(), name });
            }
        }
        // In one folder all names differ.
        if inputs.len() > 1 {
            let (mut seen, mut resolver) = (HashSet::new(), Resolver::default());
            batch.members.retain(|member| {
                seen.insert((resolver.resolved(&member.path), member.name.clone()))
            });
        }
        batch
    }

    fn search(&mut self, folder: &Path, skipped: Option<&Path>) {
        let is_skipped = |entry: &walkdir::DirEntry| {
            let is_output = entry.depth() > 0
                && entry.file_type().is_dir()
                && Some(&*resolved(entry.path())) == skipped;
            if is_output {
                let name = shown(entry.path());
                tell(format_args!(
                    "warning: {name} is the output folder: its files are not read, and may be replaced"
                ));
            }
            is_output
        };
        let known = (self.members.len(), self.failures.len());
        for entry in WalkDir::new(folder)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| !is_skipped(entry))
        {
            match entry {
                Ok(entry) => self.consider(entry, folder),
                Err(error) => self.failures.push(Failure::in_file(folder, error)),
            }
        }
        if (self.members.len(), self.failures.len()) == known {
            self.failures.push(Failure::in_file(folder, "the folder holds no .spv or .pw file"));
        }
    }

    fn consider(&mut self, entry: walkdir::DirEntry, folder: &Path) {
        let (is_link, path) = (entry.path_is_symlink(), entry.path());
        // A link to nothing has no kind. Reading it will say so.
        let kind = if is_link {
            path.metadata().ok().map(|it| it.file_type())
        } else {
            Some(entry.file_type())
        };
        if kind.is_some_and(|kind| kind.is_dir()) {
            if is_link && entry.depth() > 0 {
                warn(path, "a link to a folder is not searched, unless it is named as an input");
            }
        } else if Format::of_path(path).is_some() {
            if kind.is_some_and(|kind| !kind.is_file()) {
                // Reading a pipe that nobody writes would never end.
                self.failures.push(Failure::in_file(path, "it is a pipe or a device, not a file"));
            } else {
                let name = path.strip_prefix(folder).unwrap_or(path).to_owned();
                self.members.push(Member { path: path.into(), name });
            }
        }
    }

    /// Runs `task` on every file, and reports the failures in order. `finish` sees each success, in order.
    pub fn for_each<T: Send>(
        self,
        is_parallel: bool,
        task: impl Fn(&Member) -> Outcome<T> + Sync,
        mut finish: impl FnMut(&Member, T) -> Outcome,
    ) -> Outcome {
        let total = self.members.len() + self.failures.len();
        let bar = ProgressBar::new(self.members.len() as u64).with_style(
            ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta} left")
                .unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        let large_file = Mutex::new(());
        let attempt = |member: &Member| {
            let _turn = (is_parallel && is_large(&member.path)).then(|| large_file.lock());
            let outcome = catch_unwind(AssertUnwindSafe(|| task(member))).unwrap_or_else(|_| {
                Err(Failure::in_file(&member.path, "internal error; please report it"))
            });
            bar.inc(1);
            outcome
        };
        let outcomes: Box<dyn Iterator<Item = Outcome<T>>> = match is_parallel && total > 1 {
            true => Box::new(
                self.members
                    .par_iter()
                    .with_max_len(1)
                    .map(attempt)
                    .collect::<Vec<_>>()
                    .into_iter(),
            ),
            false => Box::new(self.members.iter().map(attempt)),
        };
        let finished = outcomes
            .zip(&self.members)
            .map(|(outcome, member)| bar.suspend(|| finish(member, outcome?)));
        let mut failed = 0;
        for failure in self.failures.into_iter().chain(finished.filter_map(Result::err)) {
            match failure {
                Failure::ClosedPipe => break,
                failure if total == 1 => {
                    bar.finish_and_clear();
                    return Err(failure);
                }
                failure => _ = bar.suspend(|| failure.report()),
            }
            failed += 1;
        }
        bar.finish_and_clear();
        if failed == 0 {
            Ok(())
        } else {
            Err(Failure::Refused(format!("{failed} of {total} files failed")))
        }
    }

    /// Refuses a plan in which a file's output lands on another's output or input.
    pub fn check_outputs(&self, output_of: impl Fn(&Member) -> PathBuf) -> Outcome {
        let mut resolver = Resolver::default();
        let mut key = |path: &Path| match cfg!(any(windows, target_os = "macos")) {
            true => resolver.resolved(path).to_string_lossy().to_lowercase().into(),
            false => resolver.resolved(path),
        };
        let mut owners: std::collections::HashMap<PathBuf, &Member> =
            self.members.iter().map(|member| (key(&member.path), member)).collect();
        for member in &self.members {
            if is_standard_stream(&member.path) {
                return Err(Failure::WrongCall(
                    "standard input has no name for a file in a folder".into(),
                ));
            }
            let output = output_of(member);
            if let Some(other) = owners.insert(key(&output), member)
                && key(&other.path) != key(&member.path)
            {
                let (first, second, output) =
                    (shown(&other.path), shown(&member.path), shown(&output));
                let advice = match other.path.parent() == member.path.parent() {
                    true => "rename one",
                    false => "give the folder that holds both, whose layout is kept",
                };
                return Err(Failure::WrongCall(format!(
                    "{first} and {second} both need {output}, so nothing was written; {advice}, or \
                     use separate calls"
                )));
            }
        }
        Ok(())
    }
}

pub fn is_folder(path: &Path) -> bool {
    !is_standard_stream(path) && path.is_dir()
}

/// Fewer `jobs`, if memory cannot hold so many files at once. Even a small file may use the passes'
/// whole allowance of phis, and to run out would end the batch.
pub fn jobs_that_fit(jobs: Option<NonZeroUsize>) -> Option<NonZeroUsize> {
    /// Four million phi sources on their way into SSA and out again, with `--verify`.
    const FOR_A_FILE: usize = 1_800_000_000;
    let wanted = jobs.or_else(|| std::thread::available_parallelism().ok())?.get().min(MAX_THREADS);
    if wanted == 1 {
        return jobs;
    }
    let reserve = |_| {
        let mut room = Vec::<u8>::new();
        std::hint::black_box(&mut room).try_reserve_exact(FOR_A_FILE).ok().map(|()| room)
    };
    let rooms: Vec<Vec<u8>> = (0..wanted).map_while(reserve).collect();
    if rooms.len() < wanted { NonZeroUsize::new(rooms.len().max(1)) } else { jobs }
}

/// Returns whether work should be shared. With no `--jobs`, rayon starts its threads on first use.
pub fn start_threads(jobs: Option<NonZeroUsize>) -> Outcome<bool> {
    match jobs.map(NonZeroUsize::get) {
        None => Ok(true),
        Some(1) => Ok(false),
        Some(jobs) => {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.min(MAX_THREADS));
            pool.build_global()
                .map_err(|error| Failure::Refused(format!("cannot start {jobs} jobs: {error}")))?;
            Ok(true)
        }
    }
}
