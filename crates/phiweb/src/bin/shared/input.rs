//! Reading a module from a file or from standard input.

use super::bytes;
use super::failure::{Failure, Outcome, shown, warn};
use super::language;
use super::memory::check_room_to_read;
use super::output::has_extension;
use phiweb::ir::numbers::MAGIC;
use phiweb::ir::{Global, Local, Module, ParseError};
use phiweb::spirv::words_of;
use phiweb::{Error, Optimized, Pipeline};
use std::fmt::Display;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Binary SPIR-V
    Spv,
    /// Text
    Pw,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Spv => "spv",
            Self::Pw => "pw",
        }
    }

    pub fn of_path(path: &Path) -> Option<Self> {
        [Self::Spv, Self::Pw].into_iter().find(|format| has_extension(path, &[format.extension()]))
    }
}

/// A file's contents.
pub struct Source<'a> {
    pub path: &'a Path,
    pub bytes: Vec<u8>,
    pub format: Format,
}

impl<'a> Source<'a> {
    pub fn read(path: &'a Path) -> Outcome<Self> {
        let bytes = bytes::read(path)?;
        let has_magic =
            [MAGIC.to_le_bytes(), MAGIC.to_be_bytes()].iter().any(|magic| bytes.starts_with(magic));
        let format = match (Format::of_path(path), has_magic) {
            (Some(Format::Pw), true) => {
                return Err(Failure::in_file(
                    path,
                    "this is binary SPIR-V, not text: name it .spv",
                ));
            }
            (Some(Format::Spv), _) | (None, true) => Format::Spv,
            _ if bytes.is_empty() => return Err(Failure::in_file(path, "the input is empty")),
            (_, false) => Format::Pw,
        };
        Ok(Self { path, bytes, format })
    }

    /// From SPIR-V to SPIR-V.
    pub fn rewrite(&self, pipeline: &Pipeline) -> Outcome<Optimized> {
        check_room_to_read(self.path, &self.bytes, self.format)?;
        let refusal = |error| spirv_failure(self.path, &self.bytes, error, pipeline);
        let words = words_of(&self.bytes).map_err(|error| refusal(Error::Read(error)))?;
        let optimized = pipeline.run_in_batches(&words).map_err(refusal)?;
        optimized.warnings.iter().for_each(|warning| warn(self.path, warning));
        Ok(optimized)
    }
}

/// A module that is not verified yet.
pub struct Input<'a> {
    path: &'a Path,
    /// Kept to point at a line, unless the file is SPIR-V.
    text: Option<String>,
    /// Kept to point at a word, if it is.
    binary: Vec<u8>,
    pub module: Module,
}

impl<'a> Input<'a> {
    pub fn parse(Source { path, bytes, format }: Source<'a>) -> Outcome<Self> {
        check_room_to_read(path, &bytes, format)?;
        match format {
            Format::Spv => Self::from_spirv(path, bytes),
            Format::Pw => Self::from_text(path, bytes),
        }
    }

    /// Reads and verifies.
    pub fn read_verified(path: &'a Path) -> Outcome<Self> {
        let mut input = Self::parse(Source::read(path)?)?;
        let pipeline = Pipeline::new();
        pipeline.run(&mut input.module).map_err(|error| input.failure(error, &pipeline))?;
        Ok(input)
    }

    fn from_spirv(path: &'a Path, bytes: Vec<u8>) -> Outcome<Self> {
        let (module, warnings) = phiweb::spirv::read(&bytes)
            .map_err(|error| advised(path, &bytes, Failure::in_file(path, error)))?;
        warnings.iter().for_each(|warning| warn(path, warning));
        Ok(Self { path, text: None, binary: bytes, module })
    }

    fn from_text(path: &'a Path, bytes: Vec<u8>) -> Outcome<Self> {
        let text = String::from_utf8(bytes).map_err(|error| {
            let offset = error.utf8_error().valid_up_to();
            let line = error.as_bytes()[..offset].iter().filter(|&&byte| byte == b'\n').count() + 1;
            let cause = format!("line {line}: the file is neither UTF-8 text nor SPIR-V");
            advised(path, error.as_bytes(), Failure::in_file(path, cause))
        })?;
        let module = phiweb::ir::parse(&text)
            .map_err(|error| advised(path, text.as_bytes(), at_line(path, &error)))?;
        Ok(Self { path, text: Some(text), binary: Vec::new(), module })
    }

    pub fn refusal(&self, cause: impl Display) -> Failure {
        Failure::in_file(self.path, cause)
    }

    /// `error` is what `pipeline` said of this input, whose module is given up.
    pub fn failure(&mut self, error: Error, pipeline: &Pipeline) -> Failure {
        // Placing the error reads the file again, and the module may have filled memory.
        self.module = Module::new();
        match &error {
            _ if self.text.is_none() => spirv_failure(self.path, &self.binary, error, pipeline),
            Error::Invalid(fault) => self.failure_at(fault.global(), fault.local(), fault),
            _ => self.refusal(error),
        }
    }

    /// Points at the line or word of a global, or of a part of a function.
    pub fn failure_at(
        &self,
        global: Option<Global>,
        local: Option<Local>,
        message: impl Display,
    ) -> Failure {
        let locate = || {
            // Parsing again means that only a faulty file pays for a source map.
            let (text, global) = (self.text.as_ref()?, global?);
            let (_, map) = phiweb::ir::parse_with_source_map(text).ok()?;
            let offset = local.and_then(|local| map.local(global, local)).or(map.global(global))?;
            Some(at_line(self.path, &ParseError::new(text, offset, &message)))
        };
        let locate_word = || {
            let offset = phiweb::spirv::locate(&self.binary, global?, local)?;
            Some(Failure::in_file(self.path, format_args!("word {offset}: {message}")))
        };
        locate().or_else(locate_word).unwrap_or_else(|| Failure::in_file(self.path, &message))
    }
}

/// `error` is what `pipeline` said of the SPIR-V in `bytes`.
fn spirv_failure(path: &Path, bytes: &[u8], error: Error, pipeline: &Pipeline) -> Failure {
    match pipeline.place_error(&words_of(bytes).unwrap_or_default(), error) {
        (Error::Read(error), _) => advised(path, bytes, Failure::in_file(path, error)),
        (error, Some(offset)) => Failure::in_file(path, format_args!("word {offset}: {error}")),
        (error, None) => Failure::in_file(path, error),
    }
}

fn at_line(path: &Path, error: &ParseError) -> Failure {
    Failure::Refused(format!("{}:{error}", shown(path)))
}

fn advised(path: &Path, bytes: &[u8], failure: Failure) -> Failure {
    language::advice(path, bytes).map_or(failure, |advice| Failure::in_file(path, advice))
}
