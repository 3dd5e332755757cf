//! Groups the nodes into webs: those that copies connect, and so might share a register.
//!
//! Webs never share a register with each other, so each is a problem of its own.

use alloc::vec::Vec;

use phiweb_core::{Argument, Block, Value};

use super::isolate::{Isolation, Room, SlotCopy};
use super::nodes::Nodes;
use super::scan::{Code, Position, Span};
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

/// Each group is by web, except `uses`, which is by node.
#[derive(Clone, Debug, Default)]
pub(super) struct Webs {
    pub count: u32,
    pub members: Groups<u32>,
    pub links: Groups<Link>,
    pub ties: Groups<Tie>,
    /// The ranges that need no search: those of slots, and those that keep nodes apart.
    pub fixed_ranges: Groups<Range>,
    pub uses: Groups<Position>,
    all_links: Vec<Link>,
    all_ties: Vec<Tie>,
    pairs: Vec<(Value, Value)>,
    sets: Sets,
    /// By node. `NONE` for those that stay values.
    web_of: Vec<u32>,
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
        self.collect_links(code, nodes, isolation);
        self.number_webs(nodes, scope);
        self.fixed_ranges.clear();
        self.keep_apart(code, nodes, constraints)?;
        self.collect_slot_ranges(code, nodes, isolation);
        self.collect_uses(code, nodes, isolation);
        Ok(())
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

    fn collect_links(&mut self, code: &Code, nodes: &Nodes, isolation: &Isolation) {
        self.all_links.clear();
        let mut link = |a: u32, b: u32, block: Block| {
            if nodes[a].class == nodes[b].class {
                self.all_links.push(Link { nodes: [a, b], block });
            }
        };
        for slot in nodes.slots().filter(|&slot| nodes[slot].needed) {
            link(slot, nodes.phi_node(slot), code.definition(nodes[slot].value).block);
        }
        for copy in isolation.early.iter().chain(isolation.late.iter().map(|late| &late.copy)) {
            if let Argument::Value(value) = copy.argument {
                link(copy.slot, nodes.of(value), copy.from);
            }
        }
        for &(destination, source) in &code.copies {
            link(nodes.of(destination), nodes.of(source), code.definition(destination).block);
        }
    }

    fn number_webs(&mut self, nodes: &Nodes, scope: Scope) {
        let node_count = nodes.list.len();
        self.sets.reset(node_count);
        let linked = self.all_links.iter().map(|link| link.nodes);
        for pair in linked.chain(self.all_ties.iter().map(|tie| tie.nodes)) {
            let [a, b] = pair.map(|node| self.sets.root(node));
            self.sets.link(a.min(b), a.max(b));
        }
        refill(&mut self.web_of, node_count, NONE);
        self.count = 0;
        for node in 0..node_count as u32 {
            if nodes[node].needed || scope == Scope::AllValues && node >= nodes.slots().end {
                let web = &mut self.web_of[self.sets.root(node) as usize];
                if *web == NONE {
                    *web = self.count;
                    self.count += 1;
                }
            }
        }
        for node in 0..node_count as u32 {
            let web = self.web_of[self.sets.root(node) as usize];
            self.web_of[node as usize] = web;
            if web != NONE {
                self.members.push(web, node);
            }
        }
        for &link in &self.all_links {
            let web = self.web_of[link.nodes[0] as usize];
            if web != NONE {
                self.links.push(web, link);
            }
        }
        for &tie in &self.all_ties {
            self.ties.push(self.web_of[tie.nodes[0] as usize], tie);
        }
        self.members.sort(self.count as usize);
        self.links.sort(self.count as usize);
        self.ties.sort(self.count as usize);
    }

    /// Makes each pair that must never share interfere, at a point past the end of the code.
    fn keep_apart(
        &mut self,
        code: &Code,
        nodes: &Nodes,
        constraints: &dyn Constraints,
    ) -> Result<(), Error> {
        self.pairs.clear();
        constraints.never_share(&mut |a, b| self.pairs.push((a, b)));
        for (start, &(a, b)) in (code.point_bound..).zip(&self.pairs) {
            if a == b {
                return Err(Error::CannotSeparate(a));
            }
            let (Some(a), Some(b)) = (nodes.find(a), nodes.find(b)) else { continue };
            let web = self.web_of[a as usize];
            if web != NONE && web == self.web_of[b as usize] {
                for node in [a, b] {
                    let range = Range { start, end: start + 1, node, content: node.into() };
                    self.fixed_ranges.push(web, range);
                }
            }
        }
        Ok(())
    }

    /// A slot is live from each early copy to the end of that block, and at the start of its own.
    /// The latter covers late copies too, since whatever lives across an edge is live there.
    fn collect_slot_ranges(&mut self, code: &Code, nodes: &Nodes, isolation: &Isolation) {
        let mut add = |node: u32, start: u32, end: u32, content: u64| {
            self.fixed_ranges.push(self.web_of[node as usize], Range { start, end, node, content });
        };
        for slot in nodes.slots().filter(|&slot| nodes[slot].needed) {
            let span = code.span(code.definition(nodes[slot].value).block);
            add(slot, span.start, span.entry_copy(), nodes.content(nodes.phi_node(slot)));
        }
        for copy in &isolation.early {
            if let Some(content) = nodes.argument_content(copy.argument) {
                let span = code.span(copy.from);
                add(copy.slot, span.exit_copy(), span.end, content);
            }
        }
        self.fixed_ranges.sort(self.count as usize);
    }

    fn collect_uses(&mut self, code: &Code, nodes: &Nodes, isolation: &Isolation) {
        for &(value, position) in &code.reads {
            if let Some(node) = nodes.find(value) {
                self.uses.push(node, position);
            }
        }
        let mut add = |copy: &SlotCopy, point: fn(Span) -> u32| {
            if let Argument::Value(value) = copy.argument {
                let position = Position { block: copy.from, point: point(code.span(copy.from)) };
                self.uses.push(nodes.of(value), position);
            }
        };
        isolation.early.iter().for_each(|copy| add(copy, Span::exit_copy));
        isolation.late.iter().for_each(|late| add(&late.copy, |span| span.end));
        self.uses.sort(nodes.list.len());
    }
}
