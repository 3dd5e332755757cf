//! Tells an instruction's ids from its literals.

use super::{Enumerants, Slot, layout, op};
use std::borrow::Cow;

/// Some of an instruction's words.
#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    Id(u32),
    Word(u32),
    /// A string, with its terminator.
    Text(&'a [u32]),
    /// All that is left, which the grammar does not explain.
    Unknown(&'a [u32]),
    /// A string with no terminator, or an enumerant without its parameters.
    Truncated,
}

/// The parameters of an enumerant, if it is known.
fn parameters(enumerants: Enumerants, number: u32) -> Option<&'static [Slot]> {
    let row = enumerants.binary_search_by_key(&number, |&(number, _)| number).ok()?;
    Some(enumerants[row].1)
}

/// The bytes of a string, up to its terminator.
pub fn text_bytes(words: &[u32]) -> Cow<'_, [u8]> {
    let is_in_text = |byte: &u8| *byte != 0;
    if cfg!(target_endian = "big") {
        return words.iter().flat_map(|word| word.to_le_bytes()).take_while(is_in_text).collect();
    }
    let bytes: &[u8] = bytemuck::cast_slice(words);
    bytes[..bytes.iter().copied().take_while(is_in_text).count()].into()
}

/// Visits each of `words` once, in order.
pub fn walk<'a>(slots: &[Slot], words: &'a [u32], visit: &mut impl FnMut(Piece<'a>)) {
    let mut walker = Walker { rest: words, visit };
    if walker.slots(slots).is_none() || !walker.rest.is_empty() {
        (walker.visit)(Piece::Unknown(walker.rest));
    }
}

struct Walker<'a, 'v, V> {
    rest: &'a [u32],
    visit: &'v mut V,
}

/// Each method gives none when it meets something unknown. They recurse only as deep as the grammar.
impl<'a, V: FnMut(Piece<'a>)> Walker<'a, '_, V> {
    fn slots(&mut self, slots: &[Slot]) -> Option<()> {
        slots.iter().try_for_each(|&slot| self.slot(slot))
    }

    fn take(&mut self, piece: fn(u32) -> Piece<'a>) {
        if let Some(&word) = self.rest.split_off_first() {
            (self.visit)(piece(word));
        }
    }

    fn take_all(&mut self, pattern: &[fn(u32) -> Piece<'a>]) {
        pattern.iter().cycle().take(self.rest.len()).for_each(|&piece| self.take(piece));
    }

    fn enumerant(&mut self, enumerants: Enumerants, number: u32) -> Option<()> {
        parameters(enumerants, number)?.iter().try_for_each(|&slot| {
            if self.rest.is_empty() && !matches!(slot, Slot::Words | Slot::Ids) {
                (self.visit)(Piece::Truncated);
            }
            self.slot(slot)
        })
    }

    fn slot(&mut self, slot: Slot) -> Option<()> {
        let Some(&first) = self.rest.first() else { return Some(()) };
        match slot {
            Slot::Id => self.take(Piece::Id),
            Slot::Word => self.take(Piece::Word),
            Slot::Ids => self.take_all(&[Piece::Id]),
            Slot::Words => self.take_all(&[Piece::Word]),
            Slot::IdWordPairs => self.take_all(&[Piece::Id, Piece::Word]),
            Slot::Cases => return None,
            Slot::Text => {
                let last = self.rest.iter().position(|word| word.to_le_bytes().contains(&0));
                let (text, rest) = self.rest.split_at(last.map_or(self.rest.len(), |at| at + 1));
                (self.visit)(last.map_or(Piece::Truncated, |_| Piece::Text(text)));
                self.rest = rest;
            }
            Slot::Operation => {
                let opcode = u16::try_from(first).ok().filter(|&it| it != op::SPEC_CONSTANT_OP)?;
                self.take(Piece::Word);
                self.slots(layout(opcode)?.slots)?;
            }
            Slot::ValueEnum(enumerants) => {
                self.take(Piece::Word);
                self.enumerant(enumerants, first)?;
            }
            Slot::BitEnum(enumerants) => {
                self.take(Piece::Word);
                let mut bits = (0..32).map(|bit| 1 << bit).filter(|bit| first & bit != 0);
                bits.try_for_each(|bit| self.enumerant(enumerants, bit))?;
            }
        }
        Some(())
    }
}
