//! Generated graphs, and reachability as the ground for every oracle.

// The tests of `phi` and `construct` include this file too, and each uses a part.
#![allow(dead_code)]

use std::collections::BTreeSet;

use phiweb_cfg::{Block, Dominators, Graph, Program};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

#[derive(Clone, Debug)]
pub struct Lists {
    pub entry: usize,
    pub targets: Vec<Vec<usize>>,
}

impl Graph for Lists {
    fn block_bound(&self) -> usize {
        self.targets.len()
    }

    fn entry(&self) -> Block {
        Block::new(self.entry)
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.targets[block.index()].iter().map(|&target| Block::new(target))
    }
}

impl Program for Lists {
    fn blocks(&self) -> impl Iterator<Item = Block> {
        (0..self.targets.len()).map(Block::new)
    }
}

impl Lists {
    /// The blocks on paths from `starts` that use only `allowed` blocks.
    pub fn reach(
        &self,
        starts: impl IntoIterator<Item = Block>,
        allowed: impl Fn(Block) -> bool,
    ) -> Vec<Block> {
        let (mut seen, mut stack) = (vec![false; self.targets.len()], Vec::from_iter(starts));
        while let Some(block) = stack.pop() {
            if allowed(block) && !std::mem::replace(&mut seen[block.index()], true) {
                stack.extend(self.successors(block));
            }
        }
        self.blocks().filter(|block| seen[block.index()]).collect()
    }

    pub fn reachable(&self) -> Vec<Block> {
        self.reach([self.entry()], |_| true)
    }

    /// The blocks that are cut off from the entry when `block` is taken away.
    pub fn dominated_by(&self, block: Block) -> Vec<Block> {
        let without = self.reach([self.entry()], |other| other != block);
        self.reachable().into_iter().filter(|other| !without.contains(other)).collect()
    }
}

/// Half the edges go to one of the next blocks, so that dominator trees get deep.
pub fn graphs() -> impl Strategy<Value = Lists> {
    let edge = prop_oneof![3 => Just(1), 1 => 0..4usize, 2 => 0..64usize];
    let edges = prop_oneof![12 => prop::collection::vec(edge, 1..4), 1 => Just(Vec::new())];
    (prop::collection::vec(edges, 1..24), 0..24usize).prop_map(|(steps, entry)| {
        let count = steps.len();
        let targets = (0..count).map(|from| steps[from].iter().map(move |s| (from + s) % count));
        Lists { entry: entry % count, targets: targets.map(Vec::from_iter).collect() }
    })
}

/// Runs `test` on generated inputs. What it captures is reused from one input to the next.
pub fn for_all<S: Strategy>(inputs: S, test: impl FnMut(S::Value)) {
    let config =
        Config { failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..Config::default() };
    let test = std::cell::RefCell::new(test);
    let result = TestRunner::new(config).run(&inputs, |input| {
        test.borrow_mut()(input);
        Ok(())
    });
    result.unwrap_or_else(|error| panic!("{error:?}"));
}

pub fn sorted(blocks: impl IntoIterator<Item = Block>) -> Vec<Block> {
    let mut blocks = Vec::from_iter(blocks);
    blocks.sort();
    blocks
}

/// `depth` nested repeat-until loops. Block `k` is a header, and `2 * depth - 1 - k` its latch.
pub fn ladder(depth: usize) -> Lists {
    let headers = (0..depth).map(|k| vec![k + 1]);
    let latches = (0..depth).map(|k| vec![depth - 1 - k, depth + k + 1]);
    Lists { entry: 0, targets: headers.chain(latches).chain([vec![]]).collect() }
}

/// Graphs with long frontiers: a deep nest of loops or of conditionals, and a few more edges.
pub fn nests() -> impl Strategy<Value = Lists> {
    let extra = prop::collection::vec((0..128usize, 0..128usize), 0..4);
    (36..48usize, any::<bool>(), extra).prop_map(|(depth, loops, extra)| {
        let mut graph = ladder(depth);
        for k in (0..depth).filter(|_| !loops) {
            graph.targets[2 * depth - 1 - k].remove(0);
            graph.targets[k].push(2 * depth - 1 - k);
        }
        let count = graph.targets.len();
        extra.into_iter().for_each(|(from, to)| graph.targets[from % count].push(to % count));
        graph
    })
}

pub fn graphs_and_nests() -> impl Strategy<Value = Lists> {
    prop_oneof![3 => graphs(), 1 => nests()]
}

/// The frontier of `block`, straight from its definition.
pub fn frontier(graph: &Lists, tree: &Dominators, block: Block) -> Vec<Block> {
    let dominated = graph.blocks().filter(|&source| tree.dominates(block, source));
    let targets = dominated.flat_map(|source| graph.successors(source));
    sorted(BTreeSet::from_iter(targets.filter(|&target| !tree.strictly_dominates(block, target))))
}

pub fn iterated_frontier(graph: &Lists, tree: &Dominators, blocks: &[Block]) -> Vec<Block> {
    let (mut found, mut stack) = (BTreeSet::new(), blocks.to_vec());
    while let Some(block) = stack.pop() {
        stack.extend(frontier(graph, tree, block).into_iter().filter(|&next| found.insert(next)));
    }
    sorted(found)
}

/// The edges into `block`, from any block.
pub fn edges_into(graph: &Lists, block: Block) -> Vec<(Block, usize)> {
    let edges =
        graph.blocks().flat_map(|from| graph.successors(from).enumerate().map(move |e| (from, e)));
    edges.filter(|&(_, (_, to))| to == block).map(|(from, (slot, _))| (from, slot)).collect()
}
