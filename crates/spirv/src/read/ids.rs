//! What each id stands for, in one word.

use super::raw::{Raw, Result};
use phiweb_ir::{Block, Global, Inst, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Def {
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

const GLOBAL: u32 = 1;
const VALUE: u32 = 2;
const PENDING: u32 = 3;
const BLOCK: u32 = 4;

pub struct Ids(Vec<u32>);

impl Ids {
    /// Zeroed memory costs nothing until it is touched, so a sparse module stays cheap.
    pub fn new(bound: usize) -> Self {
        Self(vec![0; bound])
    }

    pub fn bound(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn payload(&self, id: u32, tag: u32) -> Option<u32> {
        self.0.get(id as usize).filter(|&entry| entry & 15 == tag).map(|entry| entry >> 4)
    }

    /// [`get`](Self::get) for one kind, which takes no jump table. So do the next three.
    #[inline(always)]
    pub fn value(&self, id: u32) -> Option<Value> {
        self.payload(id, VALUE).map(Value::from_raw)
    }

    #[inline(always)]
    pub fn global(&self, id: u32) -> Option<Global> {
        self.payload(id, GLOBAL).map(Global::from_raw)
    }

    #[inline(always)]
    pub fn block(&self, id: u32) -> Option<Block> {
        self.payload(id, BLOCK).map(Block::from_raw)
    }

    #[inline(always)]
    pub fn is_pending(&self, id: u32) -> bool {
        self.payload(id, PENDING).is_some()
    }

    #[inline]
    pub fn get(&self, id: u32) -> Def {
        let entry = self.0.get(id as usize).copied().unwrap_or(0);
        let payload = entry >> 4;
        match entry & 15 {
            GLOBAL => Def::Global(Global::from_raw(payload)),
            VALUE => Def::Value(Value::from_raw(payload)),
            PENDING => Def::Pending(payload as usize),
            BLOCK => Def::Block(Block::from_raw(payload)),
            5 => Def::Void(Inst::from_raw(payload)),
            6 => Def::Foreign,
            7 => Def::Opaque,
            8 => Def::Group,
            _ => Def::Missing,
        }
    }

    /// Changes the meaning of an id that has been defined.
    #[inline]
    pub fn set(&mut self, id: u32, def: Def) {
        let (tag, payload) = match def {
            Def::Missing => (0, 0),
            Def::Global(global) => (GLOBAL, global.raw()),
            Def::Value(value) => (VALUE, value.raw()),
            Def::Pending(offset) => (PENDING, offset as u32),
            Def::Block(block) => (BLOCK, block.raw()),
            Def::Void(inst) => (5, inst.raw()),
            Def::Foreign => (6, 0),
            Def::Opaque => (7, 0),
            Def::Group => (8, 0),
        };
        self.0[id as usize] = payload << 4 | tag;
    }

    #[inline]
    pub fn define(&mut self, raw: Raw<'_>, id: u32, def: Def) -> Result<()> {
        match self.0.get(id as usize) {
            Some(0) if id != 0 => self.set(id, def),
            Some(1..) => return Err(raw.invalid(format!("%{id} is defined twice"))),
            _ => {
                let cause = format!("%{id} is not above 0 and below the bound {}", self.bound());
                return Err(raw.invalid(cause));
            }
        }
        Ok(())
    }
}
