//! The one pass over the caller's code: accesses into flat arrays, in dominator preorder.

use alloc::vec::Vec;

use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::{AccessVisitor, Block, Site, Value, Variable, Variables};
use phiweb_phi::Definition;

use crate::NONE;
use crate::plan::{Plan, Read, Write};

/// How a variable is used, as far as that decides whether it can need a phi.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Usage {
    /// Its latest write in the plan, or `NONE`.
    pub last_write: u32,
    /// The block of that write, or `NONE`.
    write_block: u32,
    written_in_several_blocks: bool,
    /// Whether a read has no write before it in its block.
    crosses_blocks: bool,
    /// Whether such a read is not dominated by the latest write.
    undominated: bool,
}

impl Usage {
    const UNUSED: Self = Self {
        last_write: NONE,
        write_block: NONE,
        written_in_several_blocks: false,
        crosses_blocks: false,
        undominated: false,
    };

    /// If not, its initial value is never seen.
    #[inline]
    pub fn is_read_across_blocks(&self) -> bool {
        self.crosses_blocks
    }

    /// If not, each read simply gives the last write scanned before it.
    #[inline]
    pub fn may_need_phis(&self) -> bool {
        self.crosses_blocks
            && self.last_write != NONE
            && (self.written_in_several_blocks || self.undominated)
    }

    #[inline]
    fn note_crossing(&mut self, dominators: &Dominators, block: Block) {
        self.crosses_blocks = true;
        self.undominated |= self.write_block == NONE
            || !dominators.dominates(Block::from_raw(self.write_block), block);
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Scan {
    pub usages: Vec<Usage>,
    /// The plan's reads up to here are in reachable blocks, and in order with its writes.
    pub ordered_reads: usize,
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
        self.late_reads.clear();
        self.usages.clear();
        self.usages.resize(code.variable_bound(), Usage::UNUSED);
        let mut scanner = Scanner {
            usages: &mut self.usages,
            late_reads: &mut self.late_reads,
            plan,
            dominators,
            block: cfg.entry(),
            reachable: true,
        };
        for (blocks, reachable) in [(dominators.preorder(), true), (cfg.unreachable(), false)] {
            self.ordered_reads = scanner.plan.reads.len();
            scanner.reachable = reachable;
            for &block in blocks {
                scanner.block = block;
                code.scan_accesses(block, &mut scanner);
            }
        }
        for read in self.late_reads.iter().filter(|read| dominators.is_reachable(read.block)) {
            self.usages[read.variable.index()].note_crossing(dominators, read.block);
        }
    }
}

struct Scanner<'a> {
    usages: &'a mut [Usage],
    late_reads: &'a mut Vec<Read>,
    plan: &'a mut Plan,
    dominators: &'a Dominators,
    block: Block,
    reachable: bool,
}

impl Scanner<'_> {
    #[inline]
    fn note_read(&mut self, variable: Variable, site: Site) -> Read {
        let usage = &mut self.usages[variable.index()];
        if usage.write_block != self.block.raw() && self.reachable {
            usage.note_crossing(self.dominators, self.block);
        }
        Read::new(variable, self.block, site)
    }

    #[inline]
    fn note_write(&mut self, variable: Variable, definition: Definition) {
        if !self.reachable {
            return;
        }
        let (usage, block) = (&mut self.usages[variable.index()], self.block);
        usage.written_in_several_blocks |= ![NONE, block.raw()].contains(&usage.write_block);
        usage.write_block = block.raw();
        let previous = core::mem::replace(&mut usage.last_write, self.plan.writes.len() as u32);
        let reads_before = self.plan.reads.len() as u32;
        self.plan.writes.push(Write { variable, block, definition, reads_before, previous });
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

    #[inline]
    fn write(&mut self, variable: Variable, value: Value) {
        self.note_write(variable, Definition::Value(value));
    }

    #[inline]
    fn write_undefined(&mut self, variable: Variable) {
        self.note_write(variable, Definition::Undefined);
    }
}
