//! An instruction's words, and what can go wrong with them.

use crate::ReadError;
use crate::grammar::{self, Layout};
use std::fmt::Display;

pub type Result<T> = std::result::Result<T, Box<Fault>>;

/// Why some words cannot become IR.
#[derive(Debug)]
pub struct Fault {
    pub error: ReadError,
    /// The words may well be valid, so they are kept as they are.
    pub is_unknown: bool,
}

impl Fault {
    #[cold]
    pub fn invalid(offset: usize, cause: impl Display) -> Box<Self> {
        Box::new(Self { error: ReadError { offset, cause: cause.to_string() }, is_unknown: false })
    }
}

/// One instruction.
#[derive(Clone, Copy, Debug)]
pub struct Raw<'a> {
    pub offset: usize,
    pub opcode: u16,
    /// The words after the first.
    pub operands: &'a [u32],
}

impl<'a> Raw<'a> {
    /// The instruction at `offset`, whose length has been checked.
    #[inline]
    pub fn at(words: &'a [u32], offset: usize) -> Self {
        let head = words[offset];
        let operands = &words[offset + 1..offset + (head >> 16) as usize];
        Self { offset, opcode: head as u16, operands }
    }

    /// The instruction at `offset`, if it fits in the module.
    #[inline]
    pub fn checked(words: &'a [u32], offset: usize) -> Result<Self> {
        let head = words[offset];
        match words.get(offset + 1..offset + (head >> 16) as usize) {
            Some(operands) => Ok(Self { offset, opcode: head as u16, operands }),
            None => Err(Self::wrong_length(words, offset)),
        }
    }

    #[cold]
    fn wrong_length(words: &[u32], offset: usize) -> Box<Fault> {
        let (length, left) = (words[offset] >> 16, words.len() - offset);
        let raw = Raw { offset, opcode: words[offset] as u16, operands: &[] };
        match length {
            0 => raw.invalid("its word count is zero"),
            _ => raw.invalid(format!("it has {length} words, but the file ends after {left}")),
        }
    }

    /// Where the next instruction starts.
    #[inline]
    pub fn end(self) -> usize {
        self.offset + 1 + self.operands.len()
    }

    /// The opcode's layout if it is known, after checking that the required operands are there.
    #[inline]
    pub fn layout(self) -> Result<Option<&'static Layout>> {
        match grammar::layout(self.opcode) {
            Some(layout) if self.operands.len() < usize::from(layout.required) => {
                Err(self.invalid("it has too few operands"))
            }
            layout => Ok(layout),
        }
    }

    /// The id that the instruction defines.
    #[inline]
    pub fn result(self, layout: &Layout) -> Option<u32> {
        layout.has_result.then(|| self.operands[usize::from(layout.has_type)])
    }

    #[cold]
    pub fn invalid(self, cause: impl Display) -> Box<Fault> {
        Fault::invalid(self.offset, format!("{}: {cause}", grammar::name(self.opcode)))
    }

    #[cold]
    pub fn unknown(self, cause: impl Display) -> Box<Fault> {
        Box::new(Fault { is_unknown: true, ..*self.invalid(cause) })
    }

    #[cold]
    pub fn unknown_opcode(self) -> Box<Fault> {
        self.unknown("not in the grammar")
    }

    #[cold]
    pub fn unknown_operands(self) -> Box<Fault> {
        self.unknown("it has operands that the grammar does not know")
    }
}

/// The instructions of a range whose lengths have been checked.
pub fn instructions(words: &[u32], range: std::ops::Range<usize>) -> impl Iterator<Item = Raw<'_>> {
    let mut offset = range.start;
    std::iter::from_fn(move || {
        let raw = (offset < range.end).then(|| Raw::at(words, offset))?;
        offset = raw.end();
        Some(raw)
    })
}
