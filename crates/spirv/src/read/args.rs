//! Ids that name globals, and the arguments of carried instructions.

use super::Reader;
use super::declarations::Declared;
use super::ids::Def;
use super::raw::{Fault, Raw, Result};
use crate::grammar::{self, Layout, Piece, Set, Slot, op};
use phiweb_ir::{Arg, Global, Location, Type, TypeDef};

/// Appends the arguments that `words` hold. After an unknown fault, those not understood are there as words.
pub fn decode(
    raw: Raw<'_>,
    slots: &[Slot],
    words: &[u32],
    args: &mut impl Extend<Arg>,
    mut resolve: impl FnMut(u32) -> Result<Arg>,
) -> Result<()> {
    let mut worst: Option<Box<Fault>> = None;
    grammar::walk(slots, words, &mut |piece| {
        let fault = match piece {
            Piece::Word(word) => return args.extend([Arg::Word(word)]),
            Piece::Id(id) => match resolve(id) {
                Ok(arg) => return args.extend([arg]),
                Err(fault) => {
                    args.extend([Arg::Word(id)]);
                    fault
                }
            },
            // Compilers copy source text in any encoding, and split it in the middle of a character.
            Piece::Text(words) => {
                return match str::from_utf8(&grammar::text_bytes(words)) {
                    Ok(text) => args.extend([Arg::Text(text.into())]),
                    Err(_) => args.extend(as_words(words)),
                };
            }
            Piece::Unknown(words) => {
                args.extend(as_words(words));
                raw.unknown_operands()
            }
            Piece::Truncated => raw.invalid("its last operand is cut short"),
        };
        if worst.as_ref().is_none_or(|worst| worst.is_unknown && !fault.is_unknown) {
            worst = Some(fault);
        }
    });
    worst.map_or(Ok(()), Err)
}

pub fn as_words(words: &[u32]) -> impl Iterator<Item = Arg> {
    words.iter().copied().map(Arg::Word)
}

impl Reader<'_> {
    /// Explains why `id` is not the `wanted` kind of thing.
    #[cold]
    pub(super) fn misuse(&self, raw: Raw<'_>, id: u32, wanted: &str) -> Box<Fault> {
        let declared = self.ids.global(id).map(|global| self.declared[global]);
        let unseen = self.has_unseen_ids && (1..self.ids.bound()).contains(&(id as usize));
        match (self.ids.get(id), declared) {
            (Def::Missing, _) if !unseen && raw.opcode == op::ENTRY_POINT => {
                raw.invalid(format!("%{id} is not defined here; is the file cut short?"))
            }
            (Def::Missing, _) if !unseen => raw.invalid(format!("%{id} is not defined here")),
            (Def::Missing, _) | (_, Some(Declared::Hidden)) => {
                raw.unknown(format!("%{id} is defined by words that are not understood"))
            }
            (Def::Foreign | Def::Opaque, _) => {
                raw.invalid(format!("%{id} belongs to another function"))
            }
            (_, Some(Declared::Later | Declared::LaterPointer)) => {
                raw.invalid(format!("%{id} is used before it is defined"))
            }
            _ => raw.invalid(format!("%{id} is not {wanted}")),
        }
    }

    #[inline]
    pub(super) fn lookup(&self, id: u32) -> Option<(Global, Declared)> {
        self.ids.global(id).map(|global| (global, self.declared[global]))
    }

    #[inline(always)]
    pub(super) fn ty(&self, raw: Raw<'_>, id: u32) -> Result<Type> {
        match self.lookup(id) {
            Some((_, Declared::Type { ty, .. })) => Ok(ty),
            _ => Err(self.misuse(raw, id, "a type")),
        }
    }

    /// A global that has a value: a constant or a variable.
    pub(super) fn global_value(&self, raw: Raw<'_>, id: u32) -> Result<Global> {
        match self.lookup(id) {
            Some((global, Declared::Value(_))) => Ok(global),
            _ => Err(self.misuse(raw, id, "a constant or a global variable")),
        }
    }

    /// Any global, perhaps one that is declared later.
    pub(super) fn global_arg(&self, raw: Raw<'_>, id: u32) -> Result<Arg> {
        match self.lookup(id) {
            Some((_, Declared::Type { ty, .. })) => Ok(Arg::Type(ty)),
            Some((global, _)) => Ok(Arg::Global(global)),
            None => Err(self.misuse(raw, id, "declared at module level")),
        }
    }

    /// What an `OpLine` says.
    pub(super) fn location(&self, raw: Raw<'_>) -> Result<Location> {
        match self.lookup(raw.operands[0]) {
            Some((file, Declared::String)) => {
                Ok(Location::new(file, raw.operands[1], raw.operands[2]))
            }
            _ => Err(self.misuse(raw, raw.operands[0], "a string")),
        }
    }

    /// The set of an extended instruction.
    pub(super) fn set_of(&self, raw: Raw<'_>) -> Result<Option<(Global, Set)>> {
        if !matches!(raw.opcode, op::EXT_INST | op::EXT_INST_WITH_FORWARD_REFS_KHR) {
            return Ok(None);
        }
        match self.lookup(raw.operands[2]) {
            Some((global, Declared::Set(set))) => Ok(Some((global, set))),
            _ => Err(self.misuse(raw, raw.operands[2], "an imported instruction set")),
        }
    }

    /// The slots and words of an instruction's operands. An extended instruction's set and number
    /// go straight to `args`.
    pub(super) fn operand_slots<'a>(
        &self,
        raw: Raw<'a>,
        layout: &Layout,
        args: &mut Vec<Arg>,
    ) -> Result<(&'static [Slot], &'a [u32])> {
        let Some((global, set)) = self.set_of(raw)? else {
            return Ok((layout.slots, &raw.operands[layout.prefix()..]));
        };
        let number = raw.operands[3];
        args.extend([Arg::Global(global), Arg::Word(number)]);
        let slots = set.slots(number).ok_or_else(|| {
            raw.unknown(format!("instruction {number} of set %{} is not known", raw.operands[2]))
        })?;
        Ok((slots, &raw.operands[4..]))
    }

    pub(super) fn may_be_pointer(&self, ty: Type) -> bool {
        match self.globals.type_def(ty) {
            Some(TypeDef::Carried(def)) => def.opcode() == op::TYPE_UNTYPED_POINTER_KHR,
            def => matches!(def, Some(TypeDef::Pointer(..))),
        }
    }
}
