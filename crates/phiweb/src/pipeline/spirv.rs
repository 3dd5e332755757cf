//! From SPIR-V to SPIR-V: in batches, and with one further read to place an error.

use super::Pipeline;
use super::run::Run;
use super::step::Step;
use crate::spirv::{Editor, RewriteError};
use crate::{Error, Optimized, Warning};
use phiweb_ir::{Function, Globals, Module};

/// On one thread, a batch's IR stays in the processor's cache from the reader to the writer.
const BATCH_WORDS: usize = 8 << 10;
/// Threads need enough functions to share evenly.
const BATCH_WORDS_PER_THREAD: usize = 32 << 10;

impl Pipeline {
    /// Reads a SPIR-V module, [runs](Self::run) on it, and writes it. Unless a pass takes the whole
    /// module, only a few functions are held as IR at a time.
    pub fn run_spirv(&self, words: &[u32]) -> Result<Optimized, Error> {
        self.run_in_batches(words).map_err(|error| self.place_error(words, error).0)
    }

    /// [`run_spirv`](Self::run_spirv), but an error is not [placed](Self::place_error) yet.
    #[doc(hidden)] // For the commands alone, as is the next: they may change in any release.
    pub fn run_in_batches(&self, words: &[u32]) -> Result<Optimized, Error> {
        let mut run = Run::new(self);
        let rewritten = crate::spirv::rewrite(words, self.batch_words(words.len()), &mut run);
        let (words, unknown) = rewritten.map_err(|error| match error {
            RewriteError::Read(error) => Error::Read(error),
            RewriteError::Edit(error) => error,
            RewriteError::Write(error) => Error::Write(error),
        })?;
        let mut report = run.finish();
        let warnings = unknown.into_iter().map(Warning::Read).chain(report.warnings.drain(..));
        Ok(Optimized { words, warnings: warnings.collect(), report })
    }

    /// What this pipeline said of `words`, said again with the file's own ids, and for invalid code
    /// the word offset of the fault. Only a faulty file pays for either.
    #[doc(hidden)]
    pub fn place_error(&self, words: &[u32], error: Error) -> (Error, Option<usize>) {
        let (global, local) = match &error {
            Error::Read(_) | Error::Write(_) => return (error, None),
            Error::Invalid(fault) => (fault.global(), fault.local()),
            _ => (None, None),
        };
        match crate::spirv::read_again(words, global, local) {
            Ok((mut module, offset)) => (self.run(&mut module).err().unwrap_or(error), offset),
            // In a batch that was not reached. It comes first, whatever the size of batches.
            Err(malformed) => (Error::Read(malformed), None),
        }
    }

    fn batch_words(&self, module_words: usize) -> usize {
        if self.steps.iter().any(Step::takes_module) {
            return usize::MAX;
        }
        // Asking for the number of threads starts them.
        match (self.shares_work() && module_words > BATCH_WORDS).then(rayon::current_num_threads) {
            Some(threads @ 2..) => threads * BATCH_WORDS_PER_THREAD,
            _ => BATCH_WORDS,
        }
    }
}

impl Editor for Run<'_> {
    type Error = Error;

    fn first(&mut self, module: &mut Module) -> Result<(), Error> {
        *self = Run::new(self.pipeline);
        self.on_module(module, None)
    }

    fn more(&mut self, bodies: &mut [Function], globals: &Globals) -> Result<(), Error> {
        self.on_more(bodies, globals)
    }
}
