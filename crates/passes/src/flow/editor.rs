//! Splitting blocks and edges.

use super::phi_index::PhiIndex;
use super::structure::{Structure, heads_loop, merges_bind};
use super::surgery::{distinct_successors, end_with_jump, split_before};
use super::{Edge, EditError, region};
use hashbrown::{HashMap, HashSet};
use phiweb_ir::{Block, Function, Globals, Inst, Op, Revision, TypeDef};
use smallvec::SmallVec;

/// Edits control flow, and refuses what would make a function invalid.
///
/// The rules of structured control flow apply where a function has merge annotations, outside
/// kernels. What the editor learns about a function lasts until something else changes its control
/// flow, so a series of splits through one editor takes linear time.
#[derive(Debug, Default)]
pub struct Editor {
    revision: Option<Revision>,
    structure: Structure,
    phis: PhiIndex,
    /// The cases that another case falls into.
    fallen_into: HashSet<Block>,
    /// The slots of each switch's edges to each target.
    case_slots: HashMap<Inst, HashMap<Block, SmallVec<[usize; 2]>>>,
}

impl Editor {
    /// An editor for any function.
    pub fn new() -> Self {
        Self::default()
    }

    /// Moves `first` and the rest of its block to a new block, and returns that. The old block
    /// keeps its phis and predecessors, and jumps to the new one. Takes time in proportion to the
    /// instructions moved, so split a block from its end.
    ///
    /// # Errors
    /// If `first` is a phi, or the split would take a variable out of the entry or part an image or
    /// sampler from its use.
    pub fn split_block(
        &mut self,
        function: &mut Function,
        globals: &Globals,
        first: Inst,
    ) -> Result<Block, EditError> {
        let block = function.block_of(first).ok_or(EditError::NotInFunction)?;
        check_tail(function, globals, block, first)?;
        self.refresh(function, globals);
        let tail = split_before(function, &mut self.phis, block, first);
        self.note_new_block(function, block, tail);
        Ok(tail)
    }

    /// Puts a new block on `edge`, and returns it. Other edges between the same two blocks go through
    /// it too, as SPIR-V asks of a case with several literals.
    ///
    /// # Errors
    /// In structured control flow, for a conditional back edge, the exit of the block that has a back
    /// edge, a conditional break with no selection merge, and a case that is also fallen into.
    pub fn split_edge(
        &mut self,
        function: &mut Function,
        globals: &Globals,
        edge: Edge,
    ) -> Result<Block, EditError> {
        let from = edge.from();
        let last = function.has_block(from).then(|| function.terminator(from)).flatten();
        let last = last.filter(|_| edge.slot() < function.successors(from).len());
        let last = last.ok_or(EditError::NotInFunction)?;
        if function.op(last) == Op::Jump {
            return self.split_block(function, globals, last);
        }
        let to = Block::from_raw(function.words(last)[edge.slot()]);
        self.refresh(function, globals);
        self.check_edge(function, from, to, last)?;

        let middle = function.add_block();
        end_with_jump(function, middle, to);
        let slots = self.case_slots.entry(last).or_insert_with(|| slots_by_target(function, from));
        let moved = slots.remove(&to).unwrap_or_default();
        moved.iter().for_each(|&slot| function.set_successor(from, slot, middle));
        slots.insert(middle, moved);
        self.phis.rename(function, to, from, middle);
        self.note_new_block(function, from, middle);
        Ok(middle)
    }

    /// Makes `from` jump straight to `to`, and deletes all that is then unreachable. Both ends keep
    /// their other instructions. Uses of deleted values read `undef`, and so do the phis of `to`
    /// unless they had a source for `from`. A block that an annotation still names stays, empty.
    /// Takes time in proportion to the whole function.
    ///
    /// # Errors
    /// Unless every path to `to` passes `from`, no deleted code can be entered later, and both are in
    /// the same construct. Also if a deleted value that is still used cannot be undefined, as a
    /// pointer or an image cannot.
    pub fn delete_region(
        &mut self,
        function: &mut Function,
        globals: &Globals,
        from: Block,
        to: Block,
    ) -> Result<(), EditError> {
        region::delete(function, globals, from, to)
    }

    fn refresh(&mut self, function: &Function, globals: &Globals) {
        if self.revision == Some(function.control_flow_revision()) {
            return;
        }
        *self = Self { revision: Some(function.control_flow_revision()), ..Self::default() };
        if merges_bind(globals) {
            self.structure = Structure::of(function);
        }
        let mut entered = HashSet::new();
        for from in function.blocks().filter(|_| !self.structure.is_empty()) {
            for to in distinct_successors(function, from) {
                let is_plain =
                    !self.structure.is_merge(to) && !self.structure.is_back_edge(from, to);
                if is_plain && !entered.insert(to) {
                    self.fallen_into.insert(to);
                }
            }
        }
    }

    fn note_new_block(&mut self, function: &Function, before: Block, new: Block) {
        self.structure.add_after(function, before, new);
        self.revision = Some(function.control_flow_revision());
    }

    fn check_edge(
        &self,
        function: &Function,
        from: Block,
        to: Block,
        last: Inst,
    ) -> Result<(), EditError> {
        let structure = &self.structure;
        if function.op(last) == Op::Switch {
            let is_fallen_into = self.fallen_into.contains(&to);
            return if is_fallen_into { Err(EditError::FallenIntoCase) } else { Ok(()) };
        }
        match structure.closed_by(function, from) {
            Some(header) if header == to => return Err(EditError::ConditionalBackEdge),
            Some(_) => return Err(EditError::BackEdgeBlockExit),
            None => {}
        }
        // Without a selection merge, one of two different targets must still leave a construct.
        let leaves = |block: Block| structure.is_named(block) || self.fallen_into.contains(&block);
        let is_selection = function.merge(from).is_some() && !heads_loop(function, from);
        let other = function.successors(from).find(|&other| other != to);
        if !is_selection && leaves(to) && !other.is_some_and(leaves) {
            return Err(EditError::ConditionalBreak);
        }
        Ok(())
    }
}

fn slots_by_target(function: &Function, block: Block) -> HashMap<Block, SmallVec<[usize; 2]>> {
    let mut slots: HashMap<_, SmallVec<_>> = HashMap::new();
    for (slot, target) in function.successors(block).enumerate() {
        slots.entry(target).or_default().push(slot);
    }
    slots
}

/// Whether `inst` loads or makes an image, a sampler or the like.
fn makes_handle(function: &Function, globals: &Globals, inst: Inst) -> bool {
    let ty = function.result_type(inst);
    matches!(function.op(inst), Op::Load | Op::Carried)
        && matches!(globals.type_def(ty), Some(TypeDef::Carried(_)))
        && !globals.allows_phi(ty)
}

fn check_tail(
    function: &Function,
    globals: &Globals,
    block: Block,
    first: Inst,
) -> Result<(), EditError> {
    if matches!(function.op(first), Op::Phi | Op::Param) {
        return Err(EditError::AmongPhis);
    }
    let mut handles_moved = HashSet::new();
    for inst in std::iter::successors(Some(first), |&inst| function.next_inst(inst)) {
        if function.op(inst) == Op::Variable {
            return Err(EditError::VariableLeavesEntry(inst.value()));
        }
        let read = function.operands(inst).iter().filter_map(|operand| operand.value());
        for source in read.map(Inst::defining) {
            if function.block_of(source) == Some(block)
                && makes_handle(function, globals, source)
                && !handles_moved.contains(&source)
            {
                return Err(EditError::HandleLeavesBlock(source.value()));
            }
        }
        if makes_handle(function, globals, inst) {
            handles_moved.insert(inst);
        }
    }
    Ok(())
}
