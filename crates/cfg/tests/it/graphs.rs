//! Generated graphs, and reachability as the ground for every oracle.

use phiweb_cfg::{Block, Graph, Program};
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
        let (mut seen, mut stack) = (Vec::new(), Vec::from_iter(starts));
        while let Some(block) = stack.pop() {
            if allowed(block) && !seen.contains(&block) {
                seen.push(block);
                stack.extend(self.successors(block));
            }
        }
        seen.sort();
        seen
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
    result.unwrap_or_else(|error| panic!("{error}"));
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
