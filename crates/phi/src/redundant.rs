//! Removal of phis that merge nothing.
//!
//! Draw an edge from each source to its phi, and from a root to each of the caller's values. A phi
//! is redundant, alone or in a cycle, exactly if something other than the root dominates it in that
//! graph: all that flows into it then comes through that one definition. A sweep first settles the
//! phis that are plainly trivial or plainly needed, which is most of them.

use alloc::vec::Vec;

use phiweb_cfg::{Cfg, Dominators};
use phiweb_core::{Block, Graph, Origin, Value};

use crate::{Definition, NONE, Phi, Phis};

/// Dropping an undefined source can make a cycle redundant, and the reverse. Real code needs a
/// round or two. The cap keeps the time near-linear, at worst leaving a phi that is not needed.
const MAX_ROUNDS: usize = 8;

/// Removes redundant phis. Keep one, and later runs allocate almost nothing.
#[derive(Clone, Debug, Default)]
pub struct Simplifier {
    states: Vec<State>,
    /// The phis that the last sweep could not settle.
    unsettled: Vec<Phi>,
    /// What flows into them from elsewhere, with the node that it flows into.
    inputs: Vec<(Definition, u32)>,
    flow: Flow,
    /// By node of `flow`, what it stands for.
    meanings: Vec<Definition>,
    flow_cfg: Cfg,
    flow_dominators: Dominators,
}

#[derive(Clone, Copy, Debug)]
struct State {
    /// A union-find link: the phi itself while it remains.
    replacement: Definition,
    /// Whether two different definitions are known to reach it.
    needed: bool,
    /// Its node in the flow graph, or `NONE`.
    node: u32,
}

/// The flow of values, as sorted edges. Node 0 is the root.
#[derive(Clone, Debug, Default)]
struct Flow {
    edges: Vec<(u32, u32)>,
    starts: Vec<u32>,
}

impl Graph for Flow {
    fn block_bound(&self) -> usize {
        self.starts.len()
    }

    fn entry(&self) -> Block {
        Block::new(0)
    }

    fn successors(&self, node: Block) -> impl Iterator<Item = Block> {
        let edges = self.edges[self.starts[node.index()] as usize..].iter();
        edges.take_while(move |edge| edge.0 == node.raw()).map(|edge| Block::from_raw(edge.1))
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
    fn live_sources(&self, phi: Phi) -> impl Iterator<Item = Definition> {
        let sources = self.phis.stored_sources(phi).iter();
        let live = sources.filter(|(edge, _)| self.dominators.is_reachable(edge.from()));
        live.map(|&(_, source)| source).chain(self.phis.entry_source(phi))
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
        self.states.extend((0..phis.bound()).map(|index| State {
            replacement: Definition::Phi(Phi::new(index)),
            needed: false,
            node: NONE,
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

    #[inline]
    fn resolve(&mut self, mut definition: Definition) -> Definition {
        while let Definition::Phi(phi) = definition {
            let next = self.states[phi.index()].replacement;
            if next == definition {
                break;
            }
            definition = match next {
                Definition::Phi(next) => self.states[next.index()].replacement,
                other => other,
            };
            self.states[phi.index()].replacement = definition;
        }
        definition
    }

    /// Says whether it removed a phi, and whether one that remains has, or may get, an undefined
    /// source.
    fn sweep(&mut self, function: &Function<'_>) -> (bool, bool) {
        let (mut removed, mut met_undefined) = (false, false);
        self.unsettled.clear();
        for phi in function.phis.iter() {
            let itself = Definition::Phi(phi);
            if self.states[phi.index()].replacement != itself {
                continue;
            }
            let (mut any, mut settled) = (Distinct::default(), Distinct::default());
            let (mut undefined, mut previous) = (false, None);
            for source in function.live_sources(phi) {
                // A wide phi mostly repeats its sources.
                if previous.replace(source) == Some(source) {
                    continue;
                }
                let source = self.resolve(source);
                undefined |= source == Definition::Undefined;
                if source != itself && source != Definition::Undefined {
                    any.add(source);
                }
                if !matches!(source, Definition::Phi(other) if !self.states[other.index()].needed) {
                    settled.add(source);
                }
            }
            let only = any.first.unwrap_or(Definition::Undefined);
            met_undefined |= undefined;
            if !any.several && (!undefined || function.is_defined_above(only, phi)) {
                self.states[phi.index()].replacement = only;
                removed = true;
            } else if settled.several {
                self.states[phi.index()].needed = true;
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
        let (tree, mut removed) = (&self.flow_dominators, false);
        for top in tree.children(Block::new(0)) {
            for position in tree.interval(top).skip(1) {
                if let Definition::Phi(phi) =
                    self.meanings[tree.preorder()[position as usize].index()]
                {
                    self.states[phi.index()].replacement = self.meanings[top.index()];
                    removed = true;
                }
            }
        }
        removed
    }

    fn build_flow(&mut self, function: &Function<'_>) {
        self.meanings.clear();
        self.meanings.push(Definition::Undefined);
        for &phi in &self.unsettled {
            self.states[phi.index()].node = self.meanings.len() as u32;
            self.meanings.push(Definition::Phi(phi));
        }
        self.inputs.clear();
        self.flow.edges.clear();
        for index in 0..self.unsettled.len() {
            let node = index as u32 + 1;
            let mut previous = None;
            for source in function.live_sources(self.unsettled[index]) {
                if previous.replace(source) == Some(source) {
                    continue;
                }
                match self.resolve(source) {
                    Definition::Phi(phi) if self.states[phi.index()].node != NONE => {
                        self.flow.edges.push((self.states[phi.index()].node, node));
                    }
                    input => self.inputs.push((input, node)),
                }
            }
        }
        self.unsettled.iter().for_each(|phi| self.states[phi.index()].node = NONE);
        self.inputs.sort_unstable();
        for group in self.inputs.chunk_by(|a, b| a.0 == b.0) {
            let input = self.meanings.len() as u32;
            self.meanings.push(group[0].0);
            self.flow.edges.push((0, input));
            self.flow.edges.extend(group.iter().map(|&(_, node)| (input, node)));
        }
        self.flow.edges.sort_unstable();
        self.flow.starts.clear();
        self.flow.starts.resize(self.meanings.len(), 0);
        for (index, edge) in self.flow.edges.iter().enumerate().rev() {
            self.flow.starts[edge.0 as usize] = index as u32;
        }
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
