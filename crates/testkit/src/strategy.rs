//! The strategy for programs, and its options.

use crate::{Features, Program, Shrinker, generate};
use phiweb_ir::Op;
use proptest::prelude::{Strategy, any};
use proptest::strategy::{NewTree, ValueTree};
use proptest::test_runner::TestRunner;

/// A strategy for valid programs that end, and on most inputs have no undefined behaviour.
#[derive(Clone, Debug)]
#[must_use]
pub struct Programs {
    pub(crate) features: Features,
    pub(crate) blocks: usize,
    pub(crate) statements: usize,
    pub(crate) operations: Vec<Op>,
    pub(crate) broken_dominance: bool,
}

/// Programs that may contain `features`.
pub fn programs(features: Features) -> Programs {
    let operations = Op::ALL.to_vec();
    Programs { features, blocks: 10, statements: 5, operations, broken_dominance: false }
}

impl Programs {
    /// About how many blocks a function has at most. The default is 10.
    pub fn blocks(self, blocks: usize) -> Self {
        Self { blocks: blocks.max(1), ..self }
    }

    /// How many statements, each of a few instructions, a block has at most. The default is 5.
    pub fn statements(self, statements: usize) -> Self {
        Self { statements, ..self }
    }

    /// Draws arithmetic from these lane-wise operations and reductions alone, each as often as it
    /// is listed. Conditions, indices and loop counters still use what they need.
    pub fn operations(self, operations: &[Op]) -> Self {
        Self { operations: operations.to_vec(), ..self }
    }

    /// Lets a use stand where its definition does not dominate it, as SSA repair allows.
    pub fn broken_dominance(self) -> Self {
        Self { broken_dominance: true, ..self }
    }

    /// The program that `seed` stands for.
    pub fn generate(&self, seed: u64) -> Program {
        generate::program(self, seed)
    }
}

impl From<Features> for Programs {
    fn from(features: Features) -> Self {
        programs(features)
    }
}

impl Strategy for Programs {
    type Tree = Shrinker;
    type Value = Program;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        Ok(Shrinker::new(self.generate(any::<u64>().new_tree(runner)?.current())))
    }
}
