//! Reading, editing and writing a module a few functions at a time.

use crate::read::{Batches, in_native_order};
use crate::write::write_with_rest;
use crate::{ReadError, Warning, WriteError};
use phiweb_ir::{Function, Globals, Module};

/// What [`rewrite`] does between reading and writing. It must verify what it is given.
#[doc(hidden)]
pub trait Editor {
    /// Why it refuses a module.
    type Error;

    /// Starts afresh, on the declarations and the first bodies. It may change the declarations only
    /// if batches are as large as the module.
    fn first(&mut self, module: &mut Module) -> Result<(), Self::Error>;

    /// Goes on with further bodies.
    fn more(&mut self, bodies: &mut [Function], globals: &Globals) -> Result<(), Self::Error>;
}

/// The step at which [`rewrite`] failed.
#[doc(hidden)]
#[derive(Debug)]
pub enum RewriteError<E> {
    Read(ReadError),
    Edit(E),
    Write(WriteError),
}

/// The new words, and what was not understood of the old.
type Rewritten = (Vec<u32>, Vec<Warning>);

/// [Reads](crate::read_words), edits and [writes](crate::write) a module, holding only about
/// `batch_words` of its functions as IR at a time. The result does not depend on that number.
#[doc(hidden)] // For the `phiweb` crate alone: it may change in any release.
pub fn rewrite<E: Editor>(
    words: &[u32],
    batch_words: usize,
    editor: &mut E,
) -> Result<Rewritten, RewriteError<E::Error>> {
    let words = in_native_order(words);
    let mut batches = Batches::of(&words).map_err(|fault| RewriteError::Read(fault.error))?;
    let mut module = batches.first(batch_words).map_err(|it| RewriteError::Read(it.error))?;
    editor.first(&mut module).map_err(RewriteError::Edit)?;

    let mut batches = batches.resume(module.globals());
    let (first_unread, mut edited) = (batches.upcoming(), Vec::new().into_iter());
    let next_body = || {
        if edited.len() == 0 {
            let read = batches.next(batch_words);
            let mut batch = read.map_err(|fault| Stop::Failed(RewriteError::Read(fault.error)))?;
            if batches.passes_through() {
                return Err(Stop::IdsMustStay);
            }
            let outcome = editor.more(&mut batch, module.globals());
            outcome.map_err(|error| Stop::Failed(RewriteError::Edit(error)))?;
            edited = batch.into_iter();
        }
        Ok(edited.next().expect("each function after the first batch has a body"))
    };
    match write_with_rest(&module, first_unread, words.len(), next_body) {
        Ok(written) => Ok((written.map_err(RewriteError::Write)?, batches.take_warnings())),
        Err(Stop::Failed(error)) => Err(error),
        Err(Stop::IdsMustStay) => rewrite(&words, usize::MAX, editor),
    }
}

enum Stop<E> {
    Failed(RewriteError<E>),
    /// A later function has an operand that is not understood and may hide any id, but what has been
    /// written has new ids. Only one batch, which has no later function, can do this module.
    IdsMustStay,
}
