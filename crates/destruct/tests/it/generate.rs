//! Random functions in strict but not conventional SSA form.

use phiweb_cfg::{Cfg, Dominators};
use phiweb_destruct::*;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::model::{Function, Instruction};

pub struct Random(TestRng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.random_range(0..bound)
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        (!items.is_empty()).then(|| items[self.below(items.len())])
    }

    fn some(&mut self, values: &[Value], bound: usize) -> Vec<Value> {
        (0..self.below(bound)).filter_map(|_| self.pick(values)).collect()
    }

    fn argument(&mut self, values: &[Value]) -> Argument {
        match (self.below(12), self.pick(values)) {
            (0, _) | (_, None) => Argument::Undefined,
            (1, _) => Argument::Constant(self.below(2) as u32),
            (_, Some(value)) => Argument::Value(value),
        }
    }

    /// Any graph, with irreducible loops, repeated edges, dead blocks and edges to the entry.
    pub fn function(&mut self, max_blocks: usize) -> Function {
        let count = 1 + self.below(max_blocks);
        let mut function = Function::with_blocks(count);
        function.phi_style = self.one_in(2);
        for block in 0..count {
            for _ in 0..self.pick(&[0, 1, 1, 1, 2, 2, 2, 3]).unwrap() {
                let target = if self.one_in(2) { (block + 1) % count } else { self.below(count) };
                function.edge(block, target, &[]);
            }
            for _ in 0..self.below(4) {
                function.phi(block);
            }
        }
        function.parameters = (0..self.below(3)).map(|_| function.value()).collect();
        function.entry_arguments =
            function.blocks[0].phis.iter().map(|_| self.argument(&function.parameters)).collect();
        let cfg = Cfg::of_program(&function);
        let dominators = Dominators::new(&cfg);
        let mut available_after = vec![Vec::new(); count];
        for &block in cfg.blocks() {
            let mut available = match dominators.idom(block) {
                Some(dominator) => available_after[dominator.index()].clone(),
                None => function.parameters.clone(),
            };
            self.fill_block(&mut function, block.index(), &mut available);
            available_after[block.index()] = available;
        }
        if self.one_in(3) {
            function.classes.fill_with(|| Class::new(usize::from(self.one_in(3))));
        }
        if self.one_in(3) {
            function.weights =
                (0..count).map(|_| self.pick(&[0, 1, 9, u64::MAX]).unwrap()).collect();
        }
        function
    }

    fn fill_block(&mut self, function: &mut Function, block: usize, available: &mut Vec<Value>) {
        available.extend(&function.blocks[block].phis);
        for _ in 0..self.below(4) {
            let instruction = match self.pick(available).filter(|_| self.one_in(3)) {
                Some(source) => {
                    let (reads, results) = (vec![source], vec![function.value()]);
                    Instruction { reads, results, is_copy: true, ..Instruction::default() }
                }
                None => self.instruction(function, available, 3),
            };
            available.extend(&instruction.results);
            function.blocks[block].body.push(instruction);
        }
        let result_bound = if self.one_in(4) { 3 } else { 1 };
        function.blocks[block].terminator = self.instruction(function, available, result_bound);
        available.extend(&function.blocks[block].terminator.results);
        for slot in 0..function.blocks[block].edges.len() {
            let edges = &function.blocks[block].edges;
            let target = edges[slot].0;
            let twin = edges[..slot].iter().find(|edge| edge.0 == target);
            function.blocks[block].edges[slot].1 = match twin {
                Some(twin) if function.phi_style || self.one_in(3) => twin.1.clone(),
                _ => function.blocks[target.index()]
                    .phis
                    .iter()
                    .map(|_| self.argument(available))
                    .collect(),
            };
        }
    }

    fn instruction(
        &mut self,
        function: &mut Function,
        available: &[Value],
        result_bound: usize,
    ) -> Instruction {
        Instruction {
            reads: self.some(available, 3),
            debug_reads: self.some(available, 2),
            results: (0..self.below(result_bound)).map(|_| function.value()).collect(),
            is_copy: false,
        }
    }
}
