//! The one pass over the caller's code. It gives each read a [cell](crate::cells), and notes for
//! each variable whether its reads need the phi builder.
//!
//! Blocks are scanned in dominator preorder, so a load is met before any write of its result.

use alloc::vec::Vec;
use core::hint::select_unpredictable;

use phiweb_cfg::{Cfg, Dominators, Position};
use phiweb_core::tables::{IndexVec, Packed, Span, beyond_bound, refill_to_bound, reported};
use phiweb_core::{AccessVisitor, Block, Site, Value, Variable, Variables};
use phiweb_phi::Definition;

use crate::cells::{self, Cell, CellId};
use crate::plan::{Plan, Read};

/// What the scan has seen of one variable.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    /// Its latest cell that starts at a write.
    pub last_write: Packed<CellId>,
    /// Its latest cell that starts at the top of a block.
    pub last_top: Packed<CellId>,
    /// The later of those two, and the position of its block.
    current: CellId,
    current_position: Packed<Position>,
    /// The blocks that `last_write` dominates.
    below_last_write: Span<Position>,
    /// Whether it is read at the end of a block, by a phi.
    has_end_read: bool,
    /// Whether the first block that writes it is known not to serve all its reads: another block
    /// writes it, or a read comes first, or a read at an end is not dominated.
    may_merge: bool,
    /// Whether it is [suspect](crate::suspects). The planner finds that out.
    pub is_suspect: bool,
}

impl Usage {
    /// The phi builder is not needed in two cases, which cover most variables of real code.
    ///
    /// - Every read follows a write in its own block, and so already has its cell.
    /// - One block writes the variable, and dominates every read that does not follow a write in
    ///   its own block. Every path to such a read leaves that block's last write in the variable,
    ///   and the scan has already made the read's cell equal that write.
    #[inline]
    pub fn needs_builder(&self) -> bool {
        let crosses_blocks = self.last_top.is_some() | self.has_end_read;
        // A block dominates consecutive positions, so if it dominates the last access, it dominates
        // all since its own.
        let is_dominated =
            self.current_position.get().is_some_and(|last| self.below_last_write.contains(last));
        crosses_blocks & (self.may_merge | !is_dominated)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Scan {
    pub usages: IndexVec<Variable, Usage>,
    /// Reads at the end of a block. They get no cell, and are not yet in the plan.
    pub end_reads: Vec<Read>,
}

impl Scan {
    /// Starts `plan` afresh, with the reads and the cells of `code`.
    pub fn run(
        &mut self,
        code: &impl Variables,
        cfg: &Cfg,
        dominators: &Dominators,
        plan: &mut Plan,
    ) {
        plan.clear();
        // A guess that fits most code: growing step by step would touch twice the memory.
        plan.reads.reserve(4 * cfg.blocks().len());
        plan.cells.reserve(5 * cfg.blocks().len());
        cells::reset(&mut plan.cells);
        self.end_reads.clear();
        refill_to_bound(&mut self.usages, code.variable_bound(), Usage::default());
        let mut scanner =
            Scanner { scan: self, plan, block: cfg.entry(), subtree: Span::default() };
        for blocks in [dominators.preorder(), cfg.unreachable()] {
            for &block in blocks {
                (scanner.block, scanner.subtree) = (block, dominators.subtree(block));
                code.scan_accesses(block, &mut scanner);
            }
        }
        for read in &self.end_reads {
            const METHOD: &str = "AccessVisitor::read_at_end";
            let usage = reported(&mut self.usages, read.variable, METHOD);
            if read.block >= cfg.block_bound() {
                beyond_bound(read.block, cfg.block_bound(), METHOD);
            }
            if dominators.is_reachable(read.block) {
                usage.has_end_read = true;
                usage.may_merge |=
                    !usage.below_last_write.contains(dominators.position(read.block));
            }
        }
    }
}

struct Scanner<'a> {
    scan: &'a mut Scan,
    plan: &'a mut Plan,
    block: Block,
    /// Empty if the block is unreachable.
    subtree: Span<Position>,
}

impl Scanner<'_> {
    #[inline(always)]
    fn note_read(&mut self, variable: Variable, site: Site, method: &'static str) -> Read {
        let mut read = Read::new(variable, self.block, site);
        if self.subtree.is_empty() {
            return read;
        }
        let (usage, cells) =
            (reported(&mut self.scan.usages, variable, method), &mut self.plan.cells);
        let here = Packed::some(self.subtree.start);
        // Only the block's first access needs a new cell. Which that is cannot be predicted, so to
        // spare a branch the cell is always made, and then dropped again.
        let is_first = usage.current_position != here;
        let top = cells.push(Cell {
            variable,
            block: self.block,
            is_write: false,
            // Right unless the variable needs the phi builder, which then corrects it.
            equals: usage.last_write,
            definition: Definition::Undefined,
            previous: usage.last_top,
        });
        cells.truncate(top.index() + usize::from(is_first));
        usage.last_top = select_unpredictable(is_first, top.into(), usage.last_top);
        usage.current = select_unpredictable(is_first, top, usage.current);
        usage.current_position = here;
        read.cell = usage.current;
        read
    }

    #[inline(always)]
    fn note_write(
        &mut self,
        variable: Variable,
        definition: Definition,
        equals: Packed<CellId>,
        method: &'static str,
    ) {
        if self.subtree.is_empty() {
            return;
        }
        let (usage, cells) =
            (reported(&mut self.scan.usages, variable, method), &mut self.plan.cells);
        // Only a block's last write is seen from other blocks, so this one unlinks the one before.
        let is_again = usage.below_last_write == self.subtree;
        let previous = if is_again { cells[usage.current].previous } else { usage.last_write };
        debug_assert!(!is_again || usage.last_write == usage.current.into());
        let block = self.block;
        let write =
            cells.push(Cell { variable, block, is_write: true, equals, definition, previous });
        (usage.last_write, usage.below_last_write) = (write.into(), self.subtree);
        (usage.current, usage.current_position) = (write, self.subtree.start.into());
        usage.may_merge |= previous.is_some() | usage.last_top.is_some();
    }
}

impl AccessVisitor for Scanner<'_> {
    #[inline]
    fn read(&mut self, variable: Variable, site: Site) {
        let read = self.note_read(variable, site, "AccessVisitor::read");
        self.plan.reads.push(read);
    }

    #[inline]
    fn load(&mut self, variable: Variable, result: Value, site: Site) {
        let read = self.note_read(variable, site, "AccessVisitor::load");
        self.plan.push_load(read, result);
    }

    #[inline]
    fn read_at_end(&mut self, predecessor: Block, variable: Variable, site: Site) {
        self.scan.end_reads.push(Read::new(variable, predecessor, site));
    }

    #[inline(always)]
    fn write(&mut self, variable: Variable, value: Value) {
        let copied = self.plan.load_of(value).map(|load| load.cell);
        self.note_write(variable, Definition::Value(value), copied.into(), "AccessVisitor::write");
    }

    #[inline]
    fn write_undefined(&mut self, variable: Variable) {
        self.note_write(
            variable,
            Definition::Undefined,
            Packed::NONE,
            "AccessVisitor::write_undefined",
        );
    }
}
