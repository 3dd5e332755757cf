//! Removal of phis that merge nothing.
//!
//! Draw an edge from each source to its phi, and from a root to each of the caller's values. A phi
//! is redundant, alone or in a cycle, exactly if something other than the root dominates it in that
//! *flow graph*: all that flows into it then comes through that one definition.
//!
//! ```text
//! p = phi(a, q)      root -> a -> p <-> q      a dominates p and q, so it replaces both,
//! q = phi(a, p)                                though each has two different sources.
//! r = phi(p, b)      root -> b -> r <- p       Only the root dominates r, so r stays.
//! ```
//!
//! Most phis are settled without the graph, in a sweep or two. A phi with one source other than
//! itself is dominated by that source. A phi that only the root dominates is *needed*, and from then
//! on counts as one of the caller's values. That is so if one value is its source, and another
//! value flows into it, as a source or through unsettled phis: the two ways share no node.

use alloc::vec::Vec;

use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::tables::{Groups, IndexVec, Packed, indices};
use phiweb_core::{Block, Graph, Origin, Value, Variable};

use crate::{Definition, Phi, Phis};

/// A node of the flow graph. `phiweb-cfg` calls the nodes of every graph blocks.
type Node = Block;

const ROOT: Node = Node::from_raw_unchecked(0);

/// Dropping an undefined source can make a cycle redundant, and the reverse. Real code needs a
/// round or two. The cap keeps the time near-linear, at worst leaving a phi that is not needed.
const MAX_ROUNDS: usize = 8;

/// Each sweep can settle a phi by those that the one before settled. Further ones seldom do.
const SWEEPS: usize = 2;

/// Removes redundant phis. Keep one, and later runs allocate almost nothing.
#[derive(Clone, Debug, Default)]
pub struct Simplifier {
    states: IndexVec<Phi, State>,
    /// The phis that may be redundant. The others count as needed from the start.
    suspects: Vec<Phi>,
    /// The phis that the last sweep could not settle.
    unsettled: Vec<Phi>,
    /// What flows into them from elsewhere, with the node that it flows into.
    inputs: Vec<(Definition, Node)>,
    flow: Flow,
    flow_cfg: Cfg,
    flow_dominators: Dominators,
}

#[derive(Clone, Copy, Debug)]
struct State {
    /// The phi itself while it remains. A phi that replaces it may have been replaced since.
    replacement: Definition,
    needed: bool,
    /// A value that flows into it, if the current sweep has left it unsettled and knows of one.
    inflow: Option<Definition>,
    /// Set only while the flow graph is being built.
    node: Packed<Node>,
}

/// The flow graph of the unsettled phis.
#[derive(Clone, Debug, Default)]
struct Flow {
    /// What each node stands for.
    meanings: IndexVec<Node, Definition>,
    users: Groups<Node, Node>,
}

impl Graph for Flow {
    fn block_bound(&self) -> usize {
        self.meanings.len()
    }

    fn entry(&self) -> Node {
        ROOT
    }

    fn successors(&self, node: Node) -> impl Iterator<Item = Node> {
        self.users.get(node).iter().copied()
    }
}

/// The code that the phis belong to.
struct Function<'a> {
    phis: &'a Phis,
    dominators: &'a Dominators,
    origin: &'a dyn Fn(Value) -> Origin,
}

/// What has happened in one round of sweeps and a flow graph.
#[derive(Default)]
struct Round {
    removed: bool,
    met_undefined: bool,
}

impl Function<'_> {
    /// Leaves out the sources from unreachable blocks.
    #[inline(always)]
    fn for_each_source(&self, phi: Phi, mut visit: impl FnMut(Definition)) {
        for &(edge, source) in self.phis.stored_sources(phi) {
            if self.dominators.is_reachable(edge.from()) {
                visit(source);
            }
        }
        if let Some(source) = self.phis.entry_source(phi) {
            visit(source);
        }
    }

    fn is_defined_above(&self, definition: Definition, phi: Phi) -> bool {
        let origin = match definition {
            Definition::Value(value) => (self.origin)(value),
            Definition::Phi(other) => Origin::Block(self.phis.block(other)),
            Definition::Undefined => Origin::Outside,
        };
        match origin {
            Origin::Outside => true,
            Origin::Block(block) => self.dominators.strictly_dominates(block, self.phis.block(phi)),
            _ => false,
        }
    }
}

impl Simplifier {
    /// A simplifier with no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Removes each phi, or group of phis, that only one definition flows into, and says whether
    /// there were any. [`Phis::resolve`] then gives what replaces them.
    ///
    /// Sources from unreachable blocks do not count. Undefined ones do, unless the phi's one other
    /// source dominates it, as far as `origin` tells. It is quickest when the phis are arranged in
    /// [`Dominators::preorder`].
    pub fn run(
        &mut self,
        phis: &mut Phis,
        dominators: &Dominators,
        origin: &dyn Fn(Value) -> Origin,
    ) -> bool {
        self.suspects.clear();
        self.suspects.extend(phis.iter());
        self.remove_redundant(phis, dominators, origin)
    }

    /// [`run`](Self::run), for a caller who knows that only the phis of some variables can go.
    #[doc(hidden)]
    #[inline]
    pub fn run_on(
        &mut self,
        phis: &mut Phis,
        is_suspect: impl Fn(Variable) -> bool,
        dominators: &Dominators,
        origin: &dyn Fn(Value) -> Origin,
    ) -> bool {
        self.suspects.clear();
        self.suspects.extend(phis.iter().filter(|&phi| is_suspect(phis.variable(phi))));
        if cfg!(debug_assertions) && self.suspects.len() < phis.len() {
            let mut plain = phis.clone();
            Self::new().run(&mut plain, dominators, origin);
            let stays = |phi| plain.resolve(Definition::Phi(phi)) == Definition::Phi(phi);
            assert!(phis.iter().all(|phi| is_suspect(phis.variable(phi)) || stays(phi)));
        }
        !self.suspects.is_empty() && self.remove_redundant(phis, dominators, origin)
    }

    fn remove_redundant(
        &mut self,
        phis: &mut Phis,
        dominators: &Dominators,
        origin: &dyn Fn(Value) -> Origin,
    ) -> bool {
        self.states.clear();
        self.states.extend(indices(phis.bound()).map(|phi| State {
            replacement: Definition::Phi(phi),
            needed: true,
            inflow: None,
            node: Packed::NONE,
        }));
        let function = Function { phis, dominators, origin };
        let mut progress = false;
        for _ in 0..MAX_ROUNDS {
            self.suspects.iter().for_each(|&phi| self.states[phi].needed = false);
            self.unsettled.clone_from(&self.suspects);
            let mut round = Round::default();
            (0..SWEEPS).for_each(|_| self.sweep(&function, &mut round));
            round.removed |= self.remove_dominated(&function);
            progress |= round.removed;
            if !round.removed || !round.met_undefined {
                break;
            }
        }
        if progress {
            phis.replace_all(|definition| self.resolve(definition));
        }
        progress
    }

    /// Follows the replacements to their end, and halves the way for the next time.
    #[inline]
    fn resolve(&mut self, mut definition: Definition) -> Definition {
        while let Definition::Phi(phi) = definition {
            let next = self.states[phi].replacement;
            if next == definition {
                break;
            }
            definition = match next {
                Definition::Phi(next) => self.states[next].replacement,
                other => other,
            };
            self.states[phi].replacement = definition;
        }
        definition
    }

    /// Of the unsettled phis, removes those with one source and marks the needed ones.
    fn sweep(&mut self, function: &Function<'_>, round: &mut Round) {
        let mut unsettled = core::mem::take(&mut self.unsettled);
        unsettled.retain(|&phi| !self.settle(function, phi, round));
        unsettled.iter().for_each(|&phi| self.states[phi].inflow = None);
        self.unsettled = unsettled;
    }

    /// Says whether `phi` is now settled.
    #[inline]
    fn settle(&mut self, function: &Function<'_>, phi: Phi, round: &mut Round) -> bool {
        let itself = Definition::Phi(phi);
        if self.states[phi].replacement != itself {
            return true;
        }
        let (mut sources, mut inflows) = (Distinct::default(), Distinct::default());
        let (mut has_undefined, mut has_value) = (false, false);
        function.for_each_source(
            phi,
            #[inline(always)]
            |source| match self.resolve(source) {
                Definition::Phi(other) if other == phi => {}
                Definition::Phi(other) if !self.states[other].needed => {
                    sources.add(Definition::Phi(other));
                    self.states[other].inflow.inspect(|&value| inflows.add(value));
                }
                Definition::Undefined => {
                    (has_undefined, has_value) = (true, true);
                    inflows.add(Definition::Undefined);
                }
                value => {
                    has_value = true;
                    sources.add(value);
                    inflows.add(value);
                }
            },
        );
        round.met_undefined |= has_undefined;
        let (state, only) = (&mut self.states[phi], sources.any.unwrap_or(Definition::Undefined));
        if !sources.several() && (!has_undefined || function.is_defined_above(only, phi)) {
            (state.replacement, round.removed) = (only, true);
            return true;
        }
        (state.needed, state.inflow) = (has_value & inflows.several(), inflows.any);
        state.needed
    }

    fn remove_dominated(&mut self, function: &Function<'_>) -> bool {
        if self.unsettled.is_empty() {
            return false;
        }
        self.build_flow(function);
        self.flow_cfg.compute(&self.flow);
        self.flow_dominators.compute(&self.flow_cfg);
        let (tree, meanings, mut removed) = (&self.flow_dominators, &self.flow.meanings, false);
        for top in tree.children(ROOT) {
            for position in tree.subtree(top).iter().skip(1) {
                if let Definition::Phi(phi) = meanings[tree.block_at(position)] {
                    debug_assert!(!self.states[phi].needed, "the root leads to each needed phi");
                    self.states[phi].replacement = meanings[top];
                    removed = true;
                }
            }
        }
        removed
    }

    fn build_flow(&mut self, function: &Function<'_>) {
        self.inputs.clear();
        self.flow.users.clear();
        self.flow.meanings.clear();
        self.flow.meanings.push(Definition::Undefined);
        for &phi in &self.unsettled {
            self.states[phi].node = self.flow.meanings.push(Definition::Phi(phi)).into();
        }
        for index in 0..self.unsettled.len() {
            let (user, mut previous) = (ROOT + 1 + index, None);
            function.for_each_source(self.unsettled[index], |source| {
                // A wide phi mostly repeats its sources.
                if previous.replace(source) == Some(source) {
                    return;
                }
                match self.resolve(source) {
                    Definition::Phi(phi) if let Some(node) = self.states[phi].node.get() => {
                        self.flow.users.push(node, user);
                    }
                    input => self.inputs.push((input, user)),
                }
            });
        }
        self.unsettled.iter().for_each(|&phi| self.states[phi].node = Packed::NONE);
        self.inputs.sort_unstable();
        for group in self.inputs.chunk_by(|a, b| a.0 == b.0) {
            let input = self.flow.meanings.push(group[0].0);
            self.flow.users.push(ROOT, input);
            self.flow.users.extend(group.iter().map(|&(_, user)| (input, user)));
        }
        self.flow.users.sort(self.flow.meanings.len());
    }
}

/// Tells whether some definitions are all the same. Each is taken as a number, which spares branches.
struct Distinct {
    any: Option<Definition>,
    least: u64,
    greatest: u64,
}

impl Default for Distinct {
    #[inline]
    fn default() -> Self {
        Self { any: None, least: u64::MAX, greatest: 0 }
    }
}

impl Distinct {
    #[inline(always)]
    fn add(&mut self, definition: Definition) {
        let number = match definition {
            Definition::Value(value) => u64::from(value.raw()),
            Definition::Phi(phi) => 1 << 32 | u64::from(phi.raw()),
            Definition::Undefined => 2 << 32,
        };
        self.any = Some(definition);
        (self.least, self.greatest) = (self.least.min(number), self.greatest.max(number));
    }

    #[inline]
    fn several(&self) -> bool {
        self.least < self.greatest
    }
}
