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
//! Most phis are settled without the graph, in one sweep. A phi with one source other than itself
//! is dominated by that source. A phi with two sources that only the root dominates is dominated by
//! nothing else either, so it is *needed*, and from then on counts as one of the caller's values.

use alloc::vec::Vec;

use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::tables::{Groups, IndexVec, Packed, indices};
use phiweb_core::{Block, Graph, Origin, Value};

use crate::{Definition, Phi, Phis};

/// A node of the flow graph. `phiweb-cfg` calls the nodes of every graph blocks.
type Node = Block;

const ROOT: Node = Node::from_raw_unchecked(0);

/// Dropping an undefined source can make a cycle redundant, and the reverse. Real code needs a
/// round or two. The cap keeps the time near-linear, at worst leaving a phi that is not needed.
const MAX_ROUNDS: usize = 8;

/// Removes redundant phis. Keep one, and later runs allocate almost nothing.
#[derive(Clone, Debug, Default)]
pub struct Simplifier {
    states: IndexVec<Phi, State>,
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

impl Function<'_> {
    #[inline]
    fn reachable_sources(&self, phi: Phi) -> impl Iterator<Item = Definition> {
        let sources = self.phis.stored_sources(phi).iter();
        let reachable = sources.filter(|(edge, _)| self.dominators.is_reachable(edge.from()));
        reachable.map(|&(_, source)| source).chain(self.phis.entry_source(phi))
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
        self.states.clear();
        self.states.extend(indices(phis.bound()).map(|phi| State {
            replacement: Definition::Phi(phi),
            needed: false,
            node: Packed::NONE,
        }));
        let function = Function { phis, dominators, origin };
        let mut progress = false;
        for _ in 0..MAX_ROUNDS {
            let (swept, met_undefined) = self.sweep(&function);
            let removed = self.remove_dominated(&function) || swept;
            progress |= removed;
            if !removed || !met_undefined {
                break;
            }
            self.states.iter_mut().for_each(|state| state.needed = false);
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

    /// Removes the phis with one source, marks the needed ones, and lists the rest as unsettled.
    /// Says whether it removed any, and whether it met an undefined source.
    fn sweep(&mut self, function: &Function<'_>) -> (bool, bool) {
        let (mut removed, mut met_undefined) = (false, false);
        self.unsettled.clear();
        for phi in function.phis.iter() {
            let itself = Definition::Phi(phi);
            if self.states[phi].replacement != itself {
                continue;
            }
            let (mut any, mut settled) = (Distinct::default(), Distinct::default());
            let (mut undefined, mut previous) = (false, None);
            for source in function.reachable_sources(phi) {
                // A wide phi mostly repeats its sources.
                if previous.replace(source) == Some(source) {
                    continue;
                }
                let source = self.resolve(source);
                undefined |= source == Definition::Undefined;
                if source != itself && source != Definition::Undefined {
                    any.add(source);
                }
                if !matches!(source, Definition::Phi(other) if !self.states[other].needed) {
                    settled.add(source);
                }
            }
            let only = any.first.unwrap_or(Definition::Undefined);
            met_undefined |= undefined;
            if !any.several && (!undefined || function.is_defined_above(only, phi)) {
                self.states[phi].replacement = only;
                removed = true;
            } else if settled.several {
                self.states[phi].needed = true;
            } else {
                self.unsettled.push(phi);
            }
        }
        (removed, met_undefined)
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
            for source in function.reachable_sources(self.unsettled[index]) {
                if previous.replace(source) == Some(source) {
                    continue;
                }
                match self.resolve(source) {
                    Definition::Phi(phi) if let Some(node) = self.states[phi].node.get() => {
                        self.flow.users.push(node, user);
                    }
                    input => self.inputs.push((input, user)),
                }
            }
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

/// Counts definitions up to two.
#[derive(Default)]
struct Distinct {
    first: Option<Definition>,
    several: bool,
}

impl Distinct {
    #[inline]
    fn add(&mut self, definition: Definition) {
        self.several |= *self.first.get_or_insert(definition) != definition;
    }
}
