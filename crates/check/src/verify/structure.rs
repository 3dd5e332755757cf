//! Rules for a function with merge annotations: every loop and selection has one, and the constructs
//! nest and are left only as SPIR-V allows.
//!
//! As in SPIR-V, dominance here also follows the edges from a header to the blocks that it names.

use super::{Body, Rule, VerifyError};
use crate::names;
use crate::nesting::{Nesting, Scope, ends_with, heads_loop, named_blocks};
use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::Graph;
use phiweb_ir::{Block, Function, Op};

struct WithMergeEdges<'a>(&'a Function);

impl Graph for WithMergeEdges<'_> {
    fn block_bound(&self) -> usize {
        self.0.block_bound()
    }

    fn entry(&self) -> Block {
        self.0.entry()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.0.successors(block).chain(self.0.merge(block).into_iter().flat_map(named_blocks))
    }
}

#[derive(Debug, Default)]
pub(super) struct Structure {
    cfg: Cfg,
    dominators: Dominators,
    nesting: Nesting,
    /// By block: how many edges lead to it from blocks that have several.
    choices: Vec<u32>,
}

impl Structure {
    pub(super) fn check(&mut self, body: Body<'_>) -> Result<(), VerifyError> {
        let function = body.function;
        self.cfg.compute(&WithMergeEdges(function));
        self.dominators.compute(&self.cfg);
        self.nesting.compute(function);
        self.choices.clear();
        self.choices.resize(function.block_bound(), 0);
        for &block in self.dominators.preorder() {
            if let targets @ [_, _, ..] = self.cfg.successors(block) {
                targets.iter().for_each(|target| self.choices[target.index()] += 1);
            }
        }
        let each_block = |rule: fn(&Self, &Function, Block) -> Rule| {
            self.dominators.preorder().iter().try_for_each(|&block| {
                rule(self, function, block).map_err(|cause| cause.at_block(body, block))
            })
        };
        each_block(Self::check_header)?;
        each_block(Self::check_edges)?;
        each_block(Self::check_annotated)
    }

    fn check_annotated(&self, function: &Function, block: Block) -> Rule {
        let rank = |block| self.dominators.interval(block).start;
        for target in function.successors(block).filter(|&target| rank(target) <= rank(block)) {
            require!(
                heads_loop(function, target) && self.dominators.dominates(target, block),
                "the function has merge annotations, but the loop at {} has none",
                names::block(function, target)
            );
        }
        if function.merge(block).is_some() && !heads_loop(function, block) {
            return Ok(());
        }
        // A break or a continue needs no annotation, and its target is also chosen from elsewhere.
        let is_shared = |target: Block| self.choices[target.index()] > 1;
        let is_exit = function.successors(block).any(is_shared);
        let selects = ends_with(function, block, Op::Switch)
            || function.successors(block).len() > 1 && !is_exit;
        require!(!selects, "the function has merge annotations, but this selection has none");
        Ok(())
    }

    /// The scope that the block's branch starts from.
    fn scope_inside(&self, function: &Function, block: Block) -> Scope {
        self.nesting.scope(block).inside(function, block)
    }

    /// The distinct blocks that branch back to `header`.
    fn latches<'a>(&'a self, function: &'a Function, header: Block) -> impl Iterator<Item = Block> {
        let edges = self.cfg.predecessor_groups(header);
        let branches = edges
            .map(|edges| edges[0])
            .filter(|edge| edge.slot() < function.successors(edge.from()).len());
        branches
            .map(|edge| edge.from())
            .filter(move |&from| self.dominators.dominates(header, from))
    }

    fn check_header(&self, function: &Function, header: Block) -> Rule {
        let Some(merge) = function.merge(header) else { return Ok(()) };
        for target in named_blocks(merge) {
            require!(
                self.dominators.dominates(header, target),
                "the header does not dominate {}, its merge block or continue target",
                names::block(function, target)
            );
        }
        let count = self.latches(function, header).count();
        let Some(target) = merge.continue_target() else {
            require!(count == 0, "a back edge leads to a selection header");
            return Ok(());
        };
        let Some(latch) = self.latches(function, header).next().filter(|_| count == 1) else {
            fail!("a loop needs one block that branches back to its header, not {count}")
        };
        let scope = self.scope_inside(function, latch);
        let is_in_place = match target == header {
            true => scope.loop_header == Some(header),
            false => scope.continued_loop() == Some(header),
        };
        require!(
            is_in_place,
            "the back edge leaves {}, which does not end the continue construct",
            names::block(function, latch)
        );
        Ok(())
    }

    fn check_edges(&self, function: &Function, block: Block) -> Rule {
        let scope = self.scope_inside(function, block);
        let merge_of = |header: Option<Block>| header.and_then(|header| function.merge(header));
        let is_latch = function.successors(block).any(|target| Some(target) == scope.loop_header);
        require!(
            !scope.within_continue || function.successors(block).len() > 0,
            "a path through a continue construct ends before the back edge"
        );
        for target in function.successors(block) {
            let ends = |header| merge_of(header).is_some_and(|merge| merge.block() == target);
            let leaves_loop_body = Some(target) == scope.loop_header
                || merge_of(scope.loop_header)
                    .is_some_and(|merge| named_blocks(merge).any(|named| named == target));
            let is_allowed = match (scope.continues, leaves_loop_body) {
                (true, _) if is_latch => {
                    Some(target) == scope.loop_header || ends(scope.loop_header)
                }
                (true, true) => false,
                (false, true) => true,
                (_, false) => {
                    self.nesting.scope(target) == scope
                        || ends(scope.header)
                        || ends(scope.breakable)
                }
            };
            require!(
                is_allowed,
                "the branch to {} is not a structured way out of its construct",
                names::block(function, target)
            );
        }
        Ok(())
    }
}
