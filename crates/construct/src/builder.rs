//! SSA construction while the code is still being emitted, with the interface of Braun et al.
//! ("Simple and Efficient Construction of Static Single Assignment Form", 2013).
//!
//! Their lookup walks back through every join, which costs variables times blocks. This one goes
//! only a few sealed single-predecessor blocks back, and then hands out a placeholder. At the end
//! the placeholders are loads for a [`Constructor`], so the result is pruned and has no redundant
//! phis, in irreducible loops too.

use alloc::vec::Vec;

use hashbrown::HashMap;
use phiweb_core::{AccessVisitor, Block, Graph, Program, Site, Value, Variable, Variables};

use crate::{Constructor, NONE, Plan};

/// How many blocks a read looks back through before it settles for a placeholder.
const LOOK_BACK: usize = 4;

/// Gives a front end the value of a variable at once, before the rest of the function exists.
///
/// A read that cannot be answered yet gives a placeholder: a new value of the caller's that stands
/// for the variable at the top of a block. [`finish`](Self::finish) says which phi or other value
/// replaces each.
///
/// ```
/// use phiweb_construct::{Definition, SsaBuilder, Value};
///
/// let [zero, i, next] = [0, 1, 2].map(Value::new);
/// let mut builder = SsaBuilder::default();
/// let counter = builder.declare_variable(None);
/// let [entry, body, exit] = [(); 3].map(|()| builder.declare_block());
///
/// builder.write(counter, entry, zero);
/// builder.add_edge(entry, body);
/// assert_eq!(builder.read(counter, body, || i), i); // The back edge is still to come.
/// builder.write(counter, body, next);
/// builder.add_edge(body, body);
/// builder.add_edge(body, exit);
/// builder.seal(body);
/// builder.seal(exit);
/// assert_eq!(builder.read(counter, exit, || unreachable!()), next);
///
/// let plan = builder.finish();
/// let phi = plan.phis().in_block(body)[0];
/// assert_eq!(plan.replacement(i), Some(Definition::Phi(phi)));
/// assert!(plan.phis().incoming(phi).eq([
///     (entry, Definition::Value(zero)),
///     (body, Definition::Value(next)),
/// ]));
/// ```
#[derive(Clone, Debug, Default)]
pub struct SsaBuilder {
    record: Record,
    /// The slot of each variable and block, but for the variable's latest.
    older_slots: HashMap<(Variable, Block), u32>,
    constructor: Constructor,
}

/// What has been emitted, as far as variables go.
#[derive(Clone, Debug, Default)]
struct Record {
    blocks: Vec<BlockState>,
    edges: Vec<EdgeLink>,
    variables: Vec<VariableState>,
    slots: Vec<Slot>,
}

#[derive(Clone, Copy, Debug)]
struct BlockState {
    first_edge: u32,
    last_edge: u32,
    last_slot: u32,
    predecessors: Predecessors,
    sealed: bool,
    /// A bit for each variable that has a slot here, by its index modulo 64.
    filter: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Predecessors {
    None,
    One(Block),
    Several,
}

#[derive(Clone, Copy, Debug)]
struct EdgeLink {
    target: Block,
    next: u32,
}

#[derive(Clone, Copy, Debug)]
struct VariableState {
    initial: Option<Value>,
    latest_slot: u32,
}

/// One variable in one block.
#[derive(Clone, Copy, Debug)]
struct Slot {
    variable: Variable,
    block: Block,
    /// The placeholder for its value at the top, or `NONE`.
    placeholder: u32,
    current: Value,
    written: bool,
    previous_in_block: u32,
}

impl SsaBuilder {
    /// A builder for a function with no blocks yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts on another function, in the same memory.
    pub fn clear(&mut self) {
        self.record.blocks.clear();
        self.record.edges.clear();
        self.record.variables.clear();
        self.record.slots.clear();
        // Clearing takes time in proportion to the capacity.
        if self.older_slots.capacity() > 64 * self.older_slots.len().max(64) {
            self.older_slots = HashMap::default();
        }
        self.older_slots.clear();
    }

    /// A new variable. Ids count up from 0.
    ///
    /// Before its first write it holds `initial`, which must be usable anywhere, or is undefined.
    #[inline]
    pub fn declare_variable(&mut self, initial: Option<Value>) -> Variable {
        self.record.variables.push(VariableState { initial, latest_slot: NONE });
        Variable::new(self.record.variables.len() - 1)
    }

    /// A new block. Ids count up from 0, which is the entry.
    #[inline]
    pub fn declare_block(&mut self) -> Block {
        let is_entry = self.record.blocks.is_empty();
        self.record.blocks.push(BlockState {
            first_edge: NONE,
            last_edge: NONE,
            last_slot: NONE,
            predecessors: if is_entry { Predecessors::Several } else { Predecessors::None },
            sealed: false,
            filter: 0,
        });
        Block::new(self.record.blocks.len() - 1)
    }

    /// Adds an edge in the next successor slot of `from`, which can then take no more writes.
    ///
    /// # Panics
    ///
    /// If `to` is sealed.
    #[inline]
    pub fn add_edge(&mut self, from: Block, to: Block) {
        let Record { blocks, edges, .. } = &mut self.record;
        let target = &mut blocks[to.index()];
        assert!(!target.sealed, "an edge was added to {to} after it was sealed");
        target.predecessors = match target.predecessors {
            Predecessors::None => Predecessors::One(from),
            Predecessors::One(only) if only == from => Predecessors::One(from),
            _ => Predecessors::Several,
        };
        let (source, link) = (&mut blocks[from.index()], edges.len() as u32);
        match edges.get_mut(core::mem::replace(&mut source.last_edge, link) as usize) {
            Some(last) => last.next = link,
            None => source.first_edge = link,
        }
        edges.push(EdgeLink { target: to, next: NONE });
    }

    /// Promises that `block` gets no more predecessors. Sealing early saves placeholders; it does
    /// not change the phis.
    #[inline]
    pub fn seal(&mut self, block: Block) {
        self.record.blocks[block.index()].sealed = true;
    }

    /// From here on in `block`, `variable` holds `value`.
    ///
    /// # Panics
    ///
    /// If an edge already leaves `block`.
    #[inline]
    pub fn write(&mut self, variable: Variable, block: Block, value: Value) {
        let open = self.record.blocks[block.index()].first_edge == NONE;
        assert!(open, "{variable} was written in {block} after an edge left it");
        let slot =
            self.find(variable, block).unwrap_or_else(|| self.add_slot(variable, block, value));
        let slot = &mut self.record.slots[slot];
        (slot.current, slot.written) = (value, true);
    }

    /// What `variable` holds at the current end of `block`.
    ///
    /// If that is not yet known, `placeholder` is called for a value that is not in use. Its id
    /// indexes a table, so ids should be dense.
    #[inline]
    pub fn read(
        &mut self,
        variable: Variable,
        mut block: Block,
        placeholder: impl FnOnce() -> Value,
    ) -> Value {
        for step in 0..=LOOK_BACK {
            if let Some(slot) = self.find(variable, block) {
                return self.record.slots[slot].current;
            }
            match self.record.blocks[block.index()] {
                BlockState { sealed: true, predecessors: Predecessors::One(only), .. }
                    if step < LOOK_BACK =>
                {
                    block = only
                }
                _ => break,
            }
        }
        let value = placeholder();
        let slot = self.add_slot(variable, block, value);
        self.record.slots[slot].placeholder = value.raw();
        value
    }

    #[inline]
    fn find(&self, variable: Variable, block: Block) -> Option<usize> {
        if self.record.blocks[block.index()].filter & filter_bit(variable) == 0 {
            return None;
        }
        let latest = self.record.variables[variable.index()].latest_slot as usize;
        if self.record.slots.get(latest)?.block == block {
            return Some(latest);
        }
        self.older_slots.get(&(variable, block)).map(|&slot| slot as usize)
    }

    #[inline]
    fn add_slot(&mut self, variable: Variable, block: Block, current: Value) -> usize {
        let Record { blocks, variables, slots, .. } = &mut self.record;
        let index = slots.len() as u32;
        let older = core::mem::replace(&mut variables[variable.index()].latest_slot, index);
        if let Some(slot) = slots.get(older as usize) {
            self.older_slots.insert((variable, slot.block), older);
        }
        let state = &mut blocks[block.index()];
        state.filter |= filter_bit(variable);
        let previous_in_block = core::mem::replace(&mut state.last_slot, index);
        slots.push(Slot {
            variable,
            block,
            placeholder: NONE,
            current,
            written: false,
            previous_in_block,
        });
        index as usize
    }

    /// The phis to insert, and in [`Plan::replacement`] what replaces each placeholder.
    ///
    /// Blocks need not be sealed first. Each of the plan's reads is a placeholder.
    pub fn finish(&mut self) -> &Plan {
        if self.record.blocks.is_empty() {
            self.declare_block();
        }
        self.constructor.run(&self.record)
    }
}

#[inline]
fn filter_bit(variable: Variable) -> u64 {
    1 << (variable.index() % 64)
}

impl Graph for Record {
    fn block_bound(&self) -> usize {
        self.blocks.len()
    }

    fn entry(&self) -> Block {
        Block::new(0)
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let edge = |link: u32| self.edges.get(link as usize);
        let first = edge(self.blocks[block.index()].first_edge);
        core::iter::successors(first, move |link| edge(link.next)).map(|link| link.target)
    }
}

impl Program for Record {
    fn blocks(&self) -> impl Iterator<Item = Block> {
        (0..self.blocks.len()).map(Block::new)
    }
}

impl Variables for Record {
    fn variable_bound(&self) -> usize {
        self.variables.len()
    }

    fn scan_accesses(&self, block: Block, visitor: &mut impl AccessVisitor) {
        let slot = |link: u32| self.slots.get(link as usize);
        let last = slot(self.blocks[block.index()].last_slot);
        let slots = core::iter::successors(last, |later| slot(later.previous_in_block));
        for slot in slots.clone().filter(|slot| slot.placeholder != NONE) {
            visitor.load(slot.variable, Value::from_raw(slot.placeholder), Site::default());
        }
        for slot in slots.filter(|slot| slot.written) {
            visitor.write(slot.variable, slot.current);
        }
    }

    fn initial_value(&self, variable: Variable) -> Option<Value> {
        self.variables[variable.index()].initial
    }
}
