//! Writing results, so that a file is either as it was or whole.

use super::failure::{Failure, Outcome, is_standard_stream};
use super::interrupt::Hold;
use std::collections::HashMap;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// An output that has been opened, and not yet changed.
pub struct Output<'a> {
    path: &'a Path,
    sink: Sink,
}

enum Sink {
    Standard,
    /// A device or a pipe, which cannot be replaced.
    Stream(File),
    /// A file to replace with one written beside it, and its permissions if it exists.
    Replacement(PathBuf, Option<Permissions>),
}

impl<'a> Output<'a> {
    pub fn open(path: &'a Path) -> Outcome<Self> {
        Ok(Self { path, sink: Sink::open(path).map_err(|error| failure(path, &error))? })
    }

    /// Fails now if the file could not be created later.
    pub fn tried(self) -> Outcome<Self> {
        if let Sink::Replacement(target, _) = &self.sink {
            with_file_beside(target, |_| Ok(())).map_err(|error| failure(self.path, &error))?;
        }
        Ok(self)
    }

    pub fn write(self, bytes: &[u8]) -> Outcome {
        let written = match self.sink {
            Sink::Standard => {
                let mut stdout = io::stdout().lock();
                stdout.write_all(bytes).and_then(|()| stdout.flush())
            }
            Sink::Stream(mut file) => file.write_all(bytes),
            Sink::Replacement(target, permissions) => with_file_beside(&target, |mut file| {
                permissions.map_or(Ok(()), |it| file.as_file().set_permissions(it))?;
                file.as_file_mut().write_all(bytes)?;
                file.persist(&target).map(drop).map_err(io::Error::from)
            }),
        };
        written.map_err(|error| failure(self.path, &error))
    }
}

impl Sink {
    fn open(path: &Path) -> io::Result<Self> {
        if is_standard_stream(path) {
            return Ok(Self::Standard);
        }
        let existing = fs::metadata(path).ok();
        let is_descriptor =
            ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name));
        if is_descriptor || existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return File::options().append(true).open(path).map(Self::Stream);
        }
        Ok(Self::Replacement(link_target(path), existing.map(|existing| existing.permissions())))
    }
}

/// Lends `work` a temporary file, which is gone afterwards unless it was renamed.
fn with_file_beside(
    target: &Path,
    work: impl FnOnce(NamedTempFile) -> io::Result<()>,
) -> io::Result<()> {
    let folder = target.parent().ok_or(ErrorKind::NotFound)?;
    let _hold = Hold::new();
    let file =
        tempfile::Builder::new().prefix(".phiweb-").make_in(folder, |path| File::create_new(path));
    // The error should name the cause, not the temporary file.
    work(file.map_err(|error| error.kind())?)
}

fn failure(path: &Path, error: &io::Error) -> Failure {
    match error.kind() {
        ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ if is_standard_stream(path) => {
            Failure::Refused(format!("<stdout>: cannot write: {error}"))
        }
        ErrorKind::NotFound => Failure::in_file(path, "cannot write: its folder does not exist"),
        _ => Failure::in_file(path, format_args!("cannot write: {error}")),
    }
}

pub fn print(text: &str) -> Outcome {
    Output::open(Path::new("-"))?.write(text.as_bytes())
}

/// In any letter case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let found = path.extension().unwrap_or_default();
    extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension))
}

/// The absolute path of what `path` leads to, if it is a link. That need not exist.
fn link_target(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let mut absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    for _ in 0..MOST_LINKS {
        let Ok(target) = absolute.read_link() else { break };
        absolute.pop();
        absolute.push(target);
    }
    absolute
}

/// The one name of a file that need not exist yet: absolute, and with links followed.
pub fn resolved(path: &Path) -> PathBuf {
    Resolver::default().resolved(path)
}

/// [`resolved`] for many files. Each folder is looked up once, as that takes a call for each level.
#[derive(Default)]
pub struct Resolver(HashMap<PathBuf, PathBuf>);

impl Resolver {
    pub fn resolved(&mut self, path: &Path) -> PathBuf {
        let target = link_target(path);
        let Some((folder, name)) = target.parent().zip(target.file_name()) else {
            return canonical(&target);
        };
        self.0.entry(folder.into()).or_insert_with(|| canonical(folder)).join(name)
    }
}

/// As far as it exists.
fn canonical(absolute: &Path) -> PathBuf {
    let from_ancestor = |ancestor: &Path| {
        let mut real = ancestor.canonicalize().ok()?;
        real.extend(absolute.strip_prefix(ancestor).ok()?);
        Some(real)
    };
    absolute.ancestors().find_map(from_ancestor).unwrap_or_else(|| absolute.into())
}
