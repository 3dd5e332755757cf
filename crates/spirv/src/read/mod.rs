//! SPIR-V to the IR: the outline first, then the globals, then one function at a time.

mod args;
mod batches;
mod body;
mod composites;
mod control;
mod declarations;
mod effects;
mod ids;
mod instructions;
mod notes;
mod outline;
mod raw;

pub(crate) use batches::Batches;

use crate::numbers::{HEADER_WORDS, MAGIC};
use crate::{ReadError, Warning};
use declarations::Declared;
use ids::Ids;
use index_vec::IndexVec;
use notes::Notes;
use outline::Outline;
use phiweb_ir::{Global, Globals, Local, Module};
use raw::{Fault, Result};
use std::borrow::Cow;
use std::collections::BTreeMap;

/// A gibibyte. Offsets must fit beside a tag in the table of ids.
const MOST_WORDS: usize = 1 << 28;
/// SPIR-V's universal limit. A module with more words than this may have as many ids as words.
const LARGEST_BOUND: usize = 4_194_303;

/// Reads a SPIR-V file of either byte order.
///
/// The module is well formed, but its types and dominance are not checked: verify it before any pass.
///
/// # Errors
/// If the bytes are not a SPIR-V module of version 1.0 to 1.6, or pass a limit.
pub fn read(bytes: &[u8]) -> std::result::Result<(Module, Vec<Warning>), ReadError> {
    read_words(&words_of(bytes)?)
}

/// Like [`read`], for a module that is already in words.
///
/// # Errors
/// As for [`read`].
pub fn read_words(words: &[u32]) -> std::result::Result<(Module, Vec<Warning>), ReadError> {
    let words = in_native_order(words);
    let mut batches = Batches::of(&words).map_err(|fault| fault.error)?;
    let module = batches.first(usize::MAX).map_err(|fault| fault.error)?;
    Ok((module, batches.take_warnings()))
}

/// Like [`read`], but each value and block that has no name is named by its id. Messages about this
/// module then agree with the file's disassembly, so read a faulty file again with this.
///
/// # Errors
/// As for [`read`].
pub fn read_with_ids(bytes: &[u8]) -> std::result::Result<Module, ReadError> {
    read_again(&words_of(bytes)?, None, None).map(|(module, _)| module)
}

/// The word offset of a global of the module that [`read`] gives, or of a value or block in that
/// function. This reads the file again, so that only a faulty one pays for its error's place.
pub fn locate(bytes: &[u8], global: Global, local: Option<Local>) -> Option<usize> {
    read_again(&words_of(bytes).ok()?, Some(global), local).ok()?.1
}

/// What [`read_with_ids`] and [`locate`] give, from one read.
#[doc(hidden)] // For the `phiweb` crate alone, as is the next: they may change in any release.
pub fn read_again(
    words: &[u32],
    global: Option<Global>,
    local: Option<Local>,
) -> std::result::Result<(Module, Option<usize>), ReadError> {
    let words = in_native_order(words);
    let read = || -> Result<_> {
        let search = global.map(|global| Search { global, local, offset: None });
        let mut batches =
            Batches::open(Reader { names_by_id: true, search, ..Reader::new(&words)? })?;
        let module = batches.first(usize::MAX)?;
        Ok((module, batches.reader.search.and_then(|search| search.offset)))
    };
    read().map_err(|fault| fault.error)
}

/// A file's words, in its own byte order.
#[doc(hidden)]
pub fn words_of(bytes: &[u8]) -> std::result::Result<Cow<'_, [u32]>, ReadError> {
    let (words, tail) = bytes.as_chunks();
    if !tail.is_empty() {
        check_start(words.first().copied().map(u32::from_ne_bytes), words.len())
            .map_err(|fault| fault.error)?;
        let cause = format!("the file ends inside a word: it has {} bytes", bytes.len());
        return Err(ReadError { offset: words.len(), cause });
    }
    let copy = |_| words.iter().copied().map(u32::from_ne_bytes).collect();
    Ok(bytemuck::try_cast_slice(bytes).map_or_else(copy, Cow::Borrowed))
}

pub(crate) fn in_native_order(words: &[u32]) -> Cow<'_, [u32]> {
    if words.first() == Some(&MAGIC.swap_bytes()) {
        words.iter().map(|word| word.swap_bytes()).collect()
    } else {
        Cow::Borrowed(words)
    }
}

fn check_start(first: Option<u32>, length: usize) -> Result<()> {
    if first != Some(MAGIC) && first != Some(MAGIC.swap_bytes()) {
        Err(Fault::invalid(0, "not SPIR-V: the magic number is missing"))
    } else if length < HEADER_WORDS {
        Err(Fault::invalid(length, "the file ends inside the header"))
    } else if length > MOST_WORDS {
        Err(Fault::invalid(MOST_WORDS, "the module is larger than the limit of 1 GiB"))
    } else {
        Ok(())
    }
}

/// What is known of the module so far.
struct Reader<'a> {
    words: &'a [u32],
    ids: Ids,
    /// Borrowed back from the module, once that has them.
    globals: Cow<'a, Globals>,
    declared: IndexVec<Global, Declared>,
    notes: Notes,
    warnings: Vec<Warning>,
    /// Whether a module-level instruction of unknown shape may have defined ids.
    has_unseen_ids: bool,
    /// Whether some type that the IR does not model has parts or is a number.
    has_exotic_types: bool,
    /// Ids that are no globals but must stay as they are, each with an instruction that names it.
    pinned: BTreeMap<u32, usize>,
    names_by_id: bool,
    search: Option<Search>,
}

/// What [`locate`] looks for, and the best place found so far.
struct Search {
    global: Global,
    local: Option<Local>,
    offset: Option<usize>,
}

impl<'a> Reader<'a> {
    fn new(words: &'a [u32]) -> Result<Self> {
        check_start(words.first().copied(), words.len())?;
        let [0, major @ 1, minor @ 0..=6, 0] = words[1].to_be_bytes() else {
            let cause = format!("version {:#010x} is not one of SPIR-V 1.0 to 1.6", words[1]);
            return Err(Fault::invalid(1, cause));
        };
        let (bound, limit) = (words[3] as usize, LARGEST_BOUND.max(words.len()));
        if bound > limit {
            return Err(Fault::invalid(
                3,
                format!("the id bound {bound} is past the limit of {limit}"),
            ));
        }
        let mut reader = Self {
            words,
            ids: Ids::new(bound, words.len()),
            globals: Cow::default(),
            declared: IndexVec::new(),
            notes: Notes::default(),
            warnings: Vec::new(),
            has_unseen_ids: false,
            has_exotic_types: false,
            pinned: BTreeMap::new(),
            names_by_id: false,
            search: None,
        };
        reader.globals.to_mut().set_spirv_header((major, minor), words[2]);
        Ok(reader)
    }

    /// Reads all that is outside the function bodies.
    fn read_declarations(&mut self) -> Result<Outline> {
        let outline = Outline::scan(self)?;
        if let Some(search) = &mut self.search {
            search.offset =
                outline.declarations.get(search.global.index()).map(|found| found.offset);
        }
        self.ids.enter(0..0);
        self.ids.make_room_for_leaves(self.declared.len());
        self.index_notes(&outline.notes)?;
        self.declare_all(&outline)?;
        Ok(outline)
    }

    /// Records that words are kept without being understood, so that every id must stay as it is.
    fn pass_through(&mut self, fault: Fault, what: &str) {
        let cause = format!("{}; {what} passes through untouched", fault.error.cause);
        self.warnings.push(Warning(ReadError { cause, ..fault.error }));
        self.globals.to_mut().set_hidden_id_bound(self.words[3]);
    }
}
