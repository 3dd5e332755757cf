//! A module's functions, a few at a time or all at once.

use super::Reader;
use super::body::Scratch;
use super::outline::Outline;
use super::raw::Result;
use crate::Warning;
use phiweb_ir::{Function, Global, Globals, Module};
use std::borrow::Cow;

pub struct Batches<'a> {
    pub(super) reader: Reader<'a>,
    outline: Outline,
    scratch: Scratch,
    /// How many functions have been read.
    done: usize,
}

impl<'a> Batches<'a> {
    /// Reads all that is outside the function bodies.
    pub(super) fn open(mut reader: Reader<'a>) -> Result<Self> {
        let outline = reader.read_declarations()?;
        Ok(Self { scratch: Scratch::default(), reader, outline, done: 0 })
    }

    pub fn of(words: &'a [u32]) -> Result<Self> {
        Self::open(Reader::new(words)?)
    }

    /// The declarations, with the bodies in the first `words` words of functions.
    ///
    /// Reading a function that is imported or not understood changes the declarations. So this goes on
    /// past the last that the outline shows to be such, and to the end if anything passes through.
    pub fn first(&mut self, words: usize) -> Result<Module> {
        let unusual = self.outline.functions.iter().rposition(|function| !function.is_usual());
        let (mut bodies, mut taken) = (Vec::new(), 0);
        while self.upcoming().is_some()
            && (taken <= words || Some(self.done) <= unusual || self.passes_through())
        {
            taken += self.read_next(&mut bodies)?;
        }
        let mut module = Module::new();
        *module.parts_mut().1 = bodies;
        if self.upcoming().is_none() {
            self.close()?;
        }
        *module.globals_mut() = std::mem::take(&mut self.reader.globals).into_owned();
        Ok(module)
    }

    /// Gives back the declarations that [`first`](Self::first) took, to read the rest by.
    pub fn resume(mut self, globals: &'a Globals) -> Self {
        self.reader.globals = Cow::Borrowed(globals);
        self
    }

    /// The bodies in the next `words` words. They fit the declarations that [`first`](Self::first)
    /// gave only while nothing [passes through](Self::passes_through).
    pub fn next(&mut self, words: usize) -> Result<Vec<Function>> {
        let (mut bodies, mut taken) = (Vec::new(), 0);
        while self.upcoming().is_some() && taken <= words {
            taken += self.read_next(&mut bodies)?;
        }
        if self.upcoming().is_none() {
            self.close()?;
        }
        Ok(bodies)
    }

    /// The first function that has not been read.
    pub fn upcoming(&self) -> Option<Global> {
        self.outline.functions.get(self.done).map(|function| function.global)
    }

    /// Whether some words so far were not understood, so that every id must stay as it is.
    pub fn passes_through(&self) -> bool {
        !self.reader.warnings.is_empty()
    }

    pub fn take_warnings(&mut self) -> Vec<Warning> {
        self.reader.warnings.sort_by_key(Warning::offset);
        std::mem::take(&mut self.reader.warnings)
    }

    /// Returns how many words the function has.
    fn read_next(&mut self, bodies: &mut Vec<Function>) -> Result<usize> {
        let extent = &self.outline.functions[self.done];
        let line = self.outline.declarations[extent.global.index()].line;
        bodies.extend(self.reader.read_body(extent, line, &mut self.scratch)?);
        self.done += 1;
        Ok(extent.words.len())
    }

    fn close(&mut self) -> Result<()> {
        let end = self.reader.words.len();
        self.reader.ids.enter(end..end);
        self.reader.check_pinned()?;
        self.reader.keep_stray_notes()
    }
}
