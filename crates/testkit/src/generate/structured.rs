//! Graphs that keep SPIR-V's rules for structured control flow.

use super::Generator;
use super::shape::Node;
use crate::Features;
use phiweb_ir::Op;

const DEEPEST: usize = 5;

/// Where the code being made may leave to.
#[derive(Clone, Copy, Default)]
struct Nest {
    depth: usize,
    /// The innermost loop's merge block and continue target.
    in_loop: Option<[usize; 2]>,
    /// The merge block of a switch inside that loop.
    in_switch: Option<usize>,
}

struct Structure<'g, 'a> {
    generator: &'g mut Generator<'a>,
    nodes: Vec<Node>,
    blocks: usize,
}

impl Generator<'_> {
    pub(super) fn structured_shape(&mut self, blocks: usize) -> Vec<Node> {
        let mut structure = Structure { generator: self, nodes: vec![Node::RETURN], blocks };
        let mut block = 0;
        while structure.nodes.len() < blocks {
            block = structure.construct(block, Nest::default());
        }
        structure.nodes
    }
}

impl Structure<'_, '_> {
    fn block(&mut self) -> usize {
        self.nodes.push(Node::RETURN);
        self.nodes.len() - 1
    }

    fn percent(&mut self, chance: usize) -> bool {
        self.generator.random.percent(chance)
    }

    /// Ends `block` with the start of a construct, and returns the block that follows it.
    fn construct(&mut self, block: usize, nest: Nest) -> usize {
        let after = self.block();
        let nest = Nest { depth: nest.depth + 1, ..nest };
        match (self.generator.random.below(10), nest.in_loop) {
            (0..3, _) if self.generator.has(Features::LOOPS) => self.repetition(block, after, nest),
            (3, _) => self.switch(block, after, nest),
            (4, _) => self.nodes[block] = Node::to(&[after]),
            (5 | 6, Some(exits)) => {
                let mut targets = [self.generator.random.one_of(exits), after];
                self.generator.random.shuffle(&mut targets);
                self.nodes[block] = Node::to(&targets);
            }
            _ => self.selection(block, after, nest),
        }
        after
    }

    /// Fills a region from `block`. It goes on to `next`, or if it `may_leave` perhaps elsewhere.
    fn region(&mut self, mut block: usize, next: usize, nest: Nest, may_leave: bool) {
        while nest.depth < DEEPEST && self.nodes.len() < self.blocks + 2 && self.percent(50) {
            block = self.construct(block, nest);
        }
        let may_leave = may_leave || self.generator.sometimes(Features::DEAD_BLOCKS, 30);
        self.nodes[block] = if may_leave && self.percent(35) {
            let exits: Vec<_> = nest.in_loop.into_iter().flatten().chain(nest.in_switch).collect();
            match self.generator.random.pick(&exits).filter(|_| self.percent(65)) {
                Some(exit) => Node::to(&[exit]),
                None => self.generator.early_end(),
            }
        } else {
            Node::to(&[next])
        };
    }

    fn selection(&mut self, header: usize, merge: usize, nest: Nest) {
        let then = self.block();
        self.region(then, merge, nest, true);
        let otherwise = if self.percent(50) { merge } else { self.block() };
        if otherwise != merge {
            self.region(otherwise, merge, nest, false);
        }
        let mut targets = [then, otherwise];
        self.generator.random.shuffle(&mut targets);
        self.nodes[header] = Node { merge: Some((merge, None)), ..Node::to(&targets) };
    }

    fn switch(&mut self, header: usize, merge: usize, nest: Nest) {
        let nest = Nest { in_switch: Some(merge), ..nest };
        let cases: Vec<_> = (0..self.generator.random.below(4)).map(|_| self.block()).collect();
        let mut targets = Vec::new();
        for (position, &case) in cases.iter().enumerate() {
            let fallen_into = cases.get(position + 1).filter(|_| self.percent(30));
            self.region(case, fallen_into.copied().unwrap_or(merge), nest, true);
            targets.push(case);
            if self.generator.sometimes(Features::REPEATED_EDGES, 30) {
                targets.push(case);
            }
        }
        // The last target is the default.
        let default = if self.percent(50) { merge } else { self.block() };
        if default != merge {
            self.region(default, merge, nest, false);
        }
        targets.push(default);
        self.nodes[header] =
            Node { terminator: Op::Switch, merge: Some((merge, None)), ..Node::to(&targets) };
    }

    fn repetition(&mut self, before: usize, merge: usize, nest: Nest) {
        let header = self.block();
        self.nodes[before] = Node::to(&[header]);
        if self.percent(15) {
            let node = Node::guarded(&[header, merge]);
            self.nodes[header] = Node { merge: Some((merge, Some(header))), ..node };
            return;
        }
        let (body, latch) = (self.block(), self.block());
        let test = Node::guarded(&[body, merge]);
        (self.nodes[header], self.nodes[latch]) = match self.generator.random.below(3) {
            0 => (test, Node::to(&[header])),
            1 => {
                self.nodes.push(test);
                (Node::to(&[self.nodes.len() - 1]), Node::to(&[header]))
            }
            _ => (Node::to(&[body]), Node::guarded(&[header, merge])),
        };
        self.nodes[header].merge = Some((merge, Some(latch)));
        let nest = Nest { in_loop: Some([merge, latch]), in_switch: None, ..nest };
        self.region(body, latch, nest, false);
    }
}
