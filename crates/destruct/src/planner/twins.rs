//! Lets the targets of a wide fork share their inboxes.
//!
//! A `switch` with a hundred targets would fill a hundred inboxes with each variable. If every block
//! of an interpreter ends in one, that is most of the planner's work. So a phi that gets from a wide
//! fork what an earlier phi gets there becomes the *twin* of that *host*. Their inboxes have one
//! register, and the twin leaves out the copies that are made already:
//!
//! ```text
//! A: switch k, B, C, ...
//! B: p = phi [A: x], [D: y]      the host: copies in A and D
//! C: q = phi [A: x], [B: z]      its twin: a copy in B only
//! ```
//!
//! An inbox is live only at the ends of the blocks that fill it and at the start of its own. So the
//! sharing is sound if no block fills it with two things, and no block has two of its phis.

use alloc::vec::Vec;

use hashbrown::HashMap;
use phiweb_core::tables::IndexVec;
use phiweb_core::{Argument, Block};

use super::isolate::InboxCopy;
use super::nodes::Nodes;
use super::scan::Code;
use crate::ids::Phi;

/// A fork with fewer edges leaves the choice to the coalescer.
const WIDE: usize = 8;
/// How many hosts a phi asks, at a step for each of its copies.
const HOSTS_TRIED: usize = 4;

#[derive(Clone, Debug, Default)]
pub(super) struct Twins {
    /// The first host to get each argument from each wide fork.
    receivers: HashMap<(Block, Argument), Phi>,
    /// What each block puts in the inbox of each host.
    deliveries: HashMap<(Phi, Block), Argument>,
    /// For a host, the block of its latest twin, or else its own.
    latest_homes: IndexVec<Phi, Block>,
}

impl Twins {
    pub fn reset(&mut self) {
        // Clearing a table costs its capacity, which one huge function must not leave behind.
        if !self.deliveries.is_empty() {
            *self = Self::default();
        }
    }

    /// The host of `phi`, which may be itself. All its copies are early, and are those from `first`
    /// on. Those that the host has already are removed. Phis must come in their order.
    #[inline]
    pub fn find_host(
        &mut self,
        phi: Phi,
        early: &mut Vec<InboxCopy>,
        first: usize,
        code: &Code,
        nodes: &Nodes,
    ) -> Phi {
        if !early[first..].iter().any(|copy| is_wide(copy.from, code)) {
            return phi;
        }
        let host = self.choose(phi, &early[first..], code, nodes).unwrap_or(phi);
        self.latest_homes.resize(code.phis.len(), code.arrival());
        self.latest_homes[host] = code.home(phi);
        let is_served = |&mut InboxCopy { from, argument, .. }: &mut InboxCopy| {
            let is_served = self.deliveries.insert((host, from), argument).is_some();
            if !is_served && is_wide(from, code) {
                self.receivers.entry((from, argument)).or_insert(host);
            }
            is_served
        };
        early.extract_if(first.., is_served).for_each(drop);
        host
    }

    fn choose(&self, phi: Phi, copies: &[InboxCopy], code: &Code, nodes: &Nodes) -> Option<Phi> {
        let class = |phi: Phi| nodes[nodes.inbox(phi)].class;
        let agrees = |host: Phi, copy: &InboxCopy| {
            self.deliveries.get(&(host, copy.from)).is_none_or(|&it| it == copy.argument)
        };
        let mut previous = None;
        (copies.iter().filter(|copy| is_wide(copy.from, code)))
            .filter_map(|copy| self.receivers.get(&(copy.from, copy.argument)).copied())
            .filter(|&host| previous.replace(host) != Some(host))
            .take(HOSTS_TRIED)
            .filter(|&host| class(host) == class(phi) && self.latest_homes[host] != code.home(phi))
            .find(|&host| copies.iter().all(|copy| agrees(host, copy)))
    }
}

#[inline]
fn is_wide(block: Block, code: &Code) -> bool {
    block != code.arrival() && code.cfg.successors(block).len() >= WIDE
}
