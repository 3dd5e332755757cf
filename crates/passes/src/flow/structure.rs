//! What the passes ask about a function's merge annotations, kept up to date while they edit it.

use index_vec::{IndexVec, index_vec};
use phiweb_cfg::Cfg;
use phiweb_check::nesting::Nesting;
use phiweb_ir::numbers::capability;
use phiweb_ir::{Block, Function, Globals, Merge, Op};

pub(crate) use phiweb_check::nesting::{Scope, ends_with, heads_loop};

/// Whether merge annotations, where a function has them, bind its control flow. In a kernel they
/// are only hints.
pub(crate) fn merges_bind(globals: &Globals) -> bool {
    globals.has_capability(capability::SHADER) || !globals.has_capability(capability::KERNEL)
}

#[derive(Clone, Copy, Debug, Default)]
struct Facts {
    /// How many headers merge here: at most one, outside kernels.
    merges: u32,
    continue_of: Option<Block>,
    is_shared_continue: bool,
}

/// Empty for a function without annotations.
#[derive(Debug, Default)]
pub(crate) struct Structure {
    facts: IndexVec<Block, Facts>,
    nesting: Nesting,
}

impl Structure {
    pub fn of(function: &Function) -> Self {
        let mut this = Self::default();
        for (header, merge) in function.blocks().filter_map(|b| Some((b, function.merge(b)?))) {
            if this.is_empty() {
                this.facts.resize(function.block_bound(), Facts::default());
                this.nesting.compute(function);
            }
            this.facts[merge.block()].merges += 1;
            if let Some(target) = merge.continue_target() {
                let facts = &mut this.facts[target];
                facts.is_shared_continue = facts.continue_of.is_some();
                // A loop in unreachable code does not take the target from one that runs.
                if facts.continue_of.is_none() || this.nesting.is_reached(header) {
                    facts.continue_of = Some(header);
                }
            }
        }
        this
    }

    pub fn is_empty(&self) -> bool {
        self.facts.is_empty()
    }

    /// Whether the function has annotations, but also a choice or a cycle that none describes. No
    /// shader is like that, and what an edit would do to its constructs cannot be told.
    pub fn is_partial(&self, function: &Function, cfg: &Cfg) -> bool {
        if self.is_empty() {
            return false;
        }
        let mut is_case = index_vec![false; function.block_bound()];
        for &block in cfg.preorder().iter().filter(|&&block| ends_with(function, block, Op::Switch))
        {
            cfg.successors(block).iter().for_each(|&case| is_case[case] = true);
        }
        let mut is_finished = index_vec![false; function.block_bound()];
        cfg.postorder().iter().any(|&block| {
            let targets = cfg.successors(block);
            let closes_cycle =
                targets.iter().any(|&to| !is_finished[to] && !self.is_back_edge(block, to));
            is_finished[block] = true;
            let leaves =
                |to: Block| self.is_named(to) || is_case[to] || self.is_back_edge(block, to);
            let is_described = match *targets {
                _ if function.merge(block).is_some() && !heads_loop(function, block) => true,
                _ if ends_with(function, block, Op::Switch) => false,
                [first, second] => first == second || leaves(first) || leaves(second),
                _ => true,
            };
            closes_cycle || !is_described
        })
    }

    fn facts(&self, block: Block) -> Facts {
        self.facts.get(block).copied().unwrap_or_default()
    }

    pub fn scope(&self, block: Block) -> Scope {
        self.nesting.scope(block)
    }

    /// Whether `block` is some header's merge block.
    pub fn is_merge(&self, block: Block) -> bool {
        self.facts(block).merges > 0
    }

    /// The header whose continue target `block` is.
    pub fn continue_of(&self, block: Block) -> Option<Block> {
        self.facts(block).continue_of
    }

    /// Whether several loops continue at `block`, as kernels and unreachable code may have it.
    pub fn is_shared_continue(&self, block: Block) -> bool {
        self.facts(block).is_shared_continue
    }

    /// Whether an annotation names `block`.
    pub fn is_named(&self, block: Block) -> bool {
        self.is_merge(block) || self.continue_of(block).is_some()
    }

    /// Whether an edge between these blocks closes an annotated loop.
    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        let scope = self.scope(from);
        let is_in_own_target = self.continue_of(to) == Some(to) && scope.header == Some(to);
        scope.continued_loop() == Some(to)
            || is_in_own_target
            || from == to && self.continue_of(to).is_some()
    }

    /// The header of the loop whose back edge leaves `block`.
    pub fn closed_by(&self, function: &Function, block: Block) -> Option<Block> {
        function.successors(block).take(2).find(|&to| self.is_back_edge(block, to))
    }

    /// Records that a selection's annotation is gone. Scopes still count it.
    pub fn forget_merge(&mut self, merge_block: Block) {
        self.facts[merge_block].merges -= 1;
    }

    /// Records that `block` has become the continue target of `header`.
    pub fn set_continue(&mut self, block: Block, header: Block) {
        self.facts[block].continue_of = Some(header);
    }

    /// Records a new block that runs straight after `before`, and has perhaps taken its terminator.
    /// If that moved a selection's header, the scopes inside it still name the old one.
    pub fn add_after(&mut self, function: &Function, before: Block, new: Block) {
        if self.is_empty() {
            return;
        }
        self.facts.resize(function.block_bound(), Facts::default());
        self.nesting.add_after(function, before, new);
        if function.merge(before).and_then(Merge::continue_target) == Some(new) {
            (self.facts[before].continue_of, self.facts[new].continue_of) = (None, Some(before));
        }
    }
}
