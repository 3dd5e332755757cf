//! Generated code over variables.

use phiweb_construct::*;
use proptest::prelude::*;

use crate::graphs::{Lists, graphs_and_nests};

/// Values below this are constants.
const CONSTANTS: usize = 3;

/// The step at index `i` of block `b` has the site `(b, i)`.
#[derive(Clone, Debug)]
pub struct Code {
    pub graph: Lists,
    pub steps: Vec<Vec<Step>>,
    pub initial: Vec<Option<Value>>,
    /// By value.
    pub origins: Vec<Origin>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Define(Value),
    Read(Variable),
    Load(Variable, Value),
    Write(Variable, Value),
    Forget(Variable),
    /// Reported here, but read at the end of the block named.
    ReadAtEnd(Block, Variable),
}

impl Code {
    /// Hand-written code. No variable has an initial value, and no value a known origin.
    pub fn new(targets: Vec<Vec<usize>>, steps: Vec<Vec<Step>>, variable_bound: usize) -> Self {
        let graph = Lists { entry: 0, targets };
        Self { graph, steps, initial: vec![None; variable_bound], origins: Vec::new() }
    }

    pub fn sited(&self, block: Block) -> impl Iterator<Item = (Site, Step)> {
        let steps = self.steps[block.index()].iter().enumerate();
        steps.map(move |(index, &step)| (Site::new(block.index(), index), step))
    }
}

impl Graph for Code {
    fn block_bound(&self) -> usize {
        self.graph.block_bound()
    }

    fn entry(&self) -> Block {
        self.graph.entry()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.graph.successors(block)
    }
}

impl Program for Code {
    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.graph.blocks()
    }
}

impl Variables for Code {
    fn variable_bound(&self) -> usize {
        self.initial.len()
    }

    fn scan_accesses(&self, block: Block, visitor: &mut impl AccessVisitor) {
        for (site, step) in self.sited(block) {
            match step {
                Step::Define(_) => {}
                Step::Read(variable) => visitor.read(variable, site),
                Step::Load(variable, result) => visitor.load(variable, result, site),
                Step::Write(variable, value) => visitor.write(variable, value),
                Step::Forget(variable) => visitor.write_undefined(variable),
                Step::ReadAtEnd(from, variable) => visitor.read_at_end(from, variable, site),
            }
        }
    }

    fn initial_value(&self, variable: Variable) -> Option<Value> {
        self.initial[variable.index()]
    }

    fn origin(&self, value: Value) -> Origin {
        self.origins.get(value.index()).copied().unwrap_or(Origin::Unknown)
    }
}

/// A write stores a new value, or any that dominates it: a constant, a load's or another's.
pub fn code() -> impl Strategy<Value = Code> {
    let steps = prop::collection::vec((0..999usize, 0..12u8, 0..999usize, 0..999usize), 0..48);
    let initial = prop::collection::vec(prop::option::weighted(0.3, 0..CONSTANTS), 1..6);
    (graphs_and_nests(), steps, initial, 0..4u8).prop_map(|(graph, mut picks, initial, told)| {
        let cfg = phiweb_cfg::Cfg::of_program(&graph);
        let tree = phiweb_cfg::Dominators::new(&cfg);
        let mut steps = vec![Vec::new(); graph.block_bound()];
        let mut origins = vec![Origin::Outside; CONSTANTS];
        picks.sort_by_key(|pick| pick.0 % steps.len());
        for (place, kind, variable, choice) in picks {
            let block = cfg.blocks()[place % steps.len()];
            let (variable, fresh) =
                (Variable::new(variable % initial.len()), Value::new(origins.len()));
            let usable = Vec::from_iter((0..origins.len()).filter(|&value| match origins[value] {
                Origin::Block(home) => tree.dominates(home, block) || !tree.is_reachable(block),
                _ => true,
            }));
            let edges = cfg.predecessors(block);
            let added = match kind {
                0..=1 => vec![Step::Define(fresh), Step::Write(variable, fresh)],
                2..=3 => vec![Step::Write(variable, Value::new(usable[choice % usable.len()]))],
                4..=5 => {
                    let source = Variable::new(choice % initial.len());
                    vec![Step::Load(source, fresh), Step::Write(variable, fresh)]
                }
                6 => vec![Step::Load(variable, fresh)],
                7 if choice % 2 == 0 => vec![Step::Forget(variable)],
                8 if !edges.is_empty() => {
                    vec![Step::ReadAtEnd(edges[choice % edges.len()].from(), variable)]
                }
                _ => vec![Step::Read(variable)],
            };
            if matches!(added[0], Step::Define(_) | Step::Load(..)) {
                origins.push(Origin::Block(block));
            }
            steps[block.index()].extend(added);
        }
        if told == 0 {
            origins.clear();
        }
        let initial = initial.into_iter().map(|constant| constant.map(Value::new)).collect();
        Code { graph, steps, initial, origins }
    })
}
