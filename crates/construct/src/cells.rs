//! A *cell* is what one variable holds over part of one block: from a write until the next, or from
//! the top of the block until the first write.
//!
//! Every read belongs to a cell. A cell either has a definition of its own, or *equals* an earlier
//! cell. That is how copies disappear:
//!
//! ```text
//! block A   x = %1         cell 1: a write of x, with the definition %1
//! block B   %2 = load x    cell 2: x at the top of B. The phi builder finds that it equals cell 1
//!           y = %2         cell 3: a write of y. %2 is a load from cell 2, so it equals cell 2
//!           use y          belongs to cell 3, and so gives %1
//! ```

use phiweb_core::tables::{IndexVec, Packed};
use phiweb_core::{Block, Variable};
use phiweb_phi::Definition;

phiweb_core::index_types! {
    /// Cells are numbered in dominator preorder, and within a block from top to bottom.
    pub(crate) struct CellId;
}

pub(crate) type Cells = IndexVec<CellId, Cell>;

/// The cell of every read in unreachable code.
pub(crate) const UNDEFINED_CELL: CellId = CellId::from_raw_unchecked(0);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell {
    pub variable: Variable,
    pub block: Block,
    pub is_write: bool,
    pub equals: Packed<CellId>,
    /// Counts only if it equals no other cell, or once [`follow_copies`] has run.
    pub definition: Definition,
    /// The variable's previous cell of the same kind in another block.
    pub previous: Packed<CellId>,
}

/// Leaves only the [`UNDEFINED_CELL`].
pub(crate) fn reset(cells: &mut Cells) {
    cells.clear();
    cells.push(Cell {
        variable: Variable::new(0),
        block: Block::new(0),
        is_write: false,
        equals: Packed::NONE,
        definition: Definition::Undefined,
        previous: Packed::NONE,
    });
}

/// Gives each cell the definition of the one that it equals. That one dominates it, and so comes
/// first: one pass follows every chain.
pub(crate) fn follow_copies(cells: &mut Cells) {
    for id in cells.indices() {
        let source = cells[id].equals.get().unwrap_or(id);
        debug_assert!(source <= id);
        cells[id].definition = cells[source].definition;
    }
}
