//! Reading, editing and writing a module a few functions at a time.

use crate::read::{Batches, in_native_order, words_of};
use crate::write::write_each;
use phiweb_ir::{Function, Globals, Module};

/// A short cut for [`read`](crate::read), an edit of each function, and [`write`](crate::write). It
/// gives the same words, but holds only about `batch_bytes` of the file as IR at a time, which on a
/// large module saves time and memory.
///
/// `admit` sees the declarations, as a module without bodies, and then `edit` sees each batch of
/// bodies. Between them they must verify all that `write` expects to be verified.
///
/// It gives up, with `None`, if either returns false, or if the module has a fault, needs a warning
/// or imports a function. The three steps then say why, or do the job.
#[doc(hidden)] // For the `phiweb` crate alone: it may change in any release.
pub fn rewrite(
    bytes: &[u8],
    batch_bytes: usize,
    admit: impl FnOnce(&Module) -> bool,
    mut edit: impl FnMut(&mut [Function], &Globals) -> bool,
) -> Option<Vec<u32>> {
    let words = words_of(bytes).ok()?;
    let words = in_native_order(&words);
    let (mut batches, declarations) = Batches::open(&words)?;
    admit(&declarations).then_some(())?;
    let mut edited = Vec::new().into_iter();
    let next_body = || {
        if edited.len() == 0 {
            let mut batch = batches.next(batch_bytes / size_of::<u32>())?;
            edit(&mut batch, declarations.globals()).then_some(())?;
            edited = batch.into_iter();
        }
        edited.next()
    };
    let written = write_each(&declarations, words.len(), next_body)?;
    batches.close().map(|()| written)
}
