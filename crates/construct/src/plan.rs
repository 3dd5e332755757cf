//! What the caller is to change, as plain data.

use alloc::vec::Vec;
use core::hint::select_unpredictable;

use phiweb_core::tables::{IndexVec, Packed};
use phiweb_core::{Block, Site, Value, Variable};
use phiweb_phi::{Definition, Phis};

use crate::cells::{CellId, Cells, UNDEFINED_CELL};

phiweb_core::index_types! {
    pub(crate) struct ReadId;
}

/// The edits that bring a function into SSA form.
///
/// To apply it: make a value for each of the [`phis`](Self::phis), insert them with their sources,
/// and give each of the [`reads`](Self::reads) its definition. Writes and loads can then be deleted.
/// In unreachable code every read is undefined.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub(crate) phis: Phis,
    pub(crate) reads: IndexVec<ReadId, Read>,
    pub(crate) cells: Cells,
    pub(crate) left_out: Vec<Variable>,
    /// The load that has each value as its result. Clearing this would take time for every value,
    /// so entries from earlier plans stay, and one counts only if its read has that result.
    loads: IndexVec<Value, ReadId>,
}

/// A read of a variable, and what it becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Read {
    pub(crate) variable: Variable,
    pub(crate) block: Block,
    pub(crate) site: Site,
    pub(crate) definition: Definition,
    /// The cell that it takes its definition from.
    pub(crate) cell: CellId,
    result: Packed<Value>,
}

impl Read {
    #[inline]
    pub(crate) fn new(variable: Variable, block: Block, site: Site) -> Self {
        Self {
            variable,
            block,
            site,
            definition: Definition::Undefined,
            cell: UNDEFINED_CELL,
            result: Packed::NONE,
        }
    }

    /// The variable that is read.
    #[inline]
    pub fn variable(&self) -> Variable {
        self.variable
    }

    /// Where it is read: for the source of a phi, the predecessor.
    #[inline]
    pub fn block(&self) -> Block {
        self.block
    }

    /// The site that the caller gave.
    #[inline]
    pub fn site(&self) -> Site {
        self.site
    }

    /// The result that the caller gave, if this is a load.
    #[inline]
    pub fn result(&self) -> Option<Value> {
        self.result.get()
    }

    /// What the read gives. It is never the result of a load.
    #[inline]
    pub fn definition(&self) -> Definition {
        self.definition
    }
}

impl Plan {
    /// The phis to insert.
    #[inline]
    pub fn phis(&self) -> &Phis {
        &self.phis
    }

    /// The reads and loads to replace.
    #[inline]
    pub fn reads(&self) -> &[Read] {
        &self.reads.raw
    }

    /// The variables, sorted, that did not fit the [phi budget](crate::Constructor::set_phi_budget).
    /// The plan says nothing of their accesses, which must all stay as they are. Repair and loop closing
    /// leave out all the values that they would change, or none.
    #[inline]
    pub fn left_out(&self) -> &[Variable] {
        &self.left_out
    }

    /// What replaces `value`, if it is the result of a load. Takes constant time.
    #[inline]
    pub fn replacement(&self, value: Value) -> Option<Definition> {
        self.load_of(value).map(Read::definition)
    }

    #[inline]
    pub(crate) fn load_of(&self, value: Value) -> Option<&Read> {
        // Whether an old entry is within bounds cannot be predicted. Any read will do in its place.
        let index = self.loads.get(value)?.index();
        let read = self.reads.get(select_unpredictable(index < self.reads.len(), index, 0))?;
        (read.result() == Some(value)).then_some(read)
    }

    /// The values that each variable takes, and in which block: one item for each phi, and then
    /// one for each reachable write. For names and debug information.
    pub fn provenance(&self) -> impl Iterator<Item = (Variable, Block, Definition)> {
        let phis = &self.phis;
        let merged =
            phis.iter().map(|phi| (phis.variable(phi), phis.block(phi), Definition::Phi(phi)));
        let writes = self.cells.iter().filter(|cell| cell.is_write);
        merged.chain(writes.map(|write| (write.variable, write.block, write.definition)))
    }

    /// The phis, to adjust a plan by hand before it is checked.
    pub fn phis_mut(&mut self) -> &mut Phis {
        &mut self.phis
    }

    /// Changes what `reads()[index]` gives, to adjust a plan by hand before it is checked.
    pub fn set_definition(&mut self, index: usize, definition: Definition) {
        self.reads[index].definition = definition;
    }

    /// Empties the plan, and leaves out the variables that stand for `values`, which are in order.
    pub(crate) fn give_up(&mut self, values: impl Iterator<Item = Value>) {
        self.clear();
        self.left_out.extend(values.map(|value| Variable::new(value.index())));
        self.left_out.dedup();
    }

    pub(crate) fn clear(&mut self) {
        self.phis.clear();
        self.reads.clear();
        self.cells.clear();
        self.left_out.clear();
    }

    #[inline]
    pub(crate) fn push_load(&mut self, read: Read, result: Value) {
        if self.loads.len() <= result.index() {
            self.grow_loads(result);
        }
        self.loads[result] = self.reads.push(Read { result: result.into(), ..read });
    }

    #[cold]
    fn grow_loads(&mut self, result: Value) {
        assert!(
            result.raw() != u32::MAX,
            "`AccessVisitor::load`: a result must be below `u32::MAX`"
        );
        self.loads.resize(result.index() + result.index() / 4 + 64, ReadId::new(0));
    }
}
