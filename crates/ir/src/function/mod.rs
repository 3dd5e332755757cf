//! A function's storage: small records in arenas, with operands and words in pools.

mod annotations;
mod blocks;
mod edit;
mod read;
mod registers;
mod revision;
mod rewrite;
mod uses;

pub use annotations::{Local, Location};
pub use blocks::Merge;
pub use edit::Cursor;
pub use revision::Revision;

use crate::{Block, Flags, Global, Inst, Instruction, Op, Operand, Register, Type, Value};
use annotations::Annotations;
use blocks::BlockRecord;
use index_vec::IndexVec;
use registers::RegisterRecord;
use revision::Revisions;
use std::sync::OnceLock;
use uses::UseLists;

/// Stands for a missing link, block or slot.
const NONE: u32 = u32::MAX;

#[inline]
fn linked(raw: u32) -> Option<Inst> {
    (raw != NONE).then(|| Inst::from_raw(raw))
}

#[derive(Clone, Copy, Debug)]
struct InstRecord {
    op: Op,
    flags: Flags,
    removed: bool,
    writes_register: bool,
    ty: Type,
    block: u32,
    previous: u32,
    next: u32,
    first_slot: u32,
    operand_count: u32,
    /// Where the word pool holds a count and then that many words.
    words: u32,
}

const _: () = assert!(size_of::<InstRecord>() == 32 && size_of::<Operand>() == 12);

/// A function body: blocks of instructions over SSA values and registers.
///
/// Insertion and removal take constant time. Use lists are built when first asked for, kept up by
/// every edit from then on, and dropped by bulk edits such as [`Function::rewrite_all_uses`].
#[derive(Clone, Debug)]
pub struct Function {
    global: Global,
    return_type: Type,
    parameters: Vec<Value>,
    insts: IndexVec<Inst, InstRecord>,
    slots: Vec<Operand>,
    words: Vec<u32>,
    /// By instruction, the slot of its destination; only as long as it needs to be for the last.
    destinations: Vec<u32>,
    blocks: IndexVec<Block, BlockRecord>,
    registers: IndexVec<Register, RegisterRecord>,
    annotations: Annotations,
    /// Boxed, so that the compiler may take a `&Function` to be constant and keep its fields at hand.
    use_lists: Box<OnceLock<UseLists>>,
    revisions: Revisions,
}

impl Function {
    /// The body of the function that `global` declares, with an empty entry block.
    pub fn new(global: Global, parameters: &[Type], return_type: Type) -> Self {
        Self::with_room(global, parameters, return_type, [1, parameters.len(), 0])
    }

    /// As [`new`](Self::new), with room for so many blocks, instructions and operands.
    #[doc(hidden)]
    pub fn with_room(
        global: Global,
        parameters: &[Type],
        return_type: Type,
        room: [usize; 3],
    ) -> Self {
        let mut function = Self {
            global,
            return_type,
            parameters: Vec::with_capacity(parameters.len()),
            insts: IndexVec::new(),
            slots: Vec::new(),
            words: Vec::new(),
            destinations: Vec::new(),
            blocks: IndexVec::new(),
            registers: IndexVec::new(),
            annotations: Annotations::default(),
            use_lists: Box::default(),
            revisions: Revisions::new(),
        };
        function.reserve(room[0], room[1], room[2]);
        // Every instruction without words points at this empty list.
        function.words.push(0);
        let entry = function.add_block();
        for &ty in parameters {
            let inst = function.create(Instruction::new(Op::Param, ty, &[]));
            function.insts[inst].block = entry.raw();
            function.parameters.push(inst.value());
        }
        function
    }

    /// Makes room for so many more blocks, instructions and operands.
    pub fn reserve(&mut self, blocks: usize, insts: usize, operands: usize) {
        self.blocks.reserve(blocks);
        self.words.reserve(4 * blocks + insts / 4);
        self.insts.reserve(insts);
        self.slots.reserve(operands);
    }

    /// About how many bytes the body takes, with what has been removed from it.
    #[doc(hidden)]
    #[inline]
    pub fn footprint(&self) -> usize {
        size_of_val(&self.insts.raw[..])
            + size_of_val(&self.slots[..])
            + size_of_val(&self.words[..])
            + size_of_val(&self.blocks.raw[..])
            + size_of_val(&self.registers.raw[..])
            + self.annotations.inherited_bytes
    }

    /// The global that declares this function, and holds its name and decorations.
    #[inline]
    pub fn global(&self) -> Global {
        self.global
    }

    /// The type returned.
    #[inline]
    pub fn return_type(&self) -> Type {
        self.return_type
    }

    /// The parameters, in order.
    #[inline]
    pub fn parameters(&self) -> &[Value] {
        &self.parameters
    }
}
