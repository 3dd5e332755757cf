//! The graph that is planned: the caller's blocks, and a dispatcher for each irreducible loop.
//!
//! Both are *nodes*, and dispatchers are numbered after the blocks. A node's ways out are its
//! *arms*. An arm is one edge, or several edges of a switch that share a case.

use core::ops::Range;

use phiweb_cfg::Cfg;
use phiweb_core::tables::{Groups, IndexVec, Packed, refill};
use phiweb_core::{Block, Edge, Graph};

use crate::Hints;

phiweb_core::index_types! {
    /// A way out of a node.
    pub(crate) struct Arm;
}

/// What happens along an arm.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Route {
    pub target: Block,
    /// The edge, if it has moves.
    pub moves: Option<Edge>,
    /// The value that tells the target, a dispatcher, where to go on.
    pub selector: Option<u32>,
}

#[derive(Debug, Default)]
pub(crate) struct Flow {
    entry: Packed<Block>,
    first_dispatcher: usize,
    arms: IndexVec<Block, Range<Arm>>,
    routes: IndexVec<Arm, Route>,
    /// The slots that the arms of the caller's switches stand for.
    slots: Groups<Arm, usize>,
    /// By target: the latest arm to it that further edges may share.
    shared: IndexVec<Block, Packed<Arm>>,
}

impl Flow {
    pub fn read(&mut self, cfg: &Cfg, hints: &impl Hints) {
        (self.entry, self.first_dispatcher) = (cfg.entry().into(), cfg.block_bound());
        refill(&mut self.arms, cfg.block_bound(), Arm::new(0)..Arm::new(0));
        refill(&mut self.shared, cfg.block_bound(), Packed::NONE);
        self.routes.clear();
        self.slots.clear();
        for &block in cfg.preorder() {
            let (first, targets) = (self.routes.next_idx(), cfg.successors(block));
            for (slot, &target) in targets.iter().enumerate() {
                let moves = Some(Edge::new(block, slot)).filter(|&edge| hints.has_moves(edge));
                let route = Route { target, moves, selector: None };
                if targets.len() > 2 {
                    let arm = self.case_for(route, first);
                    self.slots.push(arm, slot);
                } else {
                    self.routes.push(route);
                }
            }
            self.arms[block] = first..self.routes.next_idx();
        }
        self.slots.sort(self.routes.len());
    }

    /// The arm for `route` in the switch whose arms start at `first`.
    fn case_for(&mut self, route: Route, first: Arm) -> Arm {
        if route.moves.is_some() {
            return self.routes.push(route);
        }
        let shared = &mut self.shared[route.target];
        let arm = shared.get().filter(|&arm| arm >= first);
        let arm = arm.unwrap_or_else(|| self.routes.push(route));
        *shared = arm.into();
        arm
    }

    /// Adds a node that goes to the entry whose position is the selector's value.
    pub fn add_dispatcher(&mut self, entries: impl Iterator<Item = Block>) -> Block {
        let first = self.routes.next_idx();
        self.routes.extend(entries.map(|target| Route { target, moves: None, selector: None }));
        self.arms.push(first..self.routes.next_idx())
    }

    /// Makes `arm` reach its target through `dispatcher`.
    pub fn divert(&mut self, arm: Arm, dispatcher: Block, selector: u32) {
        let route = &mut self.routes[arm];
        (route.target, route.selector) = (dispatcher, Some(selector));
    }

    pub fn is_dispatcher(&self, node: Block) -> bool {
        node.index() >= self.first_dispatcher
    }

    /// Whether `node` has three slots or more, however few arms they share.
    pub fn is_switch(&self, node: Block) -> bool {
        match self.is_dispatcher(node) {
            true => self.arms(node).len() > 2,
            false => self.arms(node).next().is_some_and(|arm| !self.slots(arm).is_empty()),
        }
    }

    pub fn arms(
        &self,
        node: Block,
    ) -> impl DoubleEndedIterator<Item = Arm> + ExactSizeIterator + use<> {
        let Range { start, end } = self.arms[node];
        (start.index()..end.index()).map(Arm::new)
    }

    /// Where `arm` stands among the arms of `node`.
    pub fn position(&self, node: Block, arm: Arm) -> usize {
        arm.index() - self.arms[node].start.index()
    }

    pub fn route(&self, arm: Arm) -> Route {
        self.routes[arm]
    }

    /// The slots of an arm of one of the caller's switches.
    pub fn slots(&self, arm: Arm) -> &[usize] {
        self.slots.get(arm)
    }
}

impl Graph for Flow {
    fn block_bound(&self) -> usize {
        self.arms.len()
    }

    fn entry(&self) -> Block {
        self.entry.get().expect("the graph has been read")
    }

    fn successors(&self, node: Block) -> impl Iterator<Item = Block> {
        self.routes[self.arms[node].clone()].iter().map(|route| route.target)
    }
}
