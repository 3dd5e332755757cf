//! The things that compete for registers, and which of them are provably equal.
//!
//! Isolating a phi gives it a *slot*: each edge copies its argument into the slot, and the block
//! copies the slot into the phi's value. The copies stay virtual, and only those that coalescing
//! cannot remove become moves. Node `n` is the slot of phi `n`; the nodes of values follow.

use alloc::vec::Vec;

use phiweb_core::{Argument, Block, Value};

use super::scan::Code;
use crate::tables::{NONE, refill};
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

    #[inline]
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
    pub fn content(&self, node: u32) -> u32 {
        // A copy leads to its first source, and that, if it is a trivial phi, one step further.
        self[self[node].equals].equals
    }

    /// The [`content`](Self::content) of an argument of a needed phi, unless it is undefined.
    /// Constants count down from the top. One whose number is too large for that borrows the
    /// number of `slot`, and so equals nothing that another slot gets.
    #[inline]
    pub fn argument_content(&self, slot: u32, argument: Argument) -> Option<u32> {
        match argument {
            Argument::Value(value) => Some(self.content(self.of(value))),
            Argument::Constant(number) if number < 1 << 31 => Some(!number),
            Argument::Constant(_) => Some(slot),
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

    /// A phi that no instruction depends on costs no moves.
    fn mark_needed_phis(
        &mut self,
        code: &Code,
        constraints: &dyn Constraints,
    ) -> Result<(), Error> {
        self.pending.clear();
        for &phi in code.phis.iter().filter(|&&phi| code.reads(phi).next().is_some()) {
            self.need(phi);
        }
        while let Some(slot) = self.pending.pop() {
            for incoming in code.incoming.get(slot) {
                if let Argument::Value(value) = incoming.argument {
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
            let Some(only) = self.only_source(slot, code) else { continue };
            let block = code.definition(self[slot].value).block;
            let edges = code.predecessors(block);
            if counted != block {
                counted = block;
                predecessor_count = edges.chunk_by(|a, b| a.from() == b.from()).count();
            }
            let incoming = code.incoming.get(slot);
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

    fn only_source(&self, slot: u32, code: &Code) -> Option<u32> {
        if !self[slot].needed {
            return None;
        }
        let contents = code.incoming.get(slot).iter().map(|incoming| match incoming.argument {
            Argument::Value(value) => Some(self.content(self.of(value))),
            _ => None,
        });
        let mut others = contents.filter(|&content| content != Some(self.phi_node(slot)));
        let first = others.next()??;
        others.all(|other| other == Some(first)).then_some(first)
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
