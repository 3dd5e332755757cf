//! Rules for a function with merge annotations: every loop and selection has one, and the constructs
//! nest and are left only as SPIR-V allows.
//!
//! As in SPIR-V, dominance here also follows the edges from a header to the blocks that it names.

use super::{Body, Rule, VerifyError};
use crate::names;
use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::Graph;
use phiweb_ir::{Block, Function, Merge, Op};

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

fn named_blocks(merge: &Merge) -> impl Iterator<Item = Block> {
    std::iter::once(merge.block()).chain(merge.continue_target())
}

fn heads_loop(function: &Function, block: Block) -> bool {
    function.merge(block).and_then(Merge::continue_target).is_some()
}

fn ends_with_switch(function: &Function, block: Block) -> bool {
    function.last_inst(block).is_some_and(|last| function.op(last) == Op::Switch)
}

/// What surrounds a block, by headers. A header is not inside the construct that it heads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Scope {
    innermost: Option<Block>,
    /// The innermost loop or switch.
    breakable: Option<Block>,
    in_loop: Option<Block>,
    /// Whether the block is in the continue construct of that loop.
    continues: bool,
    /// Whether it is in any continue construct.
    must_go_on: bool,
}

#[derive(Debug, Default)]
pub(super) struct Structure {
    cfg: Cfg,
    dominators: Dominators,
    scopes: Vec<Scope>,
    /// By block: how many edges lead to it from blocks that have several.
    choices: Vec<u32>,
}

impl Structure {
    pub(super) fn check(&mut self, body: Body<'_>) -> Result<(), VerifyError> {
        let function = body.function;
        self.cfg.compute(&WithMergeEdges(function));
        self.dominators.compute(&self.cfg);
        self.scopes.clear();
        self.scopes.resize(function.block_bound(), Scope::default());
        self.choices.clear();
        self.choices.resize(function.block_bound(), 0);
        for &block in self.dominators.preorder() {
            if let targets @ [_, _, ..] = self.cfg.successors(block) {
                targets.iter().for_each(|target| self.choices[target.index()] += 1);
            }
            if let Some(above) = self.dominators.idom(block) {
                self.scopes[block.index()] = self.scope_below(function, above, block);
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
        let selects =
            ends_with_switch(function, block) || function.successors(block).len() > 1 && !is_exit;
        require!(!selects, "the function has merge annotations, but this selection has none");
        Ok(())
    }

    /// The scope of `block`, whose immediate dominator is `above`.
    fn scope_below(&self, function: &Function, above: Block, block: Block) -> Scope {
        let inside = self.scope_inside(function, above);
        match function.merge(above) {
            Some(merge) if merge.block() == block => self.scopes[above.index()],
            Some(merge) if merge.continue_target() == Some(block) => {
                Scope { continues: true, must_go_on: true, ..inside }
            }
            _ => inside,
        }
    }

    /// The scope that the block's branch starts from.
    fn scope_inside(&self, function: &Function, block: Block) -> Scope {
        let (outer, own) = (self.scopes[block.index()], Some(block));
        let Some(merge) = function.merge(block) else { return outer };
        if merge.continue_target().is_some() {
            Scope { innermost: own, breakable: own, in_loop: own, continues: false, ..outer }
        } else if ends_with_switch(function, block) {
            Scope { innermost: own, breakable: own, ..outer }
        } else {
            Scope { innermost: own, ..outer }
        }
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
            true => scope.in_loop == Some(header),
            false => scope.innermost == Some(header) && scope.continues,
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
        let is_latch = function.successors(block).any(|target| Some(target) == scope.in_loop);
        require!(
            !scope.must_go_on || function.successors(block).len() > 0,
            "a path through a continue construct ends before the back edge"
        );
        for target in function.successors(block) {
            let ends = |header| merge_of(header).is_some_and(|merge| merge.block() == target);
            let leaves_loop_body = Some(target) == scope.in_loop
                || merge_of(scope.in_loop)
                    .is_some_and(|merge| named_blocks(merge).any(|named| named == target));
            let is_allowed = match (scope.continues, leaves_loop_body) {
                (true, _) if is_latch => Some(target) == scope.in_loop || ends(scope.in_loop),
                (true, true) => false,
                (false, true) => true,
                (_, false) => {
                    self.scopes[target.index()] == scope
                        || ends(scope.innermost)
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
