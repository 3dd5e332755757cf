//! What each id stands for, in one word.
//!
//! An id inside a function is kept as a number within that function's range of word offsets: its
//! instruction's offset, or the range's start plus its index. That fits, as a function has more words
//! than values or blocks. So one comparison tells whether an id belongs to the function being read,
//! and nothing has to be cleared between functions.

use super::raw::{Fault, Raw, Result};
use crate::grammar::{Layout, op};
use phiweb_ir::{Block, Global, Inst, Value};
use std::hint::select_unpredictable;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Def {
    /// Not defined, or only in a later function.
    Missing,
    Global(Global),
    Value(Value),
    /// A result of this function that has not been reached yet, with its instruction's offset.
    Pending(usize),
    Block(Block),
    /// An instruction of this function that has an id but gives no value.
    Void(Inst),
    /// Belongs to a function that has been read.
    Foreign,
    /// Belongs to a function that passes through untouched.
    Opaque,
    Group,
}

/// The bits of an entry below its tag.
const PAYLOAD: u32 = (1 << 28) - 1;
const GLOBAL: u32 = 1 << 28;
const OPAQUE: u32 = 2 << 28;
const GROUP: u32 = 3 << 28;
// The tags from here on are those of ids inside functions.
const VALUE: u32 = 4 << 28;
const PENDING: u32 = 5 << 28;
const BLOCK: u32 = 6 << 28;
const VOID: u32 = 7 << 28;

pub struct Ids {
    entries: Vec<u32>,
    /// By global, the entry of the latest value that stood for it. Then a zero, for all other ids.
    leaves: Vec<u32>,
    /// The first word offset of the function being read, and how many words it has.
    start: u32,
    length: u32,
}

impl Ids {
    /// Zeroed memory costs nothing until it is touched, so a sparse module stays cheap. But a page that
    /// is read before it is written faults twice, so those that a dense module uses are written now.
    pub fn new(bound: usize, words: usize) -> Self {
        let mut entries = vec![0; bound];
        entries[..bound.min(words)].fill(std::hint::black_box(0));
        Self { entries, leaves: vec![0], start: 0, length: 0 }
    }

    pub fn make_room_for_leaves(&mut self, globals: usize) {
        self.leaves.resize(globals + 1, 0);
    }

    /// Lets `value` stand for `global` in this function.
    pub fn set_leaf(&mut self, global: Global, value: Value) {
        self.leaves[global.index()] = self.local_entry(VALUE, value.raw());
    }

    pub fn bound(&self) -> usize {
        self.entries.len()
    }

    /// Makes the function with these word offsets the one being read.
    pub fn enter(&mut self, function: Range<usize>) {
        (self.start, self.length) = (function.start as u32, function.len() as u32);
    }

    #[inline(always)]
    fn entry(&self, id: u32) -> u32 {
        self.entries.get(id as usize).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn local_entry(&self, tag: u32, index: u32) -> u32 {
        debug_assert!(index < self.length, "a function has more words than values or blocks");
        tag | (self.start + index)
    }

    /// The index in `entry`, if that is of this function and has `tag`.
    #[inline(always)]
    fn local_index(&self, entry: u32, tag: u32) -> Option<u32> {
        Some(entry.wrapping_sub(tag | self.start)).filter(|&index| index < self.length)
    }

    /// [`get`](Self::get) for one kind, which takes no jump table. So do the next three.
    #[inline(always)]
    pub fn value(&self, id: u32) -> Option<Value> {
        self.local_index(self.entry(id), VALUE).map(Value::from_raw)
    }

    /// A value, or the [leaf](Self::set_leaf) of a global. Operands mix the two at random, so no
    /// branch tells them apart: a leaf's entry is above its global's, and any other id finds zero.
    #[inline(always)]
    pub fn operand(&self, id: u32) -> Option<Value> {
        let entry = self.entry(id);
        let leaf = self.leaves[((entry ^ GLOBAL) as usize).min(self.leaves.len() - 1)];
        self.local_index(entry.max(leaf), VALUE).map(Value::from_raw)
    }

    #[inline(always)]
    pub fn block(&self, id: u32) -> Option<Block> {
        self.local_index(self.entry(id), BLOCK).map(Block::from_raw)
    }

    #[inline(always)]
    pub fn global(&self, id: u32) -> Option<Global> {
        Some(self.entry(id) ^ GLOBAL).filter(|&index| index <= PAYLOAD).map(Global::from_raw)
    }

    /// A word offset within the function that defines `id`, if one does.
    pub fn home(&self, id: u32) -> Option<usize> {
        Some(self.entry(id)).filter(|&entry| entry >= VALUE).map(|it| (it & PAYLOAD) as usize)
    }

    pub fn get(&self, id: u32) -> Def {
        let (tag, payload) = (self.entry(id) & !PAYLOAD, self.entry(id) & PAYLOAD);
        let index = payload.wrapping_sub(self.start);
        match tag {
            GLOBAL => Def::Global(Global::from_raw(payload)),
            OPAQUE => Def::Opaque,
            GROUP => Def::Group,
            VALUE.. if payload < self.start => Def::Foreign,
            VALUE if index < self.length => Def::Value(Value::from_raw(index)),
            PENDING if index < self.length => Def::Pending(payload as usize),
            BLOCK if index < self.length => Def::Block(Block::from_raw(index)),
            VOID if index < self.length => Def::Void(Inst::from_raw(index)),
            _ => Def::Missing,
        }
    }

    /// Changes the meaning of an id that has been defined.
    #[inline(always)]
    pub fn set(&mut self, id: u32, def: Def) {
        let local = |tag: u32, index: u32| self.local_entry(tag, index);
        self.entries[id as usize] = match def {
            Def::Global(global) => GLOBAL | global.raw(),
            Def::Opaque => OPAQUE,
            Def::Group => GROUP,
            Def::Value(value) => local(VALUE, value.raw()),
            Def::Pending(offset) => PENDING | offset as u32,
            Def::Block(block) => local(BLOCK, block.raw()),
            Def::Void(inst) => local(VOID, inst.raw()),
            Def::Missing | Def::Foreign => {
                unreachable!("these follow from the function being read")
            }
        };
    }

    #[inline(always)]
    pub fn define(&mut self, raw: Raw<'_>, id: u32, def: Def) -> Result<()> {
        if id == 0 || self.entries.get(id as usize) != Some(&0) {
            return Err(self.refusal(raw, id));
        }
        self.set(id, def);
        Ok(())
    }

    /// Defines the result of an instruction in a function, if it has one: a label as `next_block`, and
    /// any other as pending.
    ///
    /// Which of the three it is cannot be predicted, so no branch asks. Without a result, the entry
    /// of id 0 is given the zero that it has.
    #[inline(always)]
    pub fn announce(&mut self, raw: Raw<'_>, layout: &Layout, next_block: Block) -> Result<()> {
        let Some(&word) = raw.operands.get(usize::from(layout.has_type)) else { return Ok(()) };
        let (label, pending) =
            (self.local_entry(BLOCK, next_block.raw()), PENDING | raw.offset as u32);
        let entry = select_unpredictable(raw.opcode == op::LABEL, label, pending);
        let id = select_unpredictable(layout.has_result, word, 0);
        let is_allowed = select_unpredictable(layout.has_result, word, 1) != 0;
        match self.entries.get_mut(id as usize) {
            Some(place @ 0) if is_allowed => {
                *place = select_unpredictable(layout.has_result, entry, 0);
                Ok(())
            }
            _ => Err(self.refusal(raw, id)),
        }
    }

    #[cold]
    fn refusal(&self, raw: Raw<'_>, id: u32) -> Box<Fault> {
        raw.invalid(match self.entry(id) {
            0 => format!("%{id} is not above 0 and below the bound {}", self.bound()),
            _ => format!("%{id} is defined twice"),
        })
    }
}
