//! A function as a front end meets it: blocks in order, with reads and writes of variables.

use phiweb_cfg::Cfg;
use phiweb_ir::{Block, Function, Op};

/// Values and variables are numbered from 0, and blocks by their position.
pub struct Stream {
    pub values: usize,
    pub variables: usize,
    /// In reverse postorder, so that a value is made before it is used.
    pub blocks: Vec<StreamBlock>,
}

pub struct StreamBlock {
    pub steps: Vec<Step>,
    /// What the terminator reads, if anything.
    pub condition: Option<usize>,
    pub targets: Vec<usize>,
    /// The blocks of which this is the last predecessor.
    pub seals: Vec<usize>,
}

#[derive(Clone, Copy)]
pub enum Step {
    Constant { result: usize },
    Add { result: usize, terms: [usize; 2] },
    Read { result: usize, variable: usize },
    Write { variable: usize, value: usize },
}

impl Stream {
    /// `function` is a skeleton: all its loads and stores are of variables. Its parameters and its
    /// own phis become constants.
    pub fn new(function: &Function) -> Self {
        let order: Vec<Block> = Cfg::new(function).reverse_postorder().collect();
        let mut positions = vec![0; function.block_bound()];
        order.iter().enumerate().for_each(|(position, block)| positions[block.index()] = position);

        let mut variable_of = vec![usize::MAX; function.inst_bound()];
        let (mut variables, mut blocks) = (0, Vec::new());
        for &block in &order {
            let (mut steps, mut condition) = (Vec::new(), None);
            if block == function.entry() {
                steps.extend(
                    function.parameters().iter().map(|p| Step::Constant { result: p.index() }),
                );
            }
            for inst in function.insts(block) {
                let operands = function.operands(inst);
                let read =
                    |position: usize| operands[position].value().expect("no registers").index();
                let result = || function.result(inst).expect("it has a result").index();
                match function.op(inst) {
                    Op::Param => {}
                    Op::Variable => {
                        variable_of[result()] = variables;
                        variables += 1;
                    }
                    Op::Load => {
                        steps.push(Step::Read { result: result(), variable: variable_of[read(0)] })
                    }
                    Op::Store => {
                        steps.push(Step::Write { variable: variable_of[read(0)], value: read(1) })
                    }
                    Op::Const | Op::Phi => steps.push(Step::Constant { result: result() }),
                    op if op.is_terminator() => condition = (!operands.is_empty()).then(|| read(0)),
                    _ => steps.push(Step::Add { result: result(), terms: [read(0), read(1)] }),
                }
            }
            let targets =
                function.successors(block).map(|target| positions[target.index()]).collect();
            blocks.push(StreamBlock { steps, condition, targets, seals: Vec::new() });
        }

        let mut sealed = vec![false; blocks.len()];
        for block in blocks.iter_mut().rev() {
            let last = |target: &usize| !std::mem::replace(&mut sealed[*target], true);
            block.seals = block.targets.iter().copied().filter(last).collect();
        }
        Self { values: function.inst_bound(), variables, blocks }
    }
}
