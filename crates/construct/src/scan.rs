//! The one pass over the caller's code: accesses into flat arrays, in dominator preorder.
//!
//! In that order a load is met before any write of its result. Whether a read is its variable's
//! first in a block is as good as random, so it is handled without a branch.

use alloc::vec::Vec;
use core::hint::select_unpredictable;

use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::{AccessVisitor, Block, Site, Value, Variable, Variables};
use phiweb_phi::Definition;

use crate::NONE;
use crate::plan::{Cell, Plan, Read};

/// The cell of every read in unreachable code.
const UNDEFINED_CELL: u32 = 0;

/// How a variable is used. Positions are those of the dominator preorder.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Usage {
    /// Its latest cell of each kind, or `NONE`.
    pub last_write: u32,
    pub last_top: u32,
    /// The later of those two, and the position of its block.
    cell: u32,
    position: u32,
    /// The positions that the latest write dominates, as the first and their number.
    write_position: u32,
    write_reach: u32,
    write_blocks: u32,
    has_late_read: bool,
    /// Whether a read at the top of a block came before a write, or a late read is not dominated
    /// by the last write.
    undominated: bool,
}

impl Usage {
    const UNUSED: Self = Self {
        last_write: NONE,
        last_top: NONE,
        cell: UNDEFINED_CELL,
        position: NONE,
        write_position: NONE,
        write_reach: 0,
        write_blocks: 0,
        has_late_read: false,
        undominated: false,
    };

    /// If not, each read simply gives the last write scanned before it.
    #[inline]
    pub fn needs_builder(&self) -> bool {
        let crosses_blocks = (self.last_top != NONE) | self.has_late_read;
        // A block dominates one run of positions, so the last access speaks for those after the write.
        let is_dominated = !self.undominated & self.write_dominates(self.position);
        crosses_blocks & (!is_dominated | (self.write_blocks > 1))
    }

    #[inline]
    fn write_dominates(&self, position: u32) -> bool {
        position.wrapping_sub(self.write_position) < self.write_reach
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Scan {
    pub usages: Vec<Usage>,
    /// Reads at the end of a block, which are not yet in the plan.
    pub late_reads: Vec<Read>,
}

impl Scan {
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
        plan.cells.push(Cell::fixed(UNDEFINED_CELL, Definition::Undefined));
        self.late_reads.clear();
        self.usages.clear();
        self.usages.resize(code.variable_bound(), Usage::UNUSED);
        let mut scanner = Scanner {
            usages: &mut self.usages,
            late_reads: &mut self.late_reads,
            plan,
            block: cfg.entry(),
            position: 0,
            reach: 0,
        };
        for blocks in [dominators.preorder(), cfg.unreachable()] {
            for &block in blocks {
                let interval = dominators.interval(block);
                (scanner.position, scanner.reach) = (interval.start, interval.end - interval.start);
                scanner.block = block;
                code.scan_accesses(block, &mut scanner);
            }
        }
        for read in self.late_reads.iter().filter(|read| dominators.is_reachable(read.block)) {
            let usage = &mut self.usages[read.variable.index()];
            usage.has_late_read = true;
            usage.undominated |= !usage.write_dominates(dominators.interval(read.block).start);
        }
    }
}

struct Scanner<'a> {
    usages: &'a mut [Usage],
    late_reads: &'a mut Vec<Read>,
    plan: &'a mut Plan,
    block: Block,
    position: u32,
    /// How many blocks this one dominates: none if it is unreachable.
    reach: u32,
}

impl Scanner<'_> {
    #[inline(always)]
    fn note_read(&mut self, variable: Variable, site: Site) -> Read {
        let mut read = Read::new(variable, self.block, site);
        if self.reach == 0 {
            return read;
        }
        let (usage, cells) = (&mut self.usages[variable.index()], &mut self.plan.cells);
        let (index, is_first) = (cells.len(), usage.position != self.position);
        cells.push(Cell {
            variable,
            block: self.block,
            is_write: false,
            source: usage.last_write,
            definition: Definition::Undefined,
            previous: usage.last_top,
        });
        cells.truncate(index + usize::from(is_first));
        usage.last_top = select_unpredictable(is_first, index as u32, usage.last_top);
        usage.cell = select_unpredictable(is_first, index as u32, usage.cell);
        usage.position = self.position;
        read.cell = usage.cell;
        read
    }

    #[inline(always)]
    fn note_write(&mut self, variable: Variable, definition: Definition, copied: Option<u32>) {
        if self.reach == 0 {
            return;
        }
        let (usage, cells) = (&mut self.usages[variable.index()], &mut self.plan.cells);
        let (index, is_first) = (cells.len() as u32, usage.write_position != self.position);
        let previous =
            if is_first { usage.last_write } else { cells[usage.last_write as usize].previous };
        let (block, source) = (self.block, copied.unwrap_or(index));
        cells.push(Cell { variable, block, is_write: true, source, definition, previous });
        (usage.last_write, usage.cell, usage.position) = (index, index, self.position);
        (usage.write_position, usage.write_reach) = (self.position, self.reach);
        usage.write_blocks += u32::from(is_first);
        usage.undominated |= usage.last_top != NONE;
    }
}

impl AccessVisitor for Scanner<'_> {
    #[inline]
    fn read(&mut self, variable: Variable, site: Site) {
        let read = self.note_read(variable, site);
        self.plan.reads.push(read);
    }

    #[inline]
    fn load(&mut self, variable: Variable, result: Value, site: Site) {
        let read = self.note_read(variable, site);
        self.plan.push_load(read, result);
    }

    #[inline]
    fn read_at_end(&mut self, predecessor: Block, variable: Variable, site: Site) {
        self.late_reads.push(Read::new(variable, predecessor, site));
    }

    #[inline(always)]
    fn write(&mut self, variable: Variable, value: Value) {
        let copied = self.plan.load_of(value).map(|load| load.cell);
        self.note_write(variable, Definition::Value(value), copied);
    }

    #[inline]
    fn write_undefined(&mut self, variable: Variable) {
        self.note_write(variable, Definition::Undefined, None);
    }
}
