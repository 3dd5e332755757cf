//! SSA construction while the code is still being emitted, with the interface of Braun et al.
//! ("Simple and Efficient Construction of Static Single Assignment Form", 2013).
//!
//! Their lookup walks back through every join, which costs variables times blocks. This one goes
//! only a few sealed single-predecessor blocks back, and then hands out a placeholder. At the end
//! the placeholders are loads for a [`Constructor`], so the result is pruned and has no redundant
//! phis, in irreducible loops too.

use core::fmt::Display;

use hashbrown::HashMap;
use phiweb_core::tables::{Idx, IndexVec, Packed};
use phiweb_core::{AccessVisitor, Block, Graph, Program, Site, Value, Variable, Variables};

use crate::{Constructor, Plan};

phiweb_core::index_types! {
    struct BindingId;
    struct EdgeId;
}

/// How many blocks a read looks back through before it settles for a placeholder.
const LOOK_BACK: usize = 4;

/// Up to so many bindings of a block are found by going through them, and any more by hashing.
const FEW_BINDINGS: u32 = 8;

/// Gives a front end the value of a variable at once, before the rest of the function exists.
///
/// A read that cannot be answered yet gives a placeholder: a new value of the caller's that stands
/// for the variable at the top of a block. [`finish`](Self::finish) says which phi or other value
/// replaces each. Every method panics if it is given a block or a variable that was not declared.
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
    /// The bindings of the blocks that have more than a few.
    hashed_bindings: HashMap<(Variable, Block), BindingId>,
    constructor: Constructor,
}

/// What has been emitted, as far as variables go.
#[derive(Clone, Debug, Default)]
struct Record {
    blocks: IndexVec<Block, BlockState>,
    edges: IndexVec<EdgeId, EdgeLink>,
    /// The initial value of each.
    variables: IndexVec<Variable, Option<Value>>,
    bindings: IndexVec<BindingId, Binding>,
}

#[derive(Clone, Copy, Debug, Default)]
struct BlockState {
    first_edge: Packed<EdgeId>,
    last_edge: Packed<EdgeId>,
    last_binding: Packed<BindingId>,
    binding_count: u32,
    predecessors: Predecessors,
    sealed: bool,
    /// A bit for each variable that has a binding here, by its index modulo 64.
    filter: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Predecessors {
    #[default]
    None,
    One(Block),
    Several,
}

#[derive(Clone, Copy, Debug)]
struct EdgeLink {
    target: Block,
    /// The edge in the next successor slot.
    next: Packed<EdgeId>,
}

/// One variable in one block.
#[derive(Clone, Copy, Debug)]
struct Binding {
    variable: Variable,
    /// Stands for its value at the top of the block.
    placeholder: Packed<Value>,
    current: Value,
    written: bool,
    previous_in_block: Packed<BindingId>,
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
        self.record.bindings.clear();
        // Clearing takes time in proportion to the capacity.
        if self.hashed_bindings.capacity() > 64 * self.hashed_bindings.len().max(64) {
            self.hashed_bindings = HashMap::default();
        }
        self.hashed_bindings.clear();
    }

    /// A new variable. Ids count up from 0.
    ///
    /// Before its first write it holds `initial`, which must be usable anywhere, or is undefined.
    #[inline]
    pub fn declare_variable(&mut self, initial: Option<Value>) -> Variable {
        self.record.variables.push(initial)
    }

    /// A new block. Ids count up from 0, which is the entry.
    #[inline]
    pub fn declare_block(&mut self) -> Block {
        // The start of the function is one more way into the entry, so no read may look past it.
        let is_entry = self.record.blocks.is_empty();
        let predecessors = if is_entry { Predecessors::Several } else { Predecessors::None };
        self.record.blocks.push(BlockState { predecessors, ..BlockState::default() })
    }

    /// Adds an edge in the next successor slot of `from`, which can then take no more writes.
    ///
    /// # Panics
    ///
    /// If `to` is sealed.
    #[inline]
    pub fn add_edge(&mut self, from: Block, to: Block) {
        let Record { blocks, edges, .. } = &mut self.record;
        let target = declared(blocks, to, "add_edge");
        assert!(
            !target.sealed,
            "`SsaBuilder::add_edge`: an edge was added to {to} after it was sealed"
        );
        target.predecessors = match target.predecessors {
            Predecessors::None => Predecessors::One(from),
            Predecessors::One(only) if only == from => Predecessors::One(from),
            _ => Predecessors::Several,
        };
        let source = declared(blocks, from, "add_edge");
        let edge = edges.push(EdgeLink { target: to, next: Packed::NONE });
        match source.last_edge.replace(edge) {
            Some(last) => edges[last].next = edge.into(),
            None => source.first_edge = edge.into(),
        }
    }

    /// Promises that `block` gets no more predecessors. Sealing early saves placeholders; it does
    /// not change the phis.
    #[inline]
    pub fn seal(&mut self, block: Block) {
        declared(&mut self.record.blocks, block, "seal").sealed = true;
    }

    /// From here on in `block`, `variable` holds `value`.
    ///
    /// # Panics
    ///
    /// If an edge already leaves `block`.
    #[inline]
    pub fn write(&mut self, variable: Variable, block: Block, value: Value) {
        declared(&mut self.record.variables, variable, "write");
        let is_open = declared(&mut self.record.blocks, block, "write").first_edge.is_none();
        assert!(
            is_open,
            "`SsaBuilder::write`: {variable} was written in {block} after an edge left it"
        );
        let id = self.find(variable, block).unwrap_or_else(|| self.bind(variable, block, value));
        let binding = &mut self.record.bindings[id];
        (binding.current, binding.written) = (value, true);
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
        declared(&mut self.record.variables, variable, "read");
        declared(&mut self.record.blocks, block, "read");
        for step in 0..=LOOK_BACK {
            if let Some(id) = self.find(variable, block) {
                return self.record.bindings[id].current;
            }
            // The one predecessor has an edge, so it takes no more writes: what it holds is final.
            match self.record.blocks[block] {
                BlockState { sealed: true, predecessors: Predecessors::One(only), .. }
                    if step < LOOK_BACK =>
                {
                    block = only
                }
                _ => break,
            }
        }
        let value = placeholder();
        let id = self.bind(variable, block, value);
        self.record.bindings[id].placeholder = value.into();
        value
    }

    #[inline]
    fn find(&self, variable: Variable, block: Block) -> Option<BindingId> {
        let state = &self.record.blocks[block];
        if state.filter & filter_bit(variable) == 0 {
            None
        } else if state.binding_count <= FEW_BINDINGS {
            self.record.bindings_in(block).find(|(_, it)| it.variable == variable).map(|it| it.0)
        } else {
            self.hashed_bindings.get(&(variable, block)).copied()
        }
    }

    #[inline(always)]
    fn bind(&mut self, variable: Variable, block: Block, current: Value) -> BindingId {
        let state = &mut self.record.blocks[block];
        let id = self.record.bindings.push(Binding {
            variable,
            placeholder: Packed::NONE,
            current,
            written: false,
            previous_in_block: state.last_binding,
        });
        state.filter |= filter_bit(variable);
        (state.last_binding, state.binding_count) = (id.into(), state.binding_count + 1);
        if state.binding_count > FEW_BINDINGS {
            self.hash_new_bindings(block);
        }
        id
    }

    fn hash_new_bindings(&mut self, block: Block) {
        let were_few = self.record.blocks[block].binding_count == FEW_BINDINGS + 1;
        let new = self.record.bindings_in(block).take(if were_few { usize::MAX } else { 1 });
        new.for_each(|(id, it)| _ = self.hashed_bindings.insert((it.variable, block), id));
    }

    /// The phis to insert, and in [`Plan::replacement`] what replaces each placeholder.
    ///
    /// Blocks need not be sealed first. Each of the plan's reads is a placeholder.
    pub fn finish(&mut self) -> &Plan {
        if self.record.blocks.is_empty() {
            self.declare_block();
        }
        self.constructor.plan(&self.record)
    }
}

/// The state of a block or a variable that the caller gave to `method`.
#[inline(always)]
fn declared<'a, I: Idx + Display, T>(
    states: &'a mut IndexVec<I, T>,
    id: I,
    method: &str,
) -> &'a mut T {
    #[cold]
    fn refuse(id: impl Display, method: &str) -> ! {
        panic!("`SsaBuilder::{method}` was given {id}, but that must be declared first")
    }
    states.get_mut(id).unwrap_or_else(|| refuse(id, method))
}

#[inline]
fn filter_bit(variable: Variable) -> u64 {
    1 << (variable.index() % 64)
}

impl Record {
    /// The latest first.
    #[inline]
    fn bindings_in(&self, block: Block) -> impl Iterator<Item = (BindingId, &Binding)> {
        let mut next = self.blocks[block].last_binding;
        core::iter::from_fn(move || {
            let id = next.get()?;
            next = self.bindings[id].previous_in_block;
            Some((id, &self.bindings[id]))
        })
    }
}

impl Graph for Record {
    fn block_bound(&self) -> usize {
        self.blocks.len()
    }

    fn entry(&self) -> Block {
        Block::new(0)
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let edge = |id: Packed<EdgeId>| Some(&self.edges[id.get()?]);
        let first = edge(self.blocks[block].first_edge);
        core::iter::successors(first, move |link| edge(link.next)).map(|link| link.target)
    }
}

impl Program for Record {
    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.blocks.indices()
    }
}

impl Variables for Record {
    fn variable_bound(&self) -> usize {
        self.variables.len()
    }

    fn scan_accesses(&self, block: Block, visitor: &mut impl AccessVisitor) {
        for (_, binding) in self.bindings_in(block) {
            if let Some(placeholder) = binding.placeholder.get() {
                visitor.load(binding.variable, placeholder, Site::default());
            }
        }
        for (_, binding) in self.bindings_in(block).filter(|(_, binding)| binding.written) {
            visitor.write(binding.variable, binding.current);
        }
    }

    fn initial_value(&self, variable: Variable) -> Option<Value> {
        self.variables[variable]
    }
}
