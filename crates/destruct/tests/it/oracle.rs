//! Slow and obvious answers: running a plan along paths, and interference from its definition.

use std::collections::HashMap;

use phiweb_destruct::*;

use crate::generate::Random;
use crate::model::{Function, Instruction, debug_site};

/// The function before and after the plan, run side by side. Every result is a fresh number.
struct Run<'a> {
    plan: &'a Plan,
    /// `None` is undefined.
    values: HashMap<Value, Option<u64>>,
    registers: HashMap<Register, Option<u64>>,
    /// What the values without a register hold after the plan.
    others: HashMap<Value, Option<u64>>,
    fresh: u64,
}

impl Run<'_> {
    fn after(&self, value: Value) -> Option<u64> {
        *match self.plan.register(value) {
            Some(register) => self.registers.get(&register)?,
            None => self.others.get(&value)?,
        }
    }

    fn set(&mut self, value: Value, before: Option<u64>, after: Option<u64>) {
        self.values.insert(value, before);
        match self.plan.register(value) {
            Some(register) => self.registers.insert(register, after),
            None => self.others.insert(value, after),
        };
    }

    fn define(&mut self, results: &[Value]) {
        for &value in results {
            self.fresh += 1;
            self.set(value, Some(self.fresh), Some(self.fresh));
        }
    }

    fn moves(&mut self, place: Place) {
        for step in self.plan.moves(place) {
            let contents = match step.source {
                Source::Location(register) => self.registers.get(&register).copied().flatten(),
                Source::Constant(number) => Some(number.into()),
            };
            self.registers.insert(step.destination, contents);
        }
    }

    fn pass(&mut self, phis: &[Value], arguments: &[Argument]) {
        let evaluate = |argument: &Argument| match *argument {
            Argument::Value(value) => self.values[&value],
            Argument::Constant(number) => Some(number.into()),
            Argument::Undefined => None,
        };
        let contents: Vec<_> = arguments.iter().map(evaluate).collect();
        self.values.extend(phis.iter().copied().zip(contents));
    }

    fn execute(&mut self, block: Block, index: usize, instruction: &Instruction) -> bool {
        let debug_reads =
            instruction.debug_reads.iter().enumerate().filter_map(|(operand, value)| {
                (!self.plan.lost_debug_reads().contains(&debug_site(block, index, operand)))
                    .then_some(value)
            });
        let agrees = (instruction.reads.iter().chain(debug_reads)).all(|&value| {
            self.values[&value].is_none() || self.values[&value] == self.after(value)
        });
        if instruction.is_copy {
            let source = instruction.reads[0];
            self.set(instruction.results[0], self.values[&source], self.after(source));
        } else {
            self.define(&instruction.results);
        }
        agrees
    }
}

/// Whether every read agrees before and after `plan`, along one random path.
pub fn runs_alike(function: &Function, plan: &Plan, random: &mut Random) -> bool {
    let (values, registers, others) = Default::default();
    let mut run = Run { plan, values, registers, others, fresh: 1 << 32 };
    let initial = function.initial_constant.map(u64::from);
    run.registers.extend(plan.registers().map(|register| (register, initial)));
    run.define(&function.parameters);
    run.moves(Place::Arrival);
    run.pass(&function.blocks[0].phis, &function.entry_arguments);
    let mut block = Block::new(0);
    for _ in 0..16 {
        let data = &function.blocks[block.index()];
        run.moves(Place::Start(block));
        for (index, instruction) in data.body.iter().chain([&data.terminator]).enumerate() {
            if index == data.body.len() {
                run.moves(Place::End(block));
            }
            if !run.execute(block, index, instruction) {
                return false;
            }
        }
        if data.edges.is_empty() {
            break;
        }
        let slot = random.below(data.edges.len());
        run.moves(Place::Edge(Edge::new(block, slot)));
        block = data.edges[slot].0;
        run.pass(&function.blocks[block.index()].phis, &data.edges[slot].1);
    }
    true
}

/// Whether a path from before instruction `index` of `block` reads `value` before defining it.
fn is_live(function: &Function, value: Value, block: Block, index: usize) -> bool {
    let mut seen = vec![false; function.blocks.len()];
    let mut open = vec![(block, index)];
    'paths: while let Some((block, index)) = open.pop() {
        let data = &function.blocks[block.index()];
        for instruction in data.body.iter().chain([&data.terminator]).skip(index) {
            if instruction.reads.contains(&value) {
                return true;
            } else if instruction.results.contains(&value) {
                continue 'paths;
            }
        }
        for (target, arguments) in &data.edges {
            if arguments.contains(&Argument::Value(value)) {
                return true;
            }
            let redefines = function.blocks[target.index()].phis.contains(&value);
            if !redefines && !std::mem::replace(&mut seen[target.index()], true) {
                open.push((*target, 0));
            }
        }
    }
    false
}

/// Whether one of two values is defined with the other, or where the other is live, and copies do
/// not make them equal.
pub fn interfere(function: &Function, a: Value, b: Value) -> bool {
    let original = |mut value: Value| {
        let instructions = || function.blocks.iter().flat_map(|block| &block.body);
        while let Some(copy) = instructions().find(|it| it.is_copy && it.results == [value]) {
            value = copy.reads[0];
        }
        value
    };
    let clash = |results: &[Value], live: &dyn Fn(Value) -> bool| {
        [(a, b), (b, a)]
            .iter()
            .any(|(x, y)| results.contains(x) && (results.contains(y) || live(*y)))
    };
    let clashes_in = |block: Block| {
        let data = &function.blocks[block.index()];
        let later = data.body.iter().chain([&data.terminator]).map(|it| &it.results);
        let mut definitions = [&data.phis].into_iter().chain(later).enumerate();
        definitions
            .any(|(next, results)| clash(results, &|value| is_live(function, value, block, next)))
    };
    original(a) != original(b)
        && (clash(&function.parameters, &|_| false) || function.blocks().any(clashes_in))
}
