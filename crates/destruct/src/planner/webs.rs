//! Groups the nodes into webs: those that copies and ties connect.
//!
//! Sharing a register saves a move only within a web, so each is a problem of its own.

use alloc::vec::Vec;

use phiweb_core::tables::{Groups, IndexSlice, IndexVec, Packed, UnionFind, indices, refill};
use phiweb_core::{Argument, Block, Value};

use super::Request;
use super::isolate::{Isolation, Room};
use super::nodes::Nodes;
use super::scan::Code;
use crate::ids::{Content, Member, Node, Phi, Web};
use crate::misuse::require_value;
use crate::range::LiveRange;
use crate::{Constraints, Error, Scope};

/// Two nodes of one class that a copy in `block` connects.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub nodes: [Node; 2],
    pub block: Block,
}

/// Two nodes that have to share a register, and what to say if they cannot.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tie {
    pub nodes: [Node; 2],
    pub otherwise: Error,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Webs {
    /// Those of one web stand together.
    members: Vec<Node>,
    /// Where each web's part of `members` starts, and last where they all end.
    starts: IndexVec<Web, u32>,
    other_links: Groups<Web, Link>,
    ties: Groups<Web, Tie>,
    barriers: Groups<Web, LiveRange<Member>>,
    /// None for a node that stays a value, and for the inbox of a phi that is not needed.
    web_of: IndexVec<Node, Packed<Web>>,
    member_of: IndexVec<Node, Member>,
    sizes: IndexVec<Web, Member>,
    connected: UnionFind<Node>,
    all_other_links: Vec<Link>,
    all_ties: Vec<Tie>,
    pairs: Vec<(Value, Value)>,
}

/// Visits the links of a needed phi's inbox: with the phi's value, and with each early argument.
/// These are most of the links, so they are not stored.
#[inline(always)]
pub(super) fn inbox_links(
    phi: Phi,
    code: &Code,
    nodes: &Nodes,
    isolation: &Isolation,
    mut visit: impl FnMut(Link),
) {
    let inbox = nodes.inbox(phi);
    visit(Link { nodes: [inbox, nodes.result(phi)], block: code.home(phi) });
    for copy in isolation.early_into(phi) {
        if let Argument::Value(value) = copy.argument
            && nodes[nodes.of(value)].class == nodes[inbox].class
        {
            visit(Link { nodes: [inbox, nodes.of(value)], block: copy.from });
        }
    }
}

impl Webs {
    pub fn build(
        &mut self,
        code: &Code,
        nodes: &mut Nodes,
        isolation: &Isolation,
        request: Request,
    ) -> Result<(), Error> {
        self.collect_ties(code, nodes, isolation, request.constraints)?;
        self.collect_other_links(code, nodes, isolation);
        self.connect(code, nodes, isolation);
        self.number_webs(nodes, request.scope);
        self.list_members();
        self.group_by_web();
        self.add_barriers(code, nodes, request)
    }

    pub fn count(&self) -> usize {
        self.sizes.len()
    }

    /// The nodes of `web` in rising order, which puts the inboxes first.
    #[inline]
    pub fn members(&self, web: Web) -> &IndexSlice<Member, [Node]> {
        IndexSlice::from_slice(
            &self.members[self.starts[web] as usize..self.starts[web + 1] as usize],
        )
    }

    /// The phis whose inboxes are in `web`.
    #[inline]
    pub fn phis(&self, web: Web, nodes: &Nodes) -> impl Iterator<Item = Phi> + Clone {
        self.members(web).iter().map_while(|&node| nodes.phi_of_inbox(node))
    }

    /// The number of `node` within its web.
    #[inline]
    pub fn member(&self, node: Node) -> Member {
        self.member_of[node]
    }

    /// The links that [`inbox_links`] leaves out: those of ordinary and late copies.
    pub fn other_links(&self, web: Web) -> &[Link] {
        self.other_links.get(web)
    }

    pub fn ties(&self, web: Web) -> &[Tie] {
        self.ties.get(web)
    }

    /// Made-up ranges past the end of the code, in order. Each pair that must never share is live
    /// together in one, so the coalescer needs no other rule to keep them apart.
    #[inline]
    pub fn barriers(&self, web: Web) -> &[LiveRange<Member>] {
        self.barriers.get(web)
    }

    /// Ties come from `must_share`, and from late copies that have no room for a move.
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
            require_value(a.max(b), code.value_bound(), "Constraints::must_share");
            let pair = [nodes.intern(a, code, constraints)?, nodes.intern(b, code, constraints)?];
            pair.iter().for_each(|&node| nodes[node].is_needed = true);
            self.all_ties.push(Tie { nodes: pair, otherwise: Error::CannotShare(a, b) });
        }
        for late in isolation.late.iter().filter(|late| late.room == Room::Nowhere) {
            let phi = late.copy.phi;
            let otherwise =
                Error::CannotSplit { edge: late.edge, phi: code.phis[phi], site: late.site };
            let Argument::Value(value) = late.copy.argument else { return Err(otherwise) };
            self.all_ties.push(Tie { nodes: [nodes.inbox(phi), nodes.of(value)], otherwise });
        }
        for &Tie { nodes: [a, b], otherwise } in &self.all_ties {
            if nodes[a].class != nodes[b].class {
                return Err(match otherwise {
                    Error::CannotShare(a, b) => Error::ClassesDiffer(a, b),
                    error => error,
                });
            }
            nodes[a].is_tied = true;
            nodes[b].is_tied = true;
        }
        Ok(())
    }

    fn collect_other_links(&mut self, code: &Code, nodes: &Nodes, isolation: &Isolation) {
        let late = isolation.late.iter().filter_map(|late| {
            let Argument::Value(value) = late.copy.argument else { return None };
            Some(Link {
                nodes: [nodes.inbox(late.copy.phi), nodes.of(value)],
                block: late.copy.from,
            })
        });
        let ordinary = code.copies.iter().map(|&(to, from)| Link {
            nodes: [nodes.of(to), nodes.of(from)],
            block: code.definition(to).block,
        });
        let in_one_class = |link: &Link| nodes[link.nodes[0]].class == nodes[link.nodes[1]].class;
        self.all_other_links.clear();
        self.all_other_links.extend(late.chain(ordinary).filter(in_one_class));
    }

    /// Leaves the lowest node of each web as its root.
    fn connect(&mut self, code: &Code, nodes: &Nodes, isolation: &Isolation) {
        self.connected.reset(nodes.count());
        // Takes a root, and returns the one that stays.
        let join = |connected: &mut UnionFind<Node>, root: Node, node: Node| {
            let other = connected.root(node);
            connected.link(root.min(other), root.max(other));
            root.min(other)
        };
        for phi in nodes.needed_phis() {
            // Only its own links and those of later twins name an inbox, so it is still alone.
            let mut root = self.connected.root(nodes.inbox(isolation.hosts[phi]));
            self.connected.link(root, nodes.inbox(phi));
            inbox_links(phi, code, nodes, isolation, |Link { nodes: [_, other], .. }| {
                root = join(&mut self.connected, root, other);
            });
        }
        let others = self.all_other_links.iter().map(|link| link.nodes);
        for [a, b] in others.chain(self.all_ties.iter().map(|tie| tie.nodes)) {
            let root = self.connected.root(a);
            join(&mut self.connected, root, b);
        }
    }

    /// Fills in `web_of` for the root of each web in which some node needs a register.
    fn number_webs(&mut self, nodes: &Nodes, scope: Scope) {
        refill(&mut self.web_of, nodes.count(), Packed::NONE);
        self.sizes.clear();
        let takes_every_value = scope != Scope::PhiWebs;
        for node in indices(nodes.count()) {
            if nodes[node].is_needed || takes_every_value && nodes.phi_of_inbox(node).is_none() {
                let web = &mut self.web_of[self.connected.root(node)];
                if web.is_none() {
                    *web = self.sizes.push(Member::new(0)).into();
                }
            }
        }
    }

    /// Fills in the rest of `web_of`, and numbers the members of each web.
    fn list_members(&mut self) {
        self.member_of.resize(self.web_of.len(), Member::new(0));
        let (web_of, sizes) = (self.web_of.as_mut_slice(), self.sizes.as_mut_slice());
        for (node, member) in self.member_of.iter_mut_enumerated() {
            web_of[node] = web_of[self.connected.root(node)];
            if let Some(web) = web_of[node].get() {
                *member = sizes[web];
                sizes[web] += 1;
            }
        }
        let mut total = 0;
        self.starts.clear();
        self.starts.push(0);
        self.starts.extend(sizes.iter().map(|size| {
            total += size.raw();
            total
        }));
        self.members.resize(total as usize, Node::new(0));
        for ((node, web), member) in web_of.iter_enumerated().zip(&self.member_of) {
            if let Some(web) = web.get() {
                self.members[self.starts[web] as usize + member.index()] = node;
            }
        }
    }

    fn group_by_web(&mut self) {
        let web_of = |nodes: [Node; 2]| self.web_of[nodes[0]].get();
        let links = self.all_other_links.iter();
        self.other_links.clear();
        self.other_links.extend(links.filter_map(|&link| Some((web_of(link.nodes)?, link))));
        self.other_links.sort(self.sizes.len());
        self.ties.clear();
        self.ties.extend(self.all_ties.iter().filter_map(|&tie| Some((web_of(tie.nodes)?, tie))));
        self.ties.sort(self.sizes.len());
    }

    fn add_barriers(&mut self, code: &Code, nodes: &Nodes, request: Request) -> Result<(), Error> {
        self.pairs.clear();
        self.barriers.clear();
        request.constraints.never_share(&mut |a, b| self.pairs.push((a, b)));
        // A value that gets no register shares none.
        let is_kept =
            |&node: &Node| nodes[node].is_tied || !request.discards(nodes[node].value, code, nodes);
        for (index, &(a, b)) in self.pairs.iter().enumerate() {
            require_value(a.max(b), code.value_bound(), "Constraints::never_share");
            if a == b {
                return Err(Error::CannotSeparate(a));
            }
            let [Some(a), Some(b)] = [a, b].map(|value| nodes.find(value).filter(is_kept)) else {
                continue;
            };
            if let Some(web) = self.web_of[a].get().filter(|_| self.web_of[a] == self.web_of[b]) {
                let start = code.point_bound + index;
                for node in [a, b] {
                    let (owner, content) = (self.member_of[node], Content::new(node.index()));
                    self.barriers.push(web, LiveRange { start, end: start + 1, owner, content });
                }
            }
        }
        self.barriers.sort(self.sizes.len());
        Ok(())
    }
}
