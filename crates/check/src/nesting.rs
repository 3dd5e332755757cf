//! The nesting of selections and loops that merge annotations describe. The verifier judges it, the
//! passes edit by it, and `phiweb dot` draws it. It is not part of the promised API.
//!
//! Annotations that break SPIR-V's rules still give a tree, though it then means little.

use phiweb_core::tables::{IndexVec, refill};
use phiweb_ir::{Block, Function, Merge, Op};

/// Whether `block` is annotated as a loop's header.
#[inline]
pub fn heads_loop(function: &Function, block: Block) -> bool {
    function.merge(block).and_then(Merge::continue_target).is_some()
}

/// Whether `block` ends with `op`.
#[inline]
pub fn ends_with(function: &Function, block: Block, op: Op) -> bool {
    function.last_inst(block).is_some_and(|last| function.op(last) == op)
}

/// What surrounds a block, by headers. A header is not inside the construct that it heads, so a loop
/// that continues at its own header has no block in a continue construct.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    /// The innermost construct.
    pub header: Option<Block>,
    /// The innermost loop or switch.
    pub breakable: Option<Block>,
    /// The innermost loop.
    pub loop_header: Option<Block>,
    /// Whether the block is in the continue construct of that loop.
    pub continues: bool,
    /// Whether it is in any continue construct.
    pub within_continue: bool,
    /// How many constructs there are around it.
    pub depth: u32,
}

impl Scope {
    /// The scope that the branch of `block` starts from, if this is the scope of `block`.
    #[must_use]
    pub fn inside(self, function: &Function, block: Block) -> Self {
        let Some(merge) = function.merge(block) else { return self };
        let (own, inner) =
            (Some(block), Self { header: Some(block), depth: self.depth + 1, ..self });
        if merge.continue_target().is_some() {
            Self { breakable: own, loop_header: own, continues: false, ..inner }
        } else if ends_with(function, block, Op::Switch) {
            Self { breakable: own, ..inner }
        } else {
            inner
        }
    }

    /// The scope of `block`, if this is the scope of `from`, which branches to it or names it, and
    /// that leaves no construct but the one that `from` heads.
    #[must_use]
    pub fn of_next(self, function: &Function, from: Block, block: Block) -> Self {
        match function.merge(from) {
            Some(merge) if merge.block() == block => self,
            Some(merge) if merge.continue_target() == Some(block) => {
                Self { continues: true, within_continue: true, ..self.inside(function, from) }
            }
            _ => self.inside(function, from),
        }
    }

    /// The loop whose continue construct the block is in, with no other construct between.
    pub fn continued_loop(self) -> Option<Block> {
        self.loop_header.filter(|_| self.continues && self.header == self.loop_header)
    }
}

/// The blocks that an annotation names: the merge block, then any continue target.
pub fn named_blocks(merge: &Merge) -> impl Iterator<Item = Block> + use<> {
    std::iter::once(merge.block()).chain(merge.continue_target())
}

/// The scope of each block that branches and annotations lead to from the entry.
#[derive(Debug, Default)]
pub struct Nesting {
    scopes: IndexVec<Block, Option<Scope>>,
    pending: Vec<Block>,
}

impl Nesting {
    /// A header claims its merge block and continue target before any block inside can branch to
    /// them, so the first scope that a block is offered is its own.
    pub fn compute(&mut self, function: &Function) {
        refill(&mut self.scopes, function.block_bound(), None);
        self.scopes[function.entry()] = Some(Scope::default());
        self.pending.push(function.entry());
        while let Some(from) = self.pending.pop() {
            let scope = self.scope(from);
            let mut offer = |block: Block| {
                if self.scopes[block].is_none() {
                    self.scopes[block] = Some(scope.of_next(function, from, block));
                    self.pending.push(block);
                }
            };
            if let Some(merge) = function.merge(from) {
                named_blocks(merge).for_each(&mut offer);
            }
            function.successors(from).for_each(offer);
        }
    }

    /// Whether branches and annotations lead to `block`.
    pub fn is_reached(&self, block: Block) -> bool {
        self.scopes.get(block).is_some_and(Option::is_some)
    }

    /// What surrounds `block`. Nothing surrounds one that is not reached.
    #[inline]
    pub fn scope(&self, block: Block) -> Scope {
        self.scopes.get(block).copied().flatten().unwrap_or_default()
    }

    /// Records a new block that runs straight after `before`.
    pub fn add_after(&mut self, function: &Function, before: Block, new: Block) {
        self.scopes.resize(function.block_bound(), None);
        self.scopes[new] = Some(self.scope(before).of_next(function, before, new));
    }
}
