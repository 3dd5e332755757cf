//! The things that compete for registers, and which of them are provably equal.
//!
//! Isolating a phi gives it a *slot*: each edge copies its argument into the slot, and the block
//! copies the slot into the phi's value. The copies stay virtual, and only those that coalescing
//! cannot remove become moves. Node `n` is the slot of phi `n`; the nodes of values follow.

use alloc::vec::Vec;

use phiweb_core::{Argument, Block, Value};

use super::scan::{Code, Incoming};
use crate::tables::{Groups, NONE, refill};
use crate::{Class, Constraints, Error};

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    /// The value, or for a slot its phi.
    pub value: Value,
    pub class: Class,
    /// The node of the first value that this one is known to equal.
    equals: u32,
    /// For a slot: something needs the phi. For a value: it needs a register in any scope.
    pub needed: bool,
    /// The node has no choice of register, so an estimate of its live range will not do.
    pub tied: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Nodes {
    pub list: Vec<Node>,
    by_value: Vec<u32>,
    phi_count: u32,
    /// By slot: the arguments of the reachable edges. Those from one block stand together.
    pub incoming: Groups<Incoming>,
    pending: Vec<u32>,
    /// By block: the last slot that had an argument from it.
    seen_by: Vec<u32>,
}

impl Nodes {
    /// Makes the nodes of phis, of copies, and of the arguments of the phis that are needed.
    pub fn build(&mut self, code: &Code, constraints: &dyn Constraints) -> Result<(), Error> {
        refill(&mut self.by_value, code.definitions.len(), NONE);
        self.phi_count = code.phis.len() as u32;
        self.list.clear();
        self.list.extend(code.phis.iter().map(|&value| Node {
            value,
            class: constraints.class(value),
            equals: NONE,
            needed: false,
            tied: false,
        }));
        for slot in self.slots() {
            let (node, equals) = (self[slot], self.phi_node(slot));
            self.by_value[node.value.index()] = equals;
            self.list.push(Node { equals, needed: true, ..node });
        }
        self.group_incoming(code)?;
        self.mark_needed_phis(code, constraints)?;
        for &(destination, source) in &code.copies {
            let source = self.intern(source, code, constraints)?;
            let destination = self.intern(destination, code, constraints)?;
            self[destination].equals = self[source].equals;
        }
        self.equate_trivial_phis(code);
        Ok(())
    }

    pub fn slots(&self) -> core::ops::Range<u32> {
        0..self.phi_count
    }

    /// The node of the value that the phi with this slot defines.
    pub fn phi_node(&self, slot: u32) -> u32 {
        self.phi_count + slot
    }

    /// The slot of the reachable phi that defines `value`.
    pub fn slot_of(&self, value: Value) -> Option<u32> {
        Some(self.by_value[value.index()] - self.phi_count).filter(|&slot| slot < self.phi_count)
    }

    #[inline]
    pub fn find(&self, value: Value) -> Option<u32> {
        Some(self.by_value[value.index()]).filter(|&node| node != NONE)
    }

    /// The node of a value that is known to have one.
    pub fn of(&self, value: Value) -> u32 {
        self.by_value[value.index()]
    }

    pub fn intern(
        &mut self,
        value: Value,
        code: &Code,
        constraints: &dyn Constraints,
    ) -> Result<u32, Error> {
        if let Some(node) = self.find(value) {
            return Ok(node);
        }
        if !code.definition(value).exists() {
            return Err(Error::NotDefined(value));
        }
        let node = self.list.len() as u32;
        let class = constraints.class(value);
        self.list.push(Node { value, class, equals: node, needed: false, tied: false });
        self.by_value[value.index()] = node;
        Ok(node)
    }

    /// A number that is the same for values that are equal wherever both are live.
    pub fn content(&self, node: u32) -> u64 {
        // A copy leads to its first source, and that, if it is a trivial phi, one step further.
        self[self[node].equals].equals.into()
    }

    /// The [`content`](Self::content) of an argument of a needed phi, unless it is undefined.
    pub fn argument_content(&self, argument: Argument) -> Option<u64> {
        match argument {
            Argument::Value(value) => Some(self.content(self.of(value))),
            Argument::Constant(number) => Some(1 << 32 | u64::from(number)),
            Argument::Undefined => None,
        }
    }

    fn group_incoming(&mut self, code: &Code) -> Result<(), Error> {
        self.incoming.clear();
        for &(value, incoming) in &code.incoming {
            if !code.is_reachable(incoming.from) {
                continue;
            }
            let leads_to_phi = incoming.slot == NONE
                || code.cfg.successors(incoming.from).get(incoming.slot as usize)
                    == Some(&code.definition(value).block);
            let slot = self.slot_of(value).filter(|_| leads_to_phi);
            let slot = slot.ok_or(Error::NotAParameter { value, site: incoming.site })?;
            self.incoming.push(slot, incoming);
        }
        self.incoming.sort(code.phis.len());
        Ok(())
    }

    /// A phi that no instruction depends on costs no moves.
    fn mark_needed_phis(
        &mut self,
        code: &Code,
        constraints: &dyn Constraints,
    ) -> Result<(), Error> {
        self.pending.clear();
        for &(value, _) in &code.reads {
            self.need(value);
        }
        while let Some(slot) = self.pending.pop() {
            for index in 0..self.incoming.get(slot).len() {
                if let Argument::Value(value) = self.incoming.get(slot)[index].argument {
                    let node = self.intern(value, code, constraints)?;
                    self[node].needed = true;
                    self.need(value);
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn need(&mut self, value: Value) {
        if let Some(slot) = self.slot_of(value)
            && !core::mem::replace(&mut self[slot].needed, true)
        {
            self.pending.push(slot);
        }
    }

    /// A phi that gets one value, or itself, on every edge equals that value.
    fn equate_trivial_phis(&mut self, code: &Code) {
        self.seen_by.clear();
        let (mut counted, mut predecessor_count) = (code.arrival(), 0);
        for slot in self.slots() {
            let Some(only) = self.only_source(slot) else { continue };
            let block = code.definition(self[slot].value).block;
            let edges = code.cfg.predecessors(block);
            if counted != block {
                counted = block;
                predecessor_count = edges.chunk_by(|a, b| a.from() == b.from()).count();
            }
            let incoming = self.incoming.get(slot);
            let every_edge = if incoming[0].slot == NONE {
                self.seen_by.resize(code.arrival().index() + 1, NONE);
                let mut is_new =
                    |from: Block| core::mem::replace(&mut self.seen_by[from.index()], slot) != slot;
                incoming.iter().filter(|incoming| is_new(incoming.from)).count()
                    == predecessor_count
            } else {
                incoming.len() == edges.len()
            };
            if every_edge && block != code.cfg.entry() {
                let node = self.phi_node(slot);
                self[node].equals = only;
            }
        }
    }

    fn only_source(&self, slot: u32) -> Option<u32> {
        if !self[slot].needed {
            return None;
        }
        let itself = Some(self.phi_node(slot).into());
        let contents =
            self.incoming.get(slot).iter().map(|edge| self.argument_content(edge.argument));
        let mut others = contents.filter(|&content| content != itself);
        let first = others.next()??;
        others.all(|other| other == Some(first)).then_some(first)?.try_into().ok()
    }
}

impl core::ops::Index<u32> for Nodes {
    type Output = Node;

    #[inline]
    fn index(&self, node: u32) -> &Node {
        &self.list[node as usize]
    }
}

impl core::ops::IndexMut<u32> for Nodes {
    #[inline]
    fn index_mut(&mut self, node: u32) -> &mut Node {
        &mut self.list[node as usize]
    }
}
