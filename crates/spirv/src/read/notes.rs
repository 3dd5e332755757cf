//! Names and decorations, which come before the ids that they describe. Groups are expanded.

use super::Reader;
use super::args::{as_words, decode};
use super::ids::Def;
use super::raw::{Raw, Result};
use crate::grammar::{self, DECORATION, Piece, Slot, op};
use crate::numbers::FLAG_DECORATIONS;
use phiweb_ir::{Arg, Carried, Decoration, Effects, Function, Global, Inst, Local};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::ops::Range;

/// How many words of decorations groups may add to a module, beyond as many as it has.
const MOST_FROM_GROUPS: usize = 1 << 22;

#[derive(Clone, Copy)]
struct Note {
    target: u32,
    member: Option<u32>,
    /// The instruction that holds the name or decoration, perhaps for a group.
    offset: u32,
}

#[derive(Default)]
pub struct Notes {
    /// Sorted by target, and then in the module's order.
    sorted: Vec<Note>,
    /// For each id, one more than the position of its first note, or zero.
    first: Vec<u32>,
    /// The ids inside functions that have notes, each after its home, in order.
    locals: Vec<(usize, u32)>,
    /// Whether anything is decorated volatile.
    pub any_volatile: bool,
}

enum Content<'a> {
    Name(Cow<'a, str>),
    Decoration(u32, SmallVec<[Arg; 2]>),
}

impl Notes {
    /// The ids that have notes, in the function with these word offsets.
    pub fn locals_in(&self, function: &Range<usize>) -> impl Iterator<Item = u32> {
        let [start, end] = [function.start, function.end]
            .map(|offset| self.locals.partition_point(|&(home, _)| home < offset));
        self.locals[start..end].iter().map(|&(_, id)| id)
    }

    fn positions(&self, id: u32) -> Range<usize> {
        let Some(start) = self.first.get(id as usize).and_then(|first| first.checked_sub(1)) else {
            return 0..0;
        };
        let count = self.sorted[start as usize..].iter().take_while(|it| it.target == id).count();
        start as usize..start as usize + count
    }
}

fn is_for_member(opcode: u16) -> bool {
    matches!(
        opcode,
        op::MEMBER_NAME
            | op::MEMBER_DECORATE
            | op::MEMBER_DECORATE_STRING
            | op::MEMBER_DECORATE_ID_EXT
    )
}

/// The words after the target and member.
fn payload<'a>(raw: Raw<'a>) -> &'a [u32] {
    &raw.operands[1 + usize::from(is_for_member(raw.opcode))..]
}

impl<'a> Reader<'a> {
    pub(super) fn index_notes(&mut self, offsets: &[usize]) -> Result<()> {
        let all = offsets.iter().map(|&offset| Raw::at(self.words, offset));
        let applies_group =
            |raw: &Raw<'_>| matches!(raw.opcode, op::GROUP_DECORATE | op::GROUP_MEMBER_DECORATE);
        let mut notes = Vec::with_capacity(offsets.len());
        for raw in all.clone().filter(|raw| !applies_group(raw)) {
            let member = is_for_member(raw.opcode).then(|| raw.operands[1]);
            notes.push(Note { target: raw.operands[0], member, offset: raw.offset as u32 });
            self.notes.any_volatile |= payload(raw) == [Decoration::VOLATILE];
        }
        notes.sort_by_key(|note| note.target);

        let (direct, mut added) = (notes.len(), 0);
        for raw in all.filter(applies_group) {
            let (group, stride) =
                (raw.operands[0], 1 + usize::from(raw.opcode != op::GROUP_DECORATE));
            if self.ids.get(group) != Def::Group {
                return Err(raw.invalid(format!("%{group} is not a decoration group")));
            }
            let start = notes[..direct].partition_point(|note| note.target < group);
            let end = notes[..direct].partition_point(|note| note.target <= group);
            for target in raw.operands[1..].chunks(stride) {
                let length = |note: &Note| self.words[note.offset as usize] as usize >> 16;
                added += notes[start..end].iter().map(length).sum::<usize>();
                if added > MOST_FROM_GROUPS + self.words.len() {
                    let cause = format!("groups expand past the limit of {MOST_FROM_GROUPS} words");
                    return Err(raw.invalid(cause));
                }
                let (target, member) = (target[0], target.get(1).copied());
                for position in start..end {
                    notes.push(Note { target, member, ..notes[position] });
                }
            }
        }
        // A group's own name does not pass to its targets.
        let mut position = 0..;
        notes.retain(|note| {
            position.next() < Some(direct) || self.words[note.offset as usize] as u16 != op::NAME
        });
        notes.sort_by_key(|note| note.target);

        let bound = notes.last().map_or(0, |last| self.ids.bound().min(last.target as usize + 1));
        self.notes.first = vec![0; bound];
        for (position, note) in notes.iter().enumerate().rev() {
            let raw = Raw::at(self.words, note.offset as usize);
            let first = self.notes.first.get_mut(note.target as usize);
            *first.ok_or_else(|| raw.invalid(format!("%{} is not defined", note.target)))? =
                position as u32 + 1;
        }
        let locals = notes.iter().filter_map(|it| Some((self.ids.home(it.target)?, it.target)));
        self.notes.locals = locals.collect();
        self.notes.locals.dedup();
        self.notes.locals.sort_unstable();
        self.notes.sorted = notes;
        Ok(())
    }

    fn content(&self, note: Note) -> Result<Content<'a>> {
        let raw = Raw::at(self.words, note.offset as usize);
        if matches!(raw.opcode, op::NAME | op::MEMBER_NAME) {
            let mut is_whole = true;
            let mut check = |piece| is_whole &= matches!(piece, Piece::Text(_));
            grammar::walk(&[Slot::Text], payload(raw), &mut check);
            let name = match grammar::text_bytes(payload(raw)) {
                Cow::Borrowed(bytes) => String::from_utf8_lossy(bytes),
                Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
            };
            return match is_whole {
                true => Ok(Content::Name(name)),
                false => Err(raw.invalid("the name does not end where the instruction does")),
            };
        }
        let mut args = SmallVec::new();
        let slots = [Slot::ValueEnum(&DECORATION)];
        decode(raw, &slots, payload(raw), &mut args, |id| match self.ids.get(id) {
            Def::Global(_) => self.global_arg(raw, id),
            Def::Missing | Def::Group => Err(self.misuse(raw, id, "a global")),
            _ => Err(raw.unknown(format!("its operand %{id} is inside a function"))),
        })?;
        args.remove(0);
        Ok(Content::Decoration(payload(raw)[0], args))
    }

    /// Gives `global` the notes of `id`: its own, or those of an imported function's `parameter`.
    pub(super) fn annotate_global(
        &mut self,
        id: u32,
        global: Global,
        parameter: Option<u32>,
    ) -> Result<()> {
        for position in self.notes.positions(id) {
            let note = self.notes.sorted[position];
            match (self.content(note), parameter.or(note.member)) {
                (Ok(Content::Name(name)), None) => self.globals.to_mut().set_name(global, &name),
                (Ok(Content::Name(name)), Some(member)) => {
                    self.globals.to_mut().add_member_name(global, member, &name);
                }
                (Ok(Content::Decoration(kind, args)), member) => {
                    self.globals
                        .to_mut()
                        .decorations_mut(global)
                        .push(Decoration::with_args(kind, member, args));
                }
                (Err(fault), _) if fault.is_unknown && parameter.is_none() => {
                    self.pass_through(*fault, "it");
                    self.keep_as_words(note);
                }
                (Err(fault), _) => return Err(fault),
            }
        }
        Ok(())
    }

    /// Fails as applying the notes of `id` would.
    pub(super) fn check_notes(&self, id: u32) -> Result<()> {
        self.notes.positions(id).try_for_each(|at| self.content(self.notes.sorted[at]).map(drop))
    }

    pub(super) fn annotate_local(
        &self,
        id: u32,
        function: &mut Function,
        local: Local,
    ) -> Result<()> {
        for &note in &self.notes.sorted[self.notes.positions(id)] {
            if note.member.is_some() {
                let raw = Raw::at(self.words, note.offset as usize);
                return Err(raw.invalid(format!("%{id} is not a struct type")));
            }
            match self.content(note)? {
                Content::Name(name) => function.set_name(local, &name),
                Content::Decoration(kind, args) => {
                    let flag = FLAG_DECORATIONS.iter().find(|&&(number, _)| number == kind);
                    if let (Some(&(_, flag)), Local::Value(value)) = (flag, local) {
                        let inst = Inst::defining(value);
                        function.set_flags(inst, function.flags(inst) | flag);
                    } else {
                        function
                            .decorations_mut(local)
                            .push(Decoration::with_args(kind, None, args));
                    }
                }
            }
        }
        Ok(())
    }

    /// Keeps the notes of ids inside words that pass through, and refuses those of undefined ids.
    pub(super) fn keep_stray_notes(&mut self) -> Result<()> {
        for position in 0..self.notes.sorted.len() {
            let note = self.notes.sorted[position];
            match self.ids.get(note.target) {
                Def::Missing if self.globals.hidden_id_bound().is_none() => {
                    let raw = Raw::at(self.words, note.offset as usize);
                    return Err(raw.invalid(format!("%{} is not defined", note.target)));
                }
                Def::Missing | Def::Opaque => self.keep_as_words(note),
                _ => {}
            }
        }
        Ok(())
    }

    fn keep_as_words(&mut self, note: Note) {
        let raw = Raw::at(self.words, note.offset as usize);
        let opcode = match (raw.opcode, note.member) {
            (op::DECORATE, Some(_)) => op::MEMBER_DECORATE,
            (op::DECORATE_STRING, Some(_)) => op::MEMBER_DECORATE_STRING,
            (op::DECORATE_ID, Some(_)) => op::MEMBER_DECORATE_ID_EXT,
            (opcode, _) => opcode,
        };
        let place = [note.target].into_iter().chain(note.member).map(Arg::Word);
        let args = place.chain(as_words(payload(raw))).collect();
        self.globals.to_mut().directives_mut().push(Carried::new(opcode, Effects::empty(), args));
    }
}
