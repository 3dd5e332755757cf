//! A function's graph, before it has code. Every reachable cycle passes a guarded block.

use super::Generator;
use crate::{Features, TestGraph};
use phiweb_cfg::{Cfg, Dominators};
use phiweb_ir::{Block, Op};

#[derive(Clone)]
pub(super) struct Node {
    pub(super) terminator: Op,
    pub(super) targets: Vec<usize>,
    /// Once the loop counter has run out, the block takes its last target.
    pub(super) is_guarded: bool,
    /// The merge block, and for a loop the continue target.
    pub(super) merge: Option<(usize, Option<usize>)>,
}

impl Node {
    pub(super) const RETURN: Self =
        Self { terminator: Op::Return, targets: Vec::new(), is_guarded: false, merge: None };

    pub(super) fn to(targets: &[usize]) -> Self {
        let terminator = match targets.len() {
            0 => Op::Return,
            1 => Op::Jump,
            2 => Op::Branch,
            _ => Op::Switch,
        };
        Self { terminator, targets: targets.to_vec(), ..Self::RETURN }
    }

    pub(super) fn guarded(targets: &[usize]) -> Self {
        Self { is_guarded: true, ..Self::to(targets) }
    }
}

pub(super) fn graph(nodes: &[Node]) -> TestGraph {
    TestGraph::new(nodes.iter().map(|node| node.targets.iter().copied()))
}

impl Generator<'_> {
    pub(super) fn shape(&mut self, most_blocks: usize) -> Vec<Node> {
        let blocks = self.random.between(most_blocks.div_ceil(4), most_blocks);
        if self.has(Features::STRUCTURED) {
            return self.structured_shape(blocks);
        }
        let mut nodes = self.forward_edges(blocks);
        if self.has(Features::LOOPS) {
            self.add_back_edges(&mut nodes);
        }
        if self.has(Features::DEAD_BLOCKS) {
            let total = nodes.len() + self.random.below(3);
            while nodes.len() < total {
                let count = self.random.below(3);
                let targets: Vec<_> =
                    (0..count).map(|_| self.random.between(1, total - 1)).collect();
                nodes.push(Node::to(&targets));
            }
        }
        for node in &mut nodes {
            self.choose_terminator(node);
        }
        if self.random.percent(30) { self.shuffled(&nodes) } else { nodes }
    }

    /// A way to leave the function.
    pub(super) fn early_end(&mut self) -> Node {
        let is_abrupt = self.sometimes(Features::EXITS, 50);
        let abrupt = self.random.one_of([Op::Exit, Op::Exit, Op::Unreachable]);
        Node { terminator: if is_abrupt { abrupt } else { Op::Return }, ..Node::RETURN }
    }

    /// An acyclic graph in which every block is reachable.
    fn forward_edges(&mut self, count: usize) -> Vec<Node> {
        let mut nodes = vec![Node::RETURN; count];
        let mut is_reached = vec![false; count];
        for (node, next) in nodes.iter_mut().zip(1..count) {
            if is_reached[next] && self.random.percent(15) {
                *node = self.early_end();
                continue;
            }
            let mut targets: Vec<_> = (0..self.random.one_of([1, 1, 1, 2, 2, 2, 2, 3, 4]))
                .map(|_| self.random.between(next, (next + 2).min(count - 1)))
                .collect();
            if !is_reached[next] && !targets.contains(&next) {
                let slot = self.random.below(targets.len());
                targets[slot] = next;
            }
            targets.iter().for_each(|&target| is_reached[target] = true);
            *node = Node::to(&targets);
        }
        nodes
    }

    fn add_back_edges(&mut self, nodes: &mut Vec<Node>) {
        let dominators = Dominators::new(&Cfg::new(&graph(nodes)));
        for block in 1..nodes.len() {
            if nodes[block].targets.is_empty() || !self.random.percent(35) {
                continue;
            }
            let may_enter = |&target: &usize| {
                self.has(Features::IRREDUCIBLE)
                    || dominators.dominates(Block::new(target), Block::new(block))
            };
            let headers: Vec<_> = (1..=block).filter(may_enter).collect();
            let mut target = self.random.pick(&headers).unwrap_or(block);
            if self.random.percent(30) {
                nodes.push(Node::to(&[target]));
                target = nodes.len() - 1;
            }
            nodes[block].targets.insert(0, target);
            nodes[block].is_guarded = true;
        }
    }

    fn choose_terminator(&mut self, node: &mut Node) {
        if !self.sometimes(Features::REPEATED_EDGES, 70) {
            let all = node.targets.clone();
            let is_last = |&(slot, target): &(usize, &usize)| !all[slot + 1..].contains(target);
            node.targets =
                all.iter().enumerate().filter(is_last).map(|(_, &target)| target).collect();
        }
        if !node.targets.is_empty() {
            let is_switch = self.random.percent(10);
            node.terminator =
                if is_switch { Op::Switch } else { Node::to(&node.targets).terminator };
        }
    }

    /// The order of the blocks after the entry means nothing.
    fn shuffled(&mut self, nodes: &[Node]) -> Vec<Node> {
        let mut places: Vec<_> = (0..nodes.len()).collect();
        self.random.shuffle(&mut places[1..]);
        let mut shuffled = nodes.to_vec();
        for (node, &place) in nodes.iter().zip(&places) {
            let targets = node.targets.iter().map(|&target| places[target]).collect();
            shuffled[place] = Node { targets, ..*node };
        }
        shuffled
    }
}
