//! Groups the nodes into webs: those that copies connect, and so might share a register.
//!
//! Webs never share a register with each other, so each is a problem of its own.

use alloc::vec::Vec;

use phiweb_core::{Argument, Block, Value};

use super::isolate::{Isolation, Room};
use super::nodes::Nodes;
use super::scan::Code;
use crate::coalesce::Range;
use crate::tables::{Groups, NONE, Sets, refill};
use crate::{Constraints, Error, Scope};

/// Two nodes that a copy in `block` connects.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub nodes: [u32; 2],
    pub block: Block,
}

/// Two nodes that have to share a register, and what to say if they cannot.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tie {
    pub nodes: [u32; 2],
    pub otherwise: Error,
}

/// Each group is by web.
#[derive(Clone, Debug, Default)]
pub(super) struct Webs {
    pub count: u32,
    /// In rising order, which puts the slots first.
    pub members: Groups<u32>,
    /// Those of ordinary and late copies. The others follow from the slots.
    pub rare_links: Groups<Link>,
    pub ties: Groups<Tie>,
    /// Ranges past the end of the code, in which pairs that must never share interfere.
    pub barriers: Groups<Range>,
    all_rare_links: Vec<Link>,
    all_ties: Vec<Tie>,
    pairs: Vec<(Value, Value)>,
    sets: Sets,
    /// By node. `NONE` for those that stay values.
    web_of: Vec<u32>,
}

/// The links of a needed slot with its phi's value and with the sources of its early copies.
#[inline]
pub(super) fn slot_links(
    slot: u32,
    code: &Code,
    nodes: &Nodes,
    isolation: &Isolation,
    mut visit: impl FnMut(Link),
) {
    let block = code.definition(nodes[slot].value).block;
    visit(Link { nodes: [slot, nodes.phi_node(slot)], block });
    for copy in isolation.early_into(slot) {
        if let Argument::Value(value) = copy.argument
            && nodes[nodes.of(value)].class == nodes[slot].class
        {
            visit(Link { nodes: [slot, nodes.of(value)], block: copy.from });
        }
    }
}

impl Webs {
    pub fn build(
        &mut self,
        code: &Code,
        nodes: &mut Nodes,
        isolation: &Isolation,
        constraints: &dyn Constraints,
        scope: Scope,
    ) -> Result<(), Error> {
        self.collect_ties(code, nodes, isolation, constraints)?;
        self.collect_rare_links(code, nodes, isolation);
        self.connect(code, nodes, isolation);
        self.number_webs(nodes, scope);
        self.group_by_web();
        self.keep_apart(code, nodes, constraints)
    }

    fn collect_ties(
        &mut self,
        code: &Code,
        nodes: &mut Nodes,
        isolation: &Isolation,
        constraints: &dyn Constraints,
    ) -> Result<(), Error> {
        self.all_ties.clear();
        self.pairs.clear();
        constraints.must_share(&mut |a, b| self.pairs.push((a, b)));
        for &(a, b) in &self.pairs {
            let pair = [nodes.intern(a, code, constraints)?, nodes.intern(b, code, constraints)?];
            pair.iter().for_each(|&node| nodes[node].needed = true);
            self.all_ties.push(Tie { nodes: pair, otherwise: Error::CannotShare(a, b) });
        }
        for late in isolation.late.iter().filter(|late| late.room == Room::Nowhere) {
            let phi = nodes[late.copy.slot].value;
            let otherwise = Error::CannotSplit { edge: late.edge, phi, site: late.site };
            let Argument::Value(value) = late.copy.argument else { return Err(otherwise) };
            self.all_ties.push(Tie { nodes: [late.copy.slot, nodes.of(value)], otherwise });
        }
        for &Tie { nodes: [a, b], otherwise } in &self.all_ties {
            if nodes[a].class != nodes[b].class {
                return Err(otherwise);
            }
            nodes[a].tied = true;
            nodes[b].tied = true;
        }
        Ok(())
    }

    fn collect_rare_links(&mut self, code: &Code, nodes: &Nodes, isolation: &Isolation) {
        let late = isolation.late.iter().filter_map(|late| {
            let Argument::Value(value) = late.copy.argument else { return None };
            Some(Link { nodes: [late.copy.slot, nodes.of(value)], block: late.copy.from })
        });
        let ordinary = code.copies.iter().map(|&(to, from)| Link {
            nodes: [nodes.of(to), nodes.of(from)],
            block: code.definition(to).block,
        });
        let in_one_class = |link: &Link| nodes[link.nodes[0]].class == nodes[link.nodes[1]].class;
        self.all_rare_links.clear();
        self.all_rare_links.extend(late.chain(ordinary).filter(in_one_class));
    }

    /// Leaves the lowest node of each web as its root.
    fn connect(&mut self, code: &Code, nodes: &Nodes, isolation: &Isolation) {
        self.sets.reset(nodes.list.len());
        let mut join = |[a, b]: [u32; 2]| {
            let (a, b) = (self.sets.root(a), self.sets.root(b));
            self.sets.link(a.min(b), a.max(b));
        };
        for slot in nodes.slots().filter(|&slot| nodes[slot].needed) {
            slot_links(slot, code, nodes, isolation, |link| join(link.nodes));
        }
        self.all_rare_links.iter().for_each(|link| join(link.nodes));
        self.all_ties.iter().for_each(|tie| join(tie.nodes));
    }

    fn number_webs(&mut self, nodes: &Nodes, scope: Scope) {
        refill(&mut self.web_of, nodes.list.len(), NONE);
        self.count = 0;
        for (node, data) in (0..).zip(&nodes.list) {
            if data.needed || scope == Scope::AllValues && node >= nodes.slots().end {
                let web = &mut self.web_of[self.sets.root(node) as usize];
                if *web == NONE {
                    *web = self.count;
                    self.count += 1;
                }
            }
        }
    }

    fn group_by_web(&mut self) {
        self.members.clear();
        self.rare_links.clear();
        self.ties.clear();
        for node in 0..self.web_of.len() as u32 {
            let web = self.web_of[self.sets.root(node) as usize];
            self.web_of[node as usize] = web;
            if web != NONE {
                self.members.push(web, node);
            }
        }
        for &link in &self.all_rare_links {
            let web = self.web_of[link.nodes[0] as usize];
            if web != NONE {
                self.rare_links.push(web, link);
            }
        }
        for &tie in &self.all_ties {
            self.ties.push(self.web_of[tie.nodes[0] as usize], tie);
        }
        self.members.sort(self.count as usize);
        self.rare_links.sort(self.count as usize);
        self.ties.sort(self.count as usize);
    }

    fn keep_apart(
        &mut self,
        code: &Code,
        nodes: &Nodes,
        constraints: &dyn Constraints,
    ) -> Result<(), Error> {
        self.pairs.clear();
        self.barriers.clear();
        constraints.never_share(&mut |a, b| self.pairs.push((a, b)));
        for (start, &(a, b)) in (code.point_bound..).zip(&self.pairs) {
            if a == b {
                return Err(Error::CannotSeparate(a));
            }
            let (Some(a), Some(b)) = (nodes.find(a), nodes.find(b)) else { continue };
            let web = self.web_of[a as usize];
            if web != NONE && web == self.web_of[b as usize] {
                for node in [a, b] {
                    let range = Range { start, end: start + 1, node, content: node };
                    self.barriers.push(web, range);
                }
            }
        }
        self.barriers.sort(self.count as usize);
        Ok(())
    }
}
