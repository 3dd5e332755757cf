//! Weighs the copies of a web, so that the coalescer knows which to remove first.

use alloc::vec::Vec;
use core::cmp::Reverse;

use phiweb_cfg::Loops;
use phiweb_core::Block;

use super::isolate::Isolation;
use super::nodes::Nodes;
use super::scan::Code;
use super::webs::{Link, Webs, inbox_links};
use crate::Constraints;
use crate::coalesce::Affinity;
use crate::ids::{Content, Member, Web};

/// With no weights from the caller, each loop makes a move cost this many times more.
const LOOP_WEIGHT: u64 = 4;

#[derive(Clone, Debug, Default)]
pub(super) struct Affinities {
    list: Vec<Affinity>,
    loops: Loops,
    has_loops: bool,
    /// Each early copy of the web: where it is, what it reads, and the inbox that it writes.
    deliveries: Vec<(Block, Content, Member)>,
}

impl Affinities {
    pub fn reset(&mut self) {
        self.has_loops = false;
    }

    /// One affinity for each two members that gain from sharing a register, the heaviest first.
    pub fn of_web(
        &mut self,
        web: Web,
        code: &Code,
        nodes: &Nodes,
        isolation: &Isolation,
        webs: &Webs,
        constraints: &dyn Constraints,
    ) -> &[Affinity] {
        let phis = webs.members(web).iter().map_while(|&node| nodes.phi_of_inbox(node));
        self.list.clear();
        let mut add = |Link { nodes, block }| {
            let weight = self.weight(block, code, constraints);
            self.list.push(Affinity::new(nodes.map(|node| webs.member(node)), weight));
        };
        phis.clone().for_each(|phi| inbox_links(phi, code, nodes, isolation, &mut add));
        webs.other_links(web).iter().copied().for_each(add);

        // Inboxes that get one content in one place need only one move if they share. That is worth
        // having once all else is settled, so it has no weight.
        self.deliveries.clear();
        self.deliveries.extend(phis.flat_map(|phi| isolation.early_into(phi)).filter_map(|copy| {
            let content = nodes.argument_content(copy.phi, copy.argument)?;
            Some((copy.from, content, webs.member(nodes.inbox(copy.phi))))
        }));
        self.deliveries.sort_unstable();
        let twins = self.deliveries.array_windows().filter(|[a, b]| (a.0, a.1) == (b.0, b.1));
        self.list.extend(twins.map(|[a, b]| Affinity::new([a.2, b.2], 0)));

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
        self.list.sort_unstable_by_key(|affinity| affinity.members);
        self.list.dedup_by(|later, earlier| {
            let same = later.members == earlier.members;
            if same {
                earlier.weight = earlier.weight.saturating_add(later.weight);
            }
            same
        });
        self.list.sort_unstable_by_key(|affinity| (Reverse(affinity.weight), affinity.members));
    }
}
