//! The things that compete for registers, and which of them are provably equal.
//!
//! A phi cannot simply share a register with its arguments, as they may be live together. So it
//! gets an *inbox*: each edge copies its argument into the inbox, and the block copies the inbox
//! into the phi's value. These copies stay virtual. Only those whose two ends get different
//! registers become moves.
//!
//! A [`Node`] is an inbox, or a value that a phi, a copy or a constraint names. With `n` phis,
//! nodes `0..n` are their inboxes, nodes `n..2n` their values, and the other values follow.
//!
//! Two nodes that are live together can still share a register if they hold the same thing. So each
//! value has a [`Content`], named after the first value that it is known to equal:
//!
//! ```text
//! a = f()               content a
//! b = copy a            content a
//! c = phi(a, b, c)      content a: the phi is trivial, as nothing else can reach it
//! d = phi(a, 7)         content d
//! ```

use alloc::vec::Vec;

use phiweb_core::tables::{IndexVec, Packed, indices, refill};
use phiweb_core::{Argument, Block, Value};

use super::scan::Code;
use crate::ids::{Content, Node, Phi};
use crate::{Class, Constraints, Error};

#[derive(Clone, Copy, Debug)]
pub(super) struct NodeData {
    /// The value, or for an inbox its phi's.
    pub value: Value,
    pub class: Class,
    /// An earlier node that this one is known to equal, or else itself.
    equals: Node,
    /// It needs a register in any scope. An inbox does only if an instruction depends on its phi.
    pub is_needed: bool,
    /// It has no choice of register, so an estimate of where it is live will not do.
    pub is_tied: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Nodes {
    list: IndexVec<Node, NodeData>,
    by_value: IndexVec<Value, Packed<Node>>,
    phi_count: usize,
    /// Phis that are known to be needed, and whose arguments are still to be visited.
    unvisited: Vec<Phi>,
    /// The last phi that was found to have an argument from each block.
    last_fed: IndexVec<Block, Packed<Phi>>,
}

impl Nodes {
    /// Makes the nodes of phis, of the arguments of those that are needed, and of copies.
    pub fn build(&mut self, code: &Code, constraints: &dyn Constraints) -> Result<(), Error> {
        self.add_phis(code, constraints);
        self.add_needed_arguments(code, constraints)?;
        for &(destination, source) in &code.copies {
            let source = self.intern(source, code, constraints)?;
            let destination = self.intern(destination, code, constraints)?;
            self[destination].equals = self[source].equals;
        }
        self.equate_trivial_phis(code);
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    #[inline]
    pub fn inbox(&self, phi: Phi) -> Node {
        Node::new(phi.index())
    }

    /// The node of the value that `phi` defines.
    #[inline]
    pub fn result(&self, phi: Phi) -> Node {
        Node::new(self.phi_count + phi.index())
    }

    /// The phi whose inbox `node` is, if it is an inbox.
    #[inline]
    pub fn phi_of_inbox(&self, node: Node) -> Option<Phi> {
        (node < self.phi_count).then(|| Phi::new(node.index()))
    }

    /// The phi that defines `value`, if a reachable one does.
    #[inline]
    pub fn phi_defining(&self, value: Value) -> Option<Phi> {
        let index = self.find(value)?.index() - self.phi_count;
        (index < self.phi_count).then(|| Phi::new(index))
    }

    /// Whether an instruction depends on `phi`. If none does, the phi costs no moves.
    #[inline]
    pub fn is_needed(&self, phi: Phi) -> bool {
        self[self.inbox(phi)].is_needed
    }

    pub fn needed_phis(&self) -> impl Iterator<Item = Phi> {
        indices(self.phi_count).filter(|&phi| self.is_needed(phi))
    }

    #[inline]
    pub fn find(&self, value: Value) -> Option<Node> {
        self.by_value[value].get()
    }

    /// The node of an argument of a needed phi, or of either end of a copy.
    #[inline]
    pub fn of(&self, value: Value) -> Node {
        self.find(value).expect("`build` gave it a node")
    }

    /// The node of `value`, which is made if it is new.
    #[inline]
    pub fn intern(
        &mut self,
        value: Value,
        code: &Code,
        constraints: &dyn Constraints,
    ) -> Result<Node, Error> {
        match self.find(value) {
            Some(node) => Ok(node),
            None if !code.definition(value).exists() => Err(Error::NotDefined(value)),
            None => {
                let node = self.add(value, constraints.class(value), false);
                self.by_value[value] = node.into();
                Ok(node)
            }
        }
    }

    #[inline]
    fn add(&mut self, value: Value, class: Class, is_needed: bool) -> Node {
        let equals = self.list.next_idx();
        self.list.push(NodeData { value, class, equals, is_needed, is_tied: false })
    }

    /// What the node of a value holds.
    #[inline]
    pub fn content(&self, node: Node) -> Content {
        // One step leads from a copy to the start of its chain, and a second from a trivial phi to
        // its source. Stopping short of the very first value would only hide an equality.
        Content::new(self[self[node].equals].equals.index())
    }

    /// What `value` holds, whether or not it has a node.
    #[inline]
    pub fn value_content(&self, value: Value) -> Content {
        let own = Content::new(self.count() + value.index());
        debug_assert!(own < Content::ANONYMOUS);
        self.find(value).map_or(own, |node| self.content(node))
    }

    /// What an argument of a needed phi holds, unless it is undefined.
    #[inline]
    pub fn argument_content(&self, phi: Phi, argument: Argument) -> Option<Content> {
        match argument {
            Argument::Value(value) => Some(self.content(self.of(value))),
            // Named after the inbox, a constant equals nothing that another phi gets. And no two
            // arguments of one phi are in its inbox at the same point.
            Argument::Constant(number) => {
                constant_content(number).or(Some(Content::new(self.inbox(phi).index())))
            }
            Argument::Undefined => None,
        }
    }

    /// Whether two arguments of a needed phi are provably equal.
    pub fn are_equal(&self, a: Argument, b: Argument) -> bool {
        match (a, b) {
            (Argument::Value(a), Argument::Value(b)) => {
                self.content(self.of(a)) == self.content(self.of(b))
            }
            _ => a == b,
        }
    }

    fn add_phis(&mut self, code: &Code, constraints: &dyn Constraints) {
        refill(&mut self.by_value, code.value_bound(), Packed::NONE);
        self.phi_count = code.phis.len();
        self.list.clear();
        for &value in &code.phis {
            self.add(value, constraints.class(value), false);
        }
        // Even a phi that nothing needs has to go, so its value needs a register.
        for (phi, &value) in code.phis.iter_enumerated() {
            self.by_value[value] = self.add(value, self[self.inbox(phi)].class, true).into();
        }
    }

    /// A phi is needed if an instruction reads it, or a needed phi does.
    fn add_needed_arguments(
        &mut self,
        code: &Code,
        constraints: &dyn Constraints,
    ) -> Result<(), Error> {
        self.unvisited.clear();
        for (phi, _) in code.phis.iter_enumerated().filter(|&(_, &value)| code.is_read(value)) {
            self.mark_needed(phi);
        }
        while let Some(phi) = self.unvisited.pop() {
            for incoming in code.incoming.get(phi) {
                let Argument::Value(value) = incoming.argument else { continue };
                let node = self.intern(value, code, constraints)?;
                self[node].is_needed = true;
                if let Some(source) = self.phi_defining(value) {
                    self.mark_needed(source);
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn mark_needed(&mut self, phi: Phi) {
        let inbox = self.inbox(phi);
        if !core::mem::replace(&mut self[inbox].is_needed, true) {
            self.unvisited.push(phi);
        }
    }

    /// A phi that gets one value, or itself, on every edge equals that value.
    ///
    /// The value dominates the phi, so it cannot be computed anew while the phi is live. That fails
    /// if an edge passes nothing, which includes the way into the entry from outside.
    fn equate_trivial_phis(&mut self, code: &Code) {
        self.last_fed.clear();
        // The phis of a block stand together, so its predecessors are counted once.
        let (mut counted, mut predecessor_count) = (code.arrival(), 0);
        for phi in code.phis.indices() {
            let Some(source) = self.only_source(phi, code) else { continue };
            let (block, incoming) = (code.home(phi), code.incoming.get(phi));
            let edges = code.predecessors(block);
            if core::mem::replace(&mut counted, block) != block {
                predecessor_count = edges.chunk_by(|a, b| a.from() == b.from()).count();
            }
            let covers_every_edge = match incoming[0].edge() {
                Some(_) => incoming.len() == edges.len(),
                None => self.count_feeding_blocks(phi, code) == predecessor_count,
            };
            if covers_every_edge && block != code.cfg.entry() {
                let result = self.result(phi);
                self[result].equals = source;
            }
        }
    }

    /// The one value, other than itself, that a needed phi gets. A change of class may change the
    /// value, as when it loses precision.
    fn only_source(&self, phi: Phi, code: &Code) -> Option<Node> {
        if !self.is_needed(phi) {
            return None;
        }
        let mut only = None;
        for incoming in code.incoming.get(phi) {
            let Argument::Value(value) = incoming.argument else { return None };
            if self[self.of(value)].class != self[self.inbox(phi)].class {
                return None;
            }
            let source = Node::new(self.content(self.of(value)).index());
            if source != self.result(phi) && *only.get_or_insert(source) != source {
                return None;
            }
        }
        only
    }

    /// From how many different blocks `phi` has an argument.
    fn count_feeding_blocks(&mut self, phi: Phi, code: &Code) -> usize {
        self.last_fed.resize(code.arrival().index() + 1, Packed::NONE);
        let sources = code.incoming.get(phi).iter();
        sources.filter(|incoming| self.last_fed[incoming.from].replace(phi) != Some(phi)).count()
    }
}

/// The content of a constant, unless its number is too large to have one. Constants count down from
/// the top, so that they never meet the values.
#[inline]
pub(super) fn constant_content(number: u32) -> Option<Content> {
    Some(Content::from_raw(!number)).filter(|&content| content > Content::ANONYMOUS)
}

impl core::ops::Index<Node> for Nodes {
    type Output = NodeData;

    #[inline]
    fn index(&self, node: Node) -> &NodeData {
        &self.list[node]
    }
}

impl core::ops::IndexMut<Node> for Nodes {
    #[inline]
    fn index_mut(&mut self, node: Node) -> &mut NodeData {
        &mut self.list[node]
    }
}
