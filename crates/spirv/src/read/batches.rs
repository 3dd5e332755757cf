//! A module's functions, a few at a time. Any fault, warning or import ends it with `None`.

use super::Reader;
use super::body::Scratch;
use super::outline::Outline;
use phiweb_ir::{Function, Module};

pub struct Batches<'a> {
    reader: Reader<'a>,
    outline: Outline,
    scratch: Scratch,
    /// How many functions have been read.
    done: usize,
}

impl<'a> Batches<'a> {
    /// Also gives the declarations, as a module without bodies. No body that is read changes them.
    pub fn open(words: &'a [u32]) -> Option<(Self, Module)> {
        let mut reader = Reader::new(words).ok()?;
        let outline = reader.read_declarations().ok()?;
        if !reader.warnings.is_empty() || reader.globals.hidden_id_bound().is_some() {
            return None;
        }
        let mut declarations = Module::new();
        declarations.globals_mut().clone_from(&reader.globals);
        Some((Self { scratch: reader.body_scratch(), reader, outline, done: 0 }, declarations))
    }

    /// The next functions, until they have taken `words` words. At the end there are none.
    pub fn next(&mut self, words: usize) -> Option<Vec<Function>> {
        let (mut batch, mut taken) = (Vec::new(), 0);
        while let Some(place) = self.outline.functions.get(self.done) {
            batch.push(self.reader.read_body(&self.outline, place, &mut self.scratch).ok()??);
            self.done += 1;
            taken += place.1.len();
            if taken >= words {
                break;
            }
        }
        Some(batch)
    }

    pub fn close(mut self) -> Option<()> {
        self.reader.keep_stray_notes().ok().filter(|()| self.reader.warnings.is_empty())
    }
}
