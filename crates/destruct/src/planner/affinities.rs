//! Weighs the copies of a web, so that the coalescer knows which to remove first.

use alloc::vec::Vec;
use core::cmp::Reverse;

use phiweb_cfg::Loops;
use phiweb_core::Block;

use super::isolate::Isolation;
use super::nodes::Nodes;
use super::scan::Code;
use super::webs::{Link, inbox_links};
use crate::Constraints;
use crate::coalesce::Affinity;
use crate::ids::{Bundle, Content, Node, Phi};

/// With no weights from the caller, each loop makes a move cost this many times more.
const LOOP_WEIGHT: u64 = 4;

#[derive(Clone, Debug, Default)]
pub(super) struct Affinities {
    list: Vec<Affinity>,
    loops: Loops,
    has_loops: bool,
    /// Each early copy of the web: where it is, what it reads, and the inbox that it writes.
    deliveries: Vec<(Block, Content, Bundle)>,
}

impl Affinities {
    pub fn reset(&mut self) {
        self.has_loops = false;
    }

    /// One affinity for each two bundles of a web that gain from sharing a register, the heaviest
    /// first. The web has the inboxes of `phis`, and the links in `others`.
    pub fn of_web(
        &mut self,
        (phis, others): (impl Iterator<Item = Phi> + Clone, &[Link]),
        bundle_of: impl Fn(Node) -> Bundle,
        code: &Code,
        nodes: &Nodes,
        isolation: &Isolation,
        constraints: &dyn Constraints,
    ) -> &[Affinity] {
        self.list.clear();
        let mut add = |Link { nodes: [a, b], block }| {
            let (a, b) = (bundle_of(a), bundle_of(b));
            if a != b {
                let weight = self.weight(block, code, constraints);
                self.list.push(Affinity::new([a, b], weight));
            }
        };
        phis.clone().for_each(|phi| inbox_links(phi, code, nodes, isolation, &mut add));
        others.iter().copied().for_each(add);

        // Inboxes that get one content in one place need only one move if they share. That is worth
        // having once all else is settled, so it has no weight.
        self.deliveries.clear();
        for copy in phis.flat_map(|phi| isolation.early_into(phi)) {
            if let Some(content) = nodes.argument_content(copy.phi, copy.argument) {
                self.deliveries.push((copy.from, content, bundle_of(nodes.inbox(copy.phi))));
            }
        }
        self.deliveries.sort_unstable_by_key(|&(from, content, inbox)| {
            u128::from(pair(from.raw(), content.raw())) << 32 | u128::from(inbox.raw())
        });
        let alike = self.deliveries.array_windows().filter(|[a, b]| (a.0, a.1) == (b.0, b.1));
        self.list.extend(alike.map(|[a, b]| Affinity::new([a.2, b.2], 0)));

        self.sum_and_sort();
        &self.list
    }

    /// What a move in `block` costs.
    fn weight(&mut self, block: Block, code: &Code, constraints: &dyn Constraints) -> u64 {
        if block == code.arrival() {
            return 1;
        }
        constraints.weight(block).unwrap_or_else(|| {
            if !core::mem::replace(&mut self.has_loops, true) {
                self.loops.compute(code.cfg);
            }
            LOOP_WEIGHT.saturating_pow(self.loops.depth(block))
        })
    }

    fn sum_and_sort(&mut self) {
        let ends = |&Affinity { ends: [a, b], .. }: &Affinity| pair(a.raw(), b.raw());
        self.list.sort_unstable_by_key(ends);
        self.list.dedup_by(|later, earlier| {
            let same = later.ends == earlier.ends;
            if same {
                earlier.weight = earlier.weight.saturating_add(later.weight);
            }
            same
        });
        self.list.sort_by_key(|affinity| Reverse(affinity.weight));
    }
}

/// Two numbers as one, which sorts as they do but faster.
#[inline]
fn pair(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}
