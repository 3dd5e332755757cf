//! Making code straight: bypassing a selection, and joining blocks that always run together.

use super::phi_index::PhiIndex;
use super::structure::{Structure, ends_with, heads_loop};
use super::surgery::{distinct_successors, end_with_jump, move_tail, set_continue_target};
use index_vec::{IndexVec, index_vec};
use phiweb_cfg::Cfg;
use phiweb_ir::{Block, Builder, Cursor, Function, Index, Inst, Op, Operand};
use smallvec::SmallVec;

/// A branch or switch whose every arm is a straight line to one block.
pub(crate) struct Diamond {
    pub head: Block,
    pub join: Block,
    /// The blocks of the arms, each arm in order.
    pub blocks: SmallVec<[Block; 4]>,
    /// Where each arm enters the join from: the head itself if it has no block. A branch's first
    /// arm comes first.
    pub ends: SmallVec<[Block; 2]>,
}

/// What stays known about a function while it is straightened.
pub(crate) struct Straightener {
    structure: Structure,
    /// Distinct ones, unreachable ones included.
    predecessor_counts: IndexVec<Block, u32>,
    phis: PhiIndex,
    joins_steps: bool,
}

impl Straightener {
    pub fn new(function: &Function, cfg: &Cfg, structure: Structure) -> Self {
        let mut predecessor_counts = index_vec![0; function.block_bound()];
        for &block in cfg.blocks() {
            let groups = cfg.predecessor_groups(block);
            predecessor_counts[block] = groups.count() as u32;
        }
        Self { structure, predecessor_counts, phis: PhiIndex::default(), joins_steps: false }
    }

    /// Lets a loop's body and its step become one block.
    pub fn joining_steps(self) -> Self {
        Self { joins_steps: true, ..self }
    }

    /// The diamond that `head` starts, if `accept` holds of all in its arms but their jumps.
    pub fn diamond(
        &self,
        function: &Function,
        head: Block,
        mut accept: impl FnMut(Inst) -> bool,
    ) -> Option<Diamond> {
        let targets = match function.op(function.last_inst(head)?) {
            Op::Branch => function.successors(head).collect(),
            Op::Switch => distinct_successors(function, head),
            _ => return None,
        };
        if targets.len() < 2
            || targets[0] == targets[1]
            || heads_loop(function, head)
            || self.structure.closed_by(function, head).is_some()
        {
            return None;
        }
        let mut join = function.merge(head).map(|merge| merge.block());
        let (mut blocks, mut ends) = (SmallVec::new(), SmallVec::new());
        for mut block in targets {
            let mut end = head;
            while self.is_plain_follower(block)
                && ends_with(function, block, Op::Jump)
                && function.merge(block).is_none()
            {
                if !function.insts(block).all(|inst| function.op(inst) == Op::Jump || accept(inst))
                {
                    return None;
                }
                blocks.push(block);
                (end, block) = (block, function.successors(block).next()?);
            }
            if *join.get_or_insert(block) != block {
                return None;
            }
            ends.push(end);
        }
        Some(Diamond { head, join: join?, blocks, ends })
    }

    /// Whether `block` has one predecessor, and no annotation names it.
    fn is_plain_follower(&self, block: Block) -> bool {
        self.predecessor_counts[block] == 1 && !self.structure.is_named(block)
    }

    /// What `phi` reads when control comes from `from`.
    pub fn source(&mut self, function: &Function, phi: Inst, from: Block) -> Option<Operand> {
        self.phis.source(function, phi, from)
    }

    /// Makes `phi`, in the join, read `source` once the diamond is bypassed.
    pub fn set_source(
        &mut self,
        function: &mut Function,
        diamond: &Diamond,
        phi: Inst,
        source: Operand,
    ) {
        self.phis.set_source(function, phi, diamond.ends[0], source);
    }

    /// Deletes the arms. The join's phis keep the sources that they have for the first.
    pub fn bypass(&mut self, function: &mut Function, diamond: &Diamond) {
        let &Diamond { head, join, ref blocks, ref ends } = diamond;
        ends[1..].iter().for_each(|&end| self.phis.remove(function, join, end));
        self.phis.rename(function, join, ends[0], head);
        self.predecessor_counts[join] -= ends.len() as u32 - 1;
        blocks.iter().for_each(|&block| function.remove_block(block));
        end_with_jump(function, head, join);
        if function.set_merge(head, None).is_some() {
            self.structure.forget_merge(join);
        }
    }

    /// Appends to each block those that only it leads to. Blocks must come before their only
    /// predecessor's successors, as in reverse postorder, so that no instruction moves twice.
    pub fn join_blocks(&mut self, function: &mut Function, order: impl Iterator<Item = Block>) {
        for block in order {
            while function.has_block(block) && self.absorb_successor(function, block).is_some() {}
        }
    }

    fn absorb_successor(&mut self, function: &mut Function, block: Block) -> Option<()> {
        let jump = function.last_inst(block).filter(|&last| function.op(last) == Op::Jump)?;
        let next = function.successors(block).next()?;
        if !self.can_absorb(function, block, next) {
            return None;
        }
        self.copy_phis(function, next)?;
        function.remove(jump);
        move_tail(function, &mut self.phis, function.first_inst(next)?, next, block);
        if let Some(merge) = function.set_merge(next, None) {
            function.set_merge(block, Some(merge));
        }
        if let Some(header) = self.structure.continue_of(next) {
            set_continue_target(function, header, block);
            self.structure.set_continue(block, header);
        }
        function.remove_block(next);
        Some(())
    }

    fn can_absorb(&self, function: &Function, block: Block, next: Block) -> bool {
        // Code moved above a merge block would run before the invocations have come together.
        if self.predecessor_counts[next] != 1
            || self.structure.is_merge(next)
            || self.structure.is_shared_continue(next)
            || heads_loop(function, next)
            || function.merge(next).is_some_and(|merge| merge.block() == block)
        {
            return false;
        }
        let is_header = function.merge(block).is_some();
        let can_end_header = function.merge(next).is_none()
            && (ends_with(function, next, Op::Jump) || ends_with(function, next, Op::Branch));
        if is_header && !can_end_header {
            return false;
        }
        match self.structure.continue_of(next) {
            None => true,
            Some(header) if header == block => function.successors(next).any(|to| to == header),
            Some(header) => {
                let scope = self.structure.scope(block);
                // A counted loop has only its step in its continue block.
                let is_no_code = |op: Op| op == Op::Debug || op.is_leaf() || op.is_terminator();
                let is_empty = |at: Block| function.insts(at).all(|it| is_no_code(function.op(it)));
                !is_header
                    && !self.structure.is_named(block)
                    && scope.header == Some(header)
                    && (self.joins_steps
                        || is_empty(block)
                        || is_empty(next)
                        || !ends_with(function, next, Op::Jump))
            }
        }
    }

    /// If `block` has one predecessor, turns its phis into moves, unless one writes an array element
    /// that another may choose.
    pub fn copy_phis(&self, function: &mut Function, block: Block) -> Option<()> {
        let phis: SmallVec<[Inst; 8]> = function.phis(block).collect();
        let written = || phis.iter().filter_map(|&phi| function.destination(phi));
        let is_chosen = |index| matches!(index, Index::Dynamic(by) if by.register().is_some());
        if self.predecessor_counts[block] != 1
            || written().filter_map(|to| to.index()).any(is_chosen)
        {
            return None;
        }
        // Phis all read before any writes.
        let reads_first = phis.len() > 1 && written().next().is_some();
        for &phi in &phis {
            let mut source = function.operands(phi)[0];
            if reads_first && source.register().is_some() {
                source = Builder::new(function, Cursor::Start(block)).mov(source).into();
            }
            function.replace_with_copy(phi, source);
        }
        Some(())
    }
}
