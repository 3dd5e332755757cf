//! The nesting of selections and loops that merge annotations describe.
//!
//! Annotations that break SPIR-V's rules still give a tree, though it then means little.

use index_vec::{IndexVec, index_vec};
use phiweb_cfg::Cfg;
use phiweb_ir::numbers::capability;
use phiweb_ir::{Block, Function, Globals, Merge, Op};

/// Whether merge annotations, where a function has them, bind its control flow. In a kernel they
/// are only hints.
pub(crate) fn merges_bind(globals: &Globals) -> bool {
    globals.has_capability(capability::SHADER) || !globals.has_capability(capability::KERNEL)
}

/// Whether `block` is annotated as a loop's header.
pub(crate) fn heads_loop(function: &Function, block: Block) -> bool {
    function.merge(block).and_then(Merge::continue_target).is_some()
}

/// Whether `block` ends with `op`.
pub(crate) fn ends_with(function: &Function, block: Block, op: Op) -> bool {
    function.last_inst(block).is_some_and(|last| function.op(last) == op)
}

/// What surrounds a block. A header is not inside the construct that it heads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Scope {
    /// The header of the innermost construct.
    pub header: Option<Block>,
    /// Whether that is a loop, and the block is in its continue construct.
    pub continues: bool,
    /// Whether the block is in a continue construct at any depth.
    pub within_continue: bool,
    /// The header of the innermost loop.
    pub loop_header: Option<Block>,
    /// The header of the innermost loop or switch.
    pub breakable: Option<Block>,
    pub depth: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Facts {
    /// None unless branches and annotations lead here from the entry.
    scope: Option<Scope>,
    /// How many headers merge here: at most one, outside kernels.
    merges: u32,
    continue_of: Option<Block>,
    is_shared_continue: bool,
}

/// Empty for a function without annotations.
#[derive(Debug, Default)]
pub(crate) struct Structure {
    facts: IndexVec<Block, Facts>,
}

impl Structure {
    pub fn of(function: &Function) -> Self {
        let mut this = Self::default();
        for (header, merge) in function.blocks().filter_map(|b| Some((b, function.merge(b)?))) {
            this.facts.resize(function.block_bound(), Facts::default());
            this.facts[merge.block()].merges += 1;
            if let Some(target) = merge.continue_target() {
                let facts = &mut this.facts[target];
                facts.is_shared_continue = facts.continue_of.replace(header).is_some();
            }
        }
        if !this.is_empty() {
            this.assign_scopes(function);
        }
        this
    }

    /// A header claims its merge block and continue target before any block inside can branch to
    /// them, so the first scope that a block is offered is its own.
    fn assign_scopes(&mut self, function: &Function) {
        self.facts[function.entry()].scope = Some(Scope::default());
        let mut pending = vec![function.entry()];
        while let Some(block) = pending.pop() {
            let mut scope = self.scope(block);
            let mut offer = |target: Block, scope: Scope| {
                if self.facts[target].scope.is_none() {
                    self.facts[target].scope = Some(scope);
                    pending.push(target);
                }
            };
            if let Some(merge) = function.merge(block) {
                offer(merge.block(), scope);
                scope = body_scope(function, block, scope);
                if let Some(target) = merge.continue_target() {
                    offer(target, continue_scope(scope));
                    if target == block {
                        scope = continue_scope(scope);
                    }
                }
            }
            function.successors(block).for_each(|target| offer(target, scope));
            if let Some(target) = function.merge(block).and_then(Merge::continue_target) {
                self.facts[target].continue_of = Some(block);
            }
        }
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
        self.facts(block).scope.unwrap_or_default()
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
        scope.continues && scope.header == Some(to) || from == to && self.continue_of(to).is_some()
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
        let mut scope = self.scope(before);
        if let Some(merge) = function.merge(before) {
            scope = body_scope(function, before, scope);
            if merge.continue_target() == Some(new) {
                (self.facts[before].continue_of, self.facts[new].continue_of) =
                    (None, Some(before));
            }
            if merge.continue_target().is_some_and(|target| target == new || target == before) {
                scope = continue_scope(scope);
            }
        }
        self.facts[new].scope = Some(scope);
    }
}

fn body_scope(function: &Function, header: Block, outer: Scope) -> Scope {
    let is_loop = heads_loop(function, header);
    let is_breakable = is_loop || ends_with(function, header, Op::Switch);
    Scope {
        header: Some(header),
        continues: false,
        within_continue: outer.within_continue,
        loop_header: if is_loop { Some(header) } else { outer.loop_header },
        breakable: if is_breakable { Some(header) } else { outer.breakable },
        depth: outer.depth + 1,
    }
}

fn continue_scope(body: Scope) -> Scope {
    Scope { continues: true, within_continue: true, ..body }
}
